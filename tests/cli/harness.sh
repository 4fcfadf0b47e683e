# shellcheck shell=bash
# Helpers for tests of the command line. A test script sources this file, defines test_* functions
# and calls run_tests. Its argument is the rpcsim program. Each test has an empty folder of its own.
program=$(readlink -f -- "$1")

fail() {
    echo "line ${BASH_LINENO[-4]}: $1"
    tail -n 20 stdout stderr
    exit 1
}

# rpcsim STATUS ARGUMENTS... requires that exit status, and leaves the files stdout and stderr.
rpcsim() {
    local status=0
    # A sanitizer's default status of 1 would pass for a failed expectation.
    ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 PATH=${search_path:-$PATH} \
        "$program" "${@:2}" >"${output:-stdout}" 2>stderr || status=$?
    ((status == $1)) || fail "rpcsim ${*:2} exited with $status, not $1"
}

has() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks /$2/"
}

lacks() {
    [[ -f $1 ]] || fail "$1 does not exist"
    ! grep -Eq -- "$2" "$1" || fail "$1 has /$2/"
}

absent() {
    [[ ! -e $1 ]] || fail "$1 exists"
}

same() {
    cmp -s "$1" "$2" || fail "$1 differs from $2"
}

# The filter sees an array of stdout's objects, and must give true.
json() {
    jq --slurp --exit-status "$1" stdout >/dev/null || fail "stdout does not satisfy $1"
}

# sql QUERY EXPECTED [DATABASE]
sql() {
    local rows
    rows=$(sqlite3 -batch -init /dev/null "${3:-rpcsim.db}" "$1")
    [[ $rows == "$2" ]] || fail "$1 gave '$rows', not '$2'"
}

run_tests() {
    local name failed=0
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    for name in $(compgen -A function test_); do
        mkdir "$work/$name"
        # Not the condition of an `if`, where bash would ignore `set -e`.
        (
            set -e
            cd "$work/$name"
            "$name"
        )
        case $? in
        0) echo "ok      $name" ;;
        *) echo "FAILED  $name" && failed=1 ;;
        esac
    done
    return $failed
}
