# Fails a pull request that adds a surviving mutant, weakens a test or loosens the gate.
name: Mutation check

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: mutate-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  mutate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write # the one comment
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the merge base must be there
          persist-credentials: false
      - uses: @ACTION@
        with:
          job: check
          allow-namespaces: true # for the best sandbox; only on a runner that is thrown away
          @INSTALL@
          working-directory: @DIRECTORY@
          max-time: 45m # below timeout-minutes, so that a long run still reports
          loosening-label: mutate-allow-loosening
          # The queue has no labels, and takes only pull requests that have passed this check.
          allow-loosening: ${{ github.event_name == 'merge_group' }}
