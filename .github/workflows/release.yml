# Builds the release files as artifacts of the run. It publishes nothing.
name: Release files

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04, binary: csrkit }
          - { platform: macos-arm64, runner: macos-15, binary: csrkit }
          - { platform: windows-x86_64, runner: windows-2025, binary: csrkit.exe }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      BINARY: ${{ matrix.binary }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Match the tag with the version
        run: grep -qF "version = \"${GITHUB_REF_NAME#v}\"" <(grep '^version' Cargo.toml)
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Every package takes along the files called LICENSE*.
      - name: Gather the dependencies' licences
        run: |
          cargo install --locked cargo-bundle-licenses
          cargo bundle-licenses --format yaml --output LICENSE-THIRD-PARTY.yml

      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        name: Build the binary, the wheel, the npm tarball and the page
        run: |
          make dist
          cp LICENSE* dist/demo/

      # environment.yml is for Linux.
      - if: runner.os != 'Linux'
        name: Build the binary and the wheel
        env:
          RUSTUP_TOOLCHAIN: "1.96.0"
          # On Windows AWS-LC needs either these objects or NASM.
          AWS_LC_SYS_PREBUILT_NASM: "1"
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          python -m pip install 'maturin>=1.9.4,<2'
          maturin build --release --locked --out dist
          cargo build --release --locked -p csrkit-cli
          cp "target/release/$BINARY" dist/

      - name: Sign a request with each
        run: |
          "dist/$BINARY" sign examples/kubelet-serving.yaml --test-ca
          python -m pip install --no-index dist/*.whl
          python -c 'import csrkit, pathlib; csrkit.Authority.throwaway().sign(pathlib.Path("examples/kubelet-serving.yaml"))'
      # An artifact does not keep a file's mode.
      - name: Pack the binary
        run: |
          cp "dist/$BINARY" .
          tar -czf "dist/csrkit-${GITHUB_REF_NAME#v}-$PLATFORM.tar.gz" "$BINARY" LICENSE*

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: |
            dist/*.tar.gz
            dist/*.whl
          if-no-files-found: error
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v4
        with:
          name: npm-and-page
          path: |
            dist/*.tgz
            dist/demo/
          if-no-files-found: error
