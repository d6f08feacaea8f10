# Copy to .github/workflows/, and set the three paths. screengauge must be among your project's dependencies.
name: screengauge
on: pull_request
permissions:
  contents: read
env:
  CORPUS: corpus
  AGENT: agent.toml
  BASELINE: baseline.json
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: astral-sh/setup-uv@v6
      - name: Measure
        run: uv run --locked screengauge run grounding "$CORPUS" --agent "$AGENT" --out run
      - name: Gate # No verdict fails the job too.
        run: uv run screengauge gate run --baseline "$BASELINE" --markdown "$GITHUB_STEP_SUMMARY"
      - name: Report
        if: ${{ !cancelled() && hashFiles('run/rows.parquet') != '' }}
        run: uv run screengauge report run
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: screengauge # The report holds pictures of the corpus, for whoever can read this repository.
          path: run
  transforms:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Check # Add --agent "$AGENT" to check your own transform in place of the built-in one.
        run: uv run --locked screengauge run transforms --out run
      - name: Gate
        run: uv run screengauge gate run --markdown "$GITHUB_STEP_SUMMARY"
