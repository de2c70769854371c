# This workflow passes actionlint, but has never been run.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # The tests know the faults of Debian 12's drivers.
    container:
      image: debian:12
      options: --init
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates bzip2
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      # An artifact loses the files' permissions; a tar file keeps them.
      - run: tar -cf systems.tar build-{windows,macos}/{bin,lib}
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: systems
          path: systems.tar

  # Runs what the job above built for these systems.
  other-systems:
    needs: linux
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-14, build: build-macos }
          - { os: windows-2022, build: build-windows }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    env:
      CLWITNESS: ${{ matrix.build }}/bin/clwitness
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: systems
      - run: tar -xf systems.tar
      - name: Judge a trace from another system
        run: |
          "$CLWITNESS" check --ignore counter-placeholder tests/data/nvidia-h100.clwt
          "$CLWITNESS" report -o report.html tests/data/nvidia-h100.clwt
      - name: Probe whatever driver the runner has
        # A runner may have no device, or a faulty one. Neither is a failure of clwitness.
        continue-on-error: true
        run: |
          "$CLWITNESS" doctor
          "$CLWITNESS" probe
