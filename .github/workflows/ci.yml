name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The scripts in .ci install programs from conda-forge with it.
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu restricts them, and the tests of the isolated sandbox need them.
      - name: Allow user namespaces
        run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          BOTH_ENGINES: 1

  test:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, windows-latest]
    steps:
      # The tests compare the fixtures' text byte for byte, and two fixtures hold a link.
      - run: git config --global core.autocrlf false && git config --global core.symlinks true
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install --no-self-update
      - run: cargo test --workspace --locked
