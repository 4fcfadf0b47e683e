#!/usr/bin/env bash
# Runs each line of the `sh` blocks in the README and the tutorial. tests/tutorial.sh runs the
# tutorial's `console` blocks.
# shellcheck disable=SC2016 # the backquotes are for sed
set -uo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname -- "$0")/common.sh"

# run_page PAGE, in a folder that looks like the top of the checkout.
run_page() {
    local line count=0
    mkdir -p build
    ln -s "$program" build/rpcsim
    ln -s "$root"/{dev,examples,scenarios} .
    while IFS= read -r line; do
        count=$((count + 1))
        case $line in
        './dev run '* | build/* | 'cmake '* | 'rpcsim '*)
            line=${line//'/etc/hadoop/conf'/site-files}
            # `./dev chaos` makes the long sweep.
            line=${line//--seeds 1..+([0-9])/--seeds 1..10}
            PATH=$PWD/stand-ins:$PWD/build:$PATH TMPDIR=$PWD \
                must bash -o pipefail -c "$line" </dev/null
            ;;
        './dev '*) has "$root/.ci/run" "^stage ${line%% *([ ])#*}$" ;;
        *) fail "$1 shows a command that this test does not know how to run: $line" ;;
        esac
    done < <(sed -n '/^```sh$/,/^```$/{/^[^`#]/p}' "$root/$1")
    ((count)) || fail "$1 shows no command"
}

# The reader's own site files, client and Go tests.
make_stand_ins() {
    rpcsim 0 serve --dir site-files -- true
    local flags
    read -ra flags < <(pkg-config --cflags --libs rpcsim)
    must cc -o client "$root/tests/cli/flawed_client.c" -I"$build/generated" "${flags[@]}"
    mkdir stand-ins
    # shellcheck disable=SC2016 # the script expands them
    printf '%s\n' '#!/bin/sh' 'rpcsim ctl status --json | CLIENT_USER=$(id -un) ./client none' |
        tee stand-ins/go >my-client
    chmod +x stand-ins/go my-client
}

test_the_readme() {
    install_and_move
    make_stand_ins
    run_page README.md
}

# It finds the installed rpcsim, which spares a second build.
test_the_tutorial() {
    install_and_move
    run_page docs/tutorial.md
}

shopt -s extglob
run_tests
