#!/usr/bin/env bash
# Hold the reference agent to its budgets, and add the result to this machine's history.
# Further arguments go to the run: on another machine than the budgets', give --against COMMIT.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/setup.sh

uv run screengauge run latency corpus/grounding --agent ci/reference.toml --budgets bench/budgets.toml \
    --history "${LATENCY_HISTORY:-$HOME/.local/share/screengauge/latency}" --out runs/latency "$@"
uv run screengauge report runs/latency
uv run screengauge gate runs/latency >/dev/null
