#!/usr/bin/env bash
# One build from a git URL, by FetchContent: the examples work, and so does what it installs once
# the clone is gone.
set -uo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname -- "$0")/common.sh"

# The working tree as it stands, as the branch `main` of ./origin.
snapshot() {
    must git init --initial-branch=main origin
    local git=(git --git-dir="$PWD/origin/.git" --work-tree="$root" -C "$root")
    must "${git[@]}" add --all
    must "${git[@]}" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
        commit --no-verify --message Snapshot
}

test_a_project_fetches_builds_and_installs_rpcsim() {
    snapshot
    cp -r "$root/examples" project
    cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(user LANGUAGES C)
add_subdirectory(jobs)
add_subdirectory(hdfs_stat)
# The targets also have names without `::`.
add_executable(plain_names jobs/test_jobs.c jobs/jobs.c)
target_link_libraries(plain_names rpcsim_test rpcsim_cli rpcsim_rpc jobs_protos)
END
    must cmake -S project -B tree -G Ninja -DRPCSIM_GIT_URL="file://$PWD/origin" \
        -DRPCSIM_INSTALL=ON -DCMAKE_BUILD_TYPE=None
    must cmake --build tree --parallel "$(nproc)"
    stats_a_file tree/hdfs_stat/hdfs_stat
    finds_the_bug tree/jobs/jobs
    must tree/plain_names
    must cmake --install tree --prefix "$PWD/prefix"
    rm -rf origin tree
    runs_and_reports prefix
}

run_tests
