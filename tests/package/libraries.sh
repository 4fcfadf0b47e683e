#!/usr/bin/env bash
# The installed headers and libraries, as other projects use them.
set -uo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname -- "$0")/common.sh"

test_the_headers_compile_alone_and_include_those_of_the_manual() {
    install_and_move
    local headers header flags
    read -ra flags < <(pkg-config --cflags rpcsim-test)
    mapfile -t headers < <(find prefix/include -name '*.h' ! -name conf_rows.h)
    must cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${flags[@]}" "${headers[@]}"
    find prefix/include -name '*internal*' -o -name sim -o -name store.h >stdout
    lacks stdout .
    while read -r header; do
        [[ -f prefix/include/rpcsim/$header ]] || fail "the manual names $header"
    done < <(grep -ohE '\b(rpc|nodes|cli|tests)/[a-z_/]+\.h\b' \
        "$root"/docs/{library,rpc,queues,security,failover,invariants}.md)
    grep -rlF -e "$root" -e "$PWD/first" prefix --include='*.pc' --include='*.cmake' >stdout || true
    lacks stdout .
}

test_the_rpc_library_exports_only_its_prefix() {
    install_and_move
    must nm --extern-only --defined-only --format=just-symbols "$PKG_CONFIG_PATH/../librpcsim_rpc.a"
    has stdout '^rpc_session_open$'
    grep -vE '^rpc_\w+$' stdout >others || true
    mv others stdout
    lacks stdout .
}

test_the_examples_build_with_pkg_config() {
    install_and_move
    cp -r prefix/share/doc/rpcsim/examples .
    # The library is one object, so this links all of it, and with every library that it names.
    must make -C examples/hdfs_stat LDFLAGS=-Wl,--no-as-needed
    must readelf --dynamic examples/hdfs_stat/hdfs_stat
    lacks stdout 'sqlite|yaml|xml|jansson|isal'
    stats_a_file examples/hdfs_stat/hdfs_stat
    must make -C examples/jobs
    must examples/jobs/test_jobs
    finds_the_bug examples/jobs/jobs
}

test_the_examples_build_with_find_package() {
    install_and_move
    cp -r prefix/share/doc/rpcsim/examples .
    # As where /lib is a link to /usr/lib.
    mkdir merged
    ln -s "$PWD"/prefix/lib* merged
    local example CMAKE_PREFIX_PATH=$PWD/merged
    for example in hdfs_stat jobs; do
        must cmake -S examples/$example -B $example -G Ninja
        must cmake --build $example
    done
    stats_a_file hdfs_stat/hdfs_stat
    must ctest --test-dir jobs --no-tests=error
    finds_the_bug jobs/jobs
}

# clone.sh builds rpcsim as a subdirectory, so here it is only planned.
test_an_example_in_the_checkout_needs_nothing_installed() {
    must cmake -S "$root/examples/jobs" -B jobs -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_rpcsim=ON
    must ninja -C jobs -t commands test_jobs
    has stdout 'rpcsim/librpcsim_rpc.a'
}

run_tests
