# For .github/workflows/. It expects opsmith's sources in opsmith/, your graphs in graphs/, and baseline.json.
name: opsmith
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/opsmith
            ~/.cache/ccache
          key: opsmith-${{ hashFiles('opsmith/**') }}
          restore-keys: opsmith-
      # A failing shard leaves its results, and the merge has the last word.
      - continue-on-error: true
        env:
          SHARD: ${{ strategy.job-index }}/${{ strategy.job-total }}
        run: opsmith/scripts/opsmith baseline check graphs --baseline baseline.json --shard "$SHARD" --out shard
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/opsmith
            ~/.cache/ccache
          key: opsmith-${{ hashFiles('opsmith/**') }}
          restore-keys: opsmith-
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: opsmith/scripts/opsmith merge shards/* --out results
      - if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: results
          overwrite: true
