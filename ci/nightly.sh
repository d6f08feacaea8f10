#!/usr/bin/env bash
# Latency against the budgets and the last good commit, the tests in their long forms, the lowest versions and the
# benchmarks, for an idle Linux machine with npm, chromium-driver and the games of corpus/recipes/starts.
# All of them run, and the script fails if any misses a target.
# Its arguments go to ci/latency.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/install_tools.sh
source ci/setup.sh

status=0
ci/latency.sh "$@" || status=1
ci/gate.sh full || status=1
ci/check_installs.sh wheel || status=1
CI=true uv run pytest --thorough || status=1
ci/harvest.sh || status=1
ci/lowest.sh || status=1
for benchmark in table endpoint_cpu kills accuracy interval_coverage gate_power early_stopping time_to_verdict bisection \
    percentile_coverage timing_verdicts history_faults latency_power replay safety blame_accuracy blame_tasks blame_nursery blame_wordings scenarios \
    miniwob_agreement task_speed report_size; do
    echo "== $benchmark"
    uv run python "bench/$benchmark.py" || status=1
done
exit "$status"
