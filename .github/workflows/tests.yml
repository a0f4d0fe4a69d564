name: tests
on: [push, pull_request]
permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && xargs sudo apt-get install -y < .ci/debian-packages.txt
      - run: python -m pip install ".[dev]"
      - if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy && lint-imports
      - if: runner.os == 'Linux'
        run: python -m pytest
      # These runners have no OpenGL driver.
      - if: runner.os != 'Linux'
        run: python -m pytest -k "not pyglet and not glfw and not arcade and not docs and not doctor"
      - run: steadyframe doctor
