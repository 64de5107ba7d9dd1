# Builds an archive, a wheel and a .vsix for each platform. A version tag makes a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.editor }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, editor: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, editor: linux-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, editor: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, editor: darwin-arm64 }
          - runner: windows-2025
            target: x86_64-pc-windows-msvc
            editor: win32-x64
            suffix: .exe
    env:
      TARGET: ${{ matrix.target }}
      EDITOR_TARGET: ${{ matrix.editor }}
      EXECUTABLE: target/${{ matrix.target }}/release/stan-ls${{ matrix.suffix }}
      # Users need not install the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      # The scripts need their line endings as they are.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - name: Run the tests
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 test --locked

      # On Linux this builds against an old C library. All three packages get the same executable.
      - name: Build the executable and the wheel
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --out wheels

      - name: Install the wheel and use it
        run: |
          python -m pip install --no-index wheels/*.whl
          .ci/first-use

      - name: Compare the versions with the tag
        if: github.ref_type == 'tag'
        run: |
          test "$(stan-ls --version)" = "stan-ls ${GITHUB_REF_NAME#v}"
          test "$(node -p 'require("./editors/vscode/package.json").version')" = "${GITHUB_REF_NAME#v}"

      - name: Pack the archive and the extension
        run: |
          .ci/archive "$EXECUTABLE" "$TARGET" packages
          cp wheels/*.whl packages
          npm --prefix editors/vscode ci --ignore-scripts
          npm --prefix editors/vscode run package -- \
            --binary "$EXECUTABLE" --target "$EDITOR_TARGET" --out packages

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.editor }}
          path: packages
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum stan* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes stan* SHA256SUMS
