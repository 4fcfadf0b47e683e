#!/usr/bin/env bash
# Includes point one way, as the table in docs/architecture.md has it.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
root=$(readlink -f -- "$(dirname -- "$0")/../..")

# Each layer, and the layers below it that it may include.
declare -A below=(
    [rpc]='proto'
    [sim]='rpc'
    [nodes]='rpc proto'
    [reports]='rpc'
    [scenarios]='sim nodes reports rpc proto'
    [cli]='scenarios sim nodes reports rpc proto'
)

# Prints each include under the folder as FILE HEADER. Ours count in angle brackets too.
includes() {
    (cd "$1" && grep -rEo --include='*.[ch]' --include='*.def' \
        '^\s*#\s*include\s*("[^"]+"|<[^>]+>)' "${!below[@]}") |
        sed -E 's/:\s*#\s*include\s*/ /; s/[">]$//
                s,<((proto|rpc|sim|nodes|reports|scenarios|cli|tests)/),\1,; s/"//'
}

# Prints the includes that point the wrong way, or that take a library from behind its seam.
wrong_includes() {
    local file header layer
    includes "$1" | while read -r file header; do
        layer=${file%%/*}
        case $header in
        '<sqlite3.h') [[ $layer == reports ]] ;;
        '<uv.h') [[ $layer != nodes && $layer != reports ]] ;;
        '<'*) true ;;
        *..*) false ;;
        *) [[ " $layer ${below[$layer]} " == *" ${header%%/*} "* ]] ;;
        esac || echo "$file includes ${header#<}"
    done
}

test_each_layer_includes_only_those_below_it() {
    wrong_includes "$root" >stdout 2>stderr
    lacks stdout .
    lacks stderr .
}

test_no_header_includes_itself_through_others() {
    includes "$root" | tsort >stdout 2>stderr || true
    has stdout '^rpc/host.h$'
    lacks stderr .
}

test_wrong_includes_are_found() {
    mkdir "${!below[@]}"
    echo '#include "sim/fault.h"' >nodes/sideways.c
    echo '# include <nodes/node.h>' >rpc/up.h
    echo '#include "rpc/../cli/cli.h"' >sim/around.c
    echo '#include <sqlite3.h>' >rpc/library.c
    echo '#include "rpc/host.h"' >nodes/right.c
    wrong_includes . | cut -d ' ' -f 1 | sort | xargs >stdout
    has stdout '^nodes/sideways.c rpc/library.c rpc/up.h sim/around.c$'
}

run_tests
