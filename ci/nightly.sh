#!/usr/bin/env bash
# The benchmarks, for an idle Linux machine. All of them run; the script fails if any misses a target.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/setup.sh

status=0
for benchmark in perception accuracy commands overhead million interval_coverage gate_power; do
    echo "== $benchmark"
    uv run python "bench/$benchmark.py" || status=1
done
exit "$status"
