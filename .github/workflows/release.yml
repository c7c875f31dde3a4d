# Builds the release files, and gathers them with their checksums in the artifact `release`. It publishes nothing.
name: Release files

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.96.0"

jobs:
  # Every package takes along the files called LICENSE*.
  licences:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Match the tag with the version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          cargo install --locked cargo-bundle-licenses
          cargo bundle-licenses --format yaml --output LICENSE-THIRD-PARTY.yml
      - uses: actions/upload-artifact@v7
        with:
          name: licences
          path: LICENSE-THIRD-PARTY.yml
          if-no-files-found: error

  linux:
    needs: licences
    strategy:
      fail-fast: false
      matrix:
        arch: [x86_64, aarch64]
        libc: [manylinux2014, musllinux_1_2]
    runs-on: ${{ matrix.arch == 'aarch64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 60
    env:
      ARCH: ${{ matrix.arch }}
      LIBC: ${{ matrix.libc }}
      # The binary is for glibc 2.17 alone, since a static one for musl could load no PKCS#11 module.
      PLATFORM: ${{ matrix.libc == 'manylinux2014' && format('linux-{0}', matrix.arch) || '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: licences
      # The actions' Node does not start in these images, so they cannot be the job's container.
      - run: >-
          docker run --rm --volume "$PWD:/src" --workdir /src --env RUSTUP_TOOLCHAIN --env PLATFORM
          "quay.io/pypa/${LIBC}_$ARCH" .github/scripts/build-in-pypa-image --compatibility "$LIBC"
      - uses: actions/upload-artifact@v7
        with:
          name: part-${{ matrix.libc }}-${{ matrix.arch }}
          path: release/
          if-no-files-found: error

  macos-and-windows:
    needs: licences
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: macos-arm64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      PLATFORM: ${{ matrix.platform }}
      # On Windows AWS-LC needs either these objects or NASM.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - name: Keep the script's line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: licences
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: .github/scripts/build-native
      - uses: actions/upload-artifact@v7
        with:
          name: part-${{ matrix.platform }}
          path: release/
          if-no-files-found: error

  npm-page-and-chart:
    needs: licences
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: licences
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: |
          version=${GITHUB_REF_NAME#v}
          cp LICENSE deploy/chart/
          make npm page chart
          cp LICENSE* dist/demo/
          mkdir release
          mv "dist/csrkit-$version.tgz" release/
          # Helm and npm give their archives the same name.
          mv "dist/chart/csrkit-$version.tgz" "release/csrkit-$version-chart.tgz"
          tar -czf "release/csrkit-$version-page.tar.gz" -C dist demo
      - uses: actions/upload-artifact@v7
        with:
          name: part-npm-page-and-chart
          path: release/
          if-no-files-found: error

  image:
    needs: licences
    strategy:
      fail-fast: false
      matrix:
        arch: [x86_64, aarch64]
    runs-on: ${{ matrix.arch == 'aarch64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 60
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: licences
      - name: Build the image, sign a request in it, and save it for `docker load`
        run: |
          version=${GITHUB_REF_NAME#v}
          docker build --file deploy/Dockerfile --tag "csrkit:$version" .
          docker run --rm --interactive --read-only --cap-drop ALL --network none \
            "csrkit:$version" sign - --test-ca < examples/kubelet-serving.yaml
          mkdir release
          docker save "csrkit:$version" | gzip > "release/csrkit-$version-image-$ARCH.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: part-image-${{ matrix.arch }}
          path: release/
          if-no-files-found: error

  checksums:
    needs: [linux, macos-and-windows, npm-page-and-chart, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: part-*
          merge-multiple: true
          path: release
      - working-directory: release
        run: sha256sum csrkit-* | tee SHA256SUMS
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: release/
          if-no-files-found: error
