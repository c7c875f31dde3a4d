name: CI

on:
  push:
    branches: [main]
  pull_request:
  # An advisory can appear with no change here.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # make unpacks Chromium, QEMU and the test node from Debian's packages.
    container:
      image: buildpack-deps:bookworm
      # For strace and unshare. Docker's AppArmor profile forbids a pod's mounts. The init process reaps what the tests kill.
      options: --cap-add SYS_PTRACE --cap-add SYS_ADMIN --security-opt apparmor=unconfined --init
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Let root's git read the runner's checkout
        run: git config --system --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run

  advisories:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          environment-name: deny
          create-args: --channel conda-forge cargo-deny rust
      - run: micromamba run --name deny cargo deny check advisories

  oldest-rust:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: |
          oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$oldest" --profile minimal --no-self-update
          cargo "+$oldest" check --locked -p csrkit-cli -p csrkit-python
