# For screengauge's own repository: the suites that need no display, on Windows. Copy to .github/workflows/.
name: windows
on: [push, pull_request]
permissions:
  contents: read
jobs:
  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv sync --locked --compile-bytecode
      - run: uv run mypy
      - run: uv run screengauge doctor --agent ci/reference.toml
      - name: Tests # What needs Xvfb, Godot or Chromium is skipped, which CI=true would forbid.
        run: CI='' uv run pytest --ignore tests/suites/test_scenarios.py --ignore tests/godot
