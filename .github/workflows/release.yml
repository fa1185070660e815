# A version tag makes a GitHub release. A run by hand builds the archives and publishes nothing.
# `dist` cannot write this workflow while Cargo.toml has no `repository`.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # Each target is built on its own kind of machine, so that the archive can be tried there.
  archive:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-latest }
          - { target: x86_64-pc-windows-msvc, runner: windows-latest }
    steps:
      # The binary embeds the files that `init` writes, so their line ends must stay.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install --no-self-update
      - run: .ci/release target/archives
        env:
          RELEASE_TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
          RELEASE_TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@v6
        with:
          name: archive-${{ matrix.target }}
          path: target/archives/*
          if-no-files-found: error

  crates:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install --no-self-update
      - run: cargo publish --workspace --locked --dry-run

  publish:
    needs: [archive, crates]
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the release
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: archive-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check --strict ./*.sha256
          args=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME = *-* ]]; then args+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${args[@]}" ./*.tar.gz ./*.sha256
