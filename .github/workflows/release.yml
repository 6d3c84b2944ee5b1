# A tag such as v0.1.0 builds the wheels and the crate, tries each, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Find Homebrew's libraries
        if: runner.os == 'macOS'
        run: |
          scripts/setup.sh
          prefix=$(brew --prefix)
          echo "PKG_CONFIG_PATH=$prefix/opt/libxml2/lib/pkgconfig:$prefix/opt/libxslt/lib/pkgconfig" >> "$GITHUB_ENV"
      - name: Gather the licences of what the wheel carries
        if: runner.os == 'macOS'
        run: scripts/licences.sh third-party
      # On Linux the build runs in a container with an old C library, so that the wheel runs on old systems.
      - uses: PyO3/maturin-action@v1
        with:
          maturin-version: v1.17.3
          args: --release --out dist
          manylinux: 2_28
          # Small images leave out documents, and some packages keep their licence among those.
          before-script-linux: |
            set -e
            dnf install -y --setopt=tsflags= clang-devel libxml2-devel libxslt-devel
            dnf upgrade -y --setopt=tsflags= libxml2 libxslt xz-libs zlib libgcrypt libgpg-error
            dnf reinstall -y --setopt=tsflags= libxml2 libxslt xz-libs zlib libgcrypt libgpg-error
            scripts/licences.sh third-party
      - name: Run the main example with the installed wheel
        run: |
          python scripts/wheel/set_launcher.py dist/*.whl
          pip install --no-index dist/*.whl
          xmlgate --version
          xmlgate init --example orders "$RUNNER_TEMP/orders"
          xmlgate run "$RUNNER_TEMP/orders/flow.yaml"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  crate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup update stable
      - name: Hold the tag against the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')"
      - run: make test
      - run: cargo package --locked
      - uses: actions/upload-artifact@v4
        with:
          name: crate
          path: target/package/*.crate
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [wheel, crate]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cd dist
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- * ../SHA256SUMS
