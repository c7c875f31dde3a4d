# The tools that `make` installs on Linux, outside the checkout, when this file changes.
name: csrkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rust=1.96.0
  # aws-lc is C, and must be compiled against the same libc that rustc links with.
  - c-compiler
  # The oldest glibc that the binary and the wheel run on.
  - sysroot_linux-64=2.17
  # The rest is for the packages and the tests, and `make example` leaves it out.
  - rust-std-wasm32-unknown-unknown=1.96.0
  # The WebAssembly builds its own, smaller standard library.
  - rust-src=1.96.0
  # For libFuzzer.
  - cxx-compiler
  # The release that the conformance cases were recorded from.
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  # For kubeadm alone.
  - kubernetes-node=1.34.3
  - etcd=3.4
  - kubernetes-helm
  - vault=2
  - openssl=3
  - python>=3.11
  - cryptography
  - pytest
  - pytest-xdist
  - mypy
  - ruff
  - maturin
  - actionlint
  - cargo-deny
  - pip
  # The oldest Node that the npm package supports.
  - nodejs=20
  - deno
  - binaryen
  # The peer that Kubernetes is built on.
  - go-nocgo
  # Kills a command at each of its writes in turn.
  - strace
