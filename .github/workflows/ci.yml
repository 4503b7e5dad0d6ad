name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    name: Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make test PYTHON=python
      - run: make lint PYTHON=python

  action:
    name: The Action on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Check the example's circuits
        id: correct
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: example-repo
          upload-sarif: false
      - name: Check the broken ones
        id: broken
        continue-on-error: true
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: example-repo
          paths: broken
          upload-sarif: false
      - name: Expect a pass and a block
        env:
          CIRCUITS: ${{ steps.correct.outputs.circuits }}
          OUTCOME: ${{ steps.broken.outcome }}
          ERRORS: ${{ steps.broken.outputs.errors }}
        run: |
          test "$CIRCUITS" -gt 0
          test "$OUTCOME" = failure
          test "$ERRORS" -gt 0
