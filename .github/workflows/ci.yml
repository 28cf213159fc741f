name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # .ci/released needs the released commit
      - run: rustup toolchain install stable --component clippy,rustfmt && rustup default stable
      - uses: mamba-org/setup-micromamba@v2 # .ci/operator takes etcd and Kubernetes from conda-forge
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # for .ci/loopback-only
      - run: .ci/run
