# Copy to .github/workflows/, and set the three paths. The runner is the budgets' machine: idle, with Xvfb.
name: screengauge latency
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch: # Never on pull requests: a fork's code would run on your machine.
permissions:
  contents: read
concurrency: screengauge-latency
env:
  CORPUS: corpus
  AGENT: agent.toml
  BUDGETS: bench/budgets.toml
jobs:
  latency:
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: astral-sh/setup-uv@v6
      - name: Measure # The history is outside the workspace, which each checkout cleans.
        run: >-
          uv run --locked screengauge run latency "$CORPUS" --agent "$AGENT" --budgets "$BUDGETS"
          --history "$HOME/.local/share/screengauge/$GITHUB_REPOSITORY" --out run
      - name: Report
        run: uv run screengauge report run
      - name: Gate # No verdict fails the job too.
        run: uv run screengauge gate run --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: screengauge-latency
          path: run
