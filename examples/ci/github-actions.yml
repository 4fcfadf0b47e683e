# One sweep as a GitHub Actions matrix. Copy this to .github/workflows/sweep.yml.
name: sweep
on: [push, pull_request]
permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build
      - run: >-
          build/rpcsim run scenarios/chaos/ha-cluster.yaml --seeds 1..100000
          --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --db shard-${{ matrix.shard }}.db --junit shard-${{ matrix.shard }}.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*

  report:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build && sudo apt-get update && sudo apt-get install -y gnuplot-nox
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: build/rpcsim merge rpcsim.db shard-*.db && build/rpcsim report
      - uses: actions/upload-artifact@v4
        with:
          name: results
          path: |
            rpcsim.db
            rpcsim-report.html

  # Fails a pull request that makes any op more than 10% slower than on its base branch.
  latency:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
      - run: |
          for side in base new; do
            (cd "$side" && ./dev build &&
              build/rpcsim run scenarios/hdfs/namenode-freeze.yaml --seeds 1..50 --db "../$side.db")
          done
      - run: new/build/rpcsim compare base.db new.db --threshold 10% -o comparison.md
      - if: ${{ !cancelled() && hashFiles('comparison.md') != '' }}
        run: cat comparison.md >> "$GITHUB_STEP_SUMMARY"
