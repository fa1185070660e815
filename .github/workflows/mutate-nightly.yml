# Tests every mutant, and fails on a survivor that neither the last green night nor the committed
# baseline has. To accept today's survivors, as before the first night, run it with `start-afresh`.
name: Mutation nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      start-afresh:
        description: Compare with nothing, and so accept today's survivors
        type: boolean
        default: false

permissions: {}

concurrency: mutate-nightly

jobs:
  # Builds once for all shards, and predicts what each mutant will cost.
  prepare:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: "./"
        with:
          job: prepare
          allow-namespaces: true # as for the shards, since each sandbox has its own builds
          install: "cargo install --locked --path ."
          working-directory: "."
          max-time: 100m # below timeout-minutes, so that a long build still saves its cache

  shard:
    needs: prepare
    runs-on: ubuntu-latest
    timeout-minutes: 300
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: "./"
        with:
          job: shard
          prepared: true
          allow-namespaces: true # for the best sandbox; only on a runner that is thrown away
          install: "cargo install --locked --path ."
          working-directory: "."
          max-time: 280m # below timeout-minutes, so that a long run still reports
          shard: ${{ strategy.job-index }}/${{ strategy.job-total }}

  merge:
    needs: shard
    # Also after a failed job, so that the issue says so.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read # the last green night's report
      issues: write # the one tracking issue
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: "./"
        with:
          job: merge
          install: "cargo install --locked --path ."
          working-directory: "."
          start-afresh: ${{ inputs.start-afresh }}
