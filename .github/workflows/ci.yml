name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # The tests use Debian's packages, and need user namespaces and FUSE.
    container:
      image: node:22-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  # A release waits for the main job to work on macOS. The whole suite is written against Linux's tools and has not
  # passed on macOS yet, so its result is only reported. Remove continue-on-error once it does.
  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: oven-sh/setup-bun@v2
        with:
          bun-version-file: package.json
      - run: bun run demo
      - run: dist/belay doctor
      - name: The whole suite
        continue-on-error: true
        timeout-minutes: 45
        # Under CI a test fails if it lacks a program or a feature, and some of those exist only on Linux.
        run: brew install fish ripgrep screen && env -u CI bun run test

  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: oven-sh/setup-bun@v2
        with:
          bun-version-file: package.json
      - run: bun audit --omit=dev

  release:
    if: github.ref_type == 'tag'
    needs: [linux, macos, audit]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: oven-sh/setup-bun@v2
        with:
          bun-version-file: package.json
      - name: The tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - name: Build, with this repository as the address
        run: |
          npm pkg set homepage="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) bun run release
      - name: Pack for npm
        run: |
          npm pkg set repository.type=git repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm pkg set mcpName="$(jq -r .name dist/release/server.json)"
          npm pack --pack-destination dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  # The archives are all made on Linux x64, so each is tried on its own system before anything is published.
  try:
    needs: release
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: BELAY_DOWNLOADS="file://$PWD/release" sh release/install.sh
      - run: ~/.local/bin/belay doctor
      - if: runner.os == 'macOS'
        run: codesign --verify --strict ~/.local/bin/belay
      - if: runner.os == 'Linux'
        name: The musl build, on Alpine
        run: >-
          docker run --rm -v "$PWD/release:/release:ro" -e BELAY_DOWNLOADS=file:///release alpine sh -c
          'apk add bash curl libstdc++ && sh /release/install.sh && ~/.local/bin/belay doctor'

  publish:
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
      # npm's trusted publishing needs no stored token. Set the variable once npm trusts this workflow.
      - if: vars.PUBLISH_TO_NPM == 'true'
        uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: vars.PUBLISH_TO_NPM == 'true'
        run: npm publish ./belay-mcp-*.tgz --provenance --access public
