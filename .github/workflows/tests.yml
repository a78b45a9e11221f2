name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint

  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      BIN: .venv/${{ startsWith(matrix.os, 'windows') && 'Scripts' || 'bin' }}
      OMP_NUM_THREADS: "1"
      PYTHONUTF8: "1" # the tests, unlike the lab, open text files without naming an encoding
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # some tests run the lessons of earlier commits
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m apps.install --dev
      - run: '"$BIN/python" -m tests.install_browser'
      - run: '"$BIN/python" -m pytest -n 2 --dist loadfile -m "not slow"'
