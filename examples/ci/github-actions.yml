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
