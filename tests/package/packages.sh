#!/usr/bin/env bash
# Makes the Debian package and the tarball in the build tree, and runs what each holds.
set -uo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname -- "$0")/common.sh"

# pack GENERATOR
pack() {
    must cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$PWD"
    cp rpcsim[-_]* "$build"
}

test_the_debian_package() {
    pack DEB
    must dpkg-deb --field rpcsim_*.deb Depends
    has stdout 'gnuplot-nox.*libsasl2-modules.*libc6.*libsqlite3-0'
    must dpkg-deb --extract rpcsim_*.deb root
    absent root/usr/lib/rpcsim
    local file
    for file in share/man/man1/rpcsim.1 share/bash-completion/completions/rpcsim \
        include/rpcsim/rpc/session.h share/rpcsim/scenario.schema.json; do
        [[ -s root/usr/$file ]] || fail "it lacks $file"
    done
    runs_and_reports root/usr
    rpcsim 0 check --serve root/usr/share/rpcsim/scenarios
}

test_the_tarball() {
    pack TGZ
    mkdir 'any [where]'
    must tar -xf rpcsim-*.tar.gz --strip-components=1 -C 'any [where]'
    runs_and_reports 'any [where]'

    # A login with privacy needs the plug-ins. Of the machine's libraries, only glibc's may load.
    LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loaded rpcsim 0 run token-expiry \
        --set hadoop.rpc.protection=privacy
    sed -n 's/.*calling init: //p' loaded.* >stdout
    has stdout 'where]/lib/rpcsim/sasl2/libdigestmd5'
    has stdout 'where]/lib/rpcsim/ossl-modules/legacy'
    grep -vE 'where]/|/(ld-linux|lib(c|m|resolv)\.so)' stdout >others || true
    mv others stdout
    lacks stdout .

    rpcsim 0 serve --dir served -- env
    lacks stdout 'where]/lib'
}

run_tests
