#!/usr/bin/env bash
# Gate the reference agent on the starter corpus. With --record, replace the baselines instead.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p runs
runs=$(mktemp -d runs/gate-XXXX)
export SCREENGAUGE_CACHE=$runs/cache # Fresh, and shared so that each frame is perceived once.

status=0
for suite in perception grounding; do
    baseline=bench/baselines/$suite.json
    uv run screengauge run "$suite" corpus/grounding --agent ci/reference.toml --out "$runs/$suite" >/dev/null
    if [ "${1:-}" = --record ]; then
        uv run screengauge baseline "$runs/$suite" --out "$baseline"
    else
        uv run screengauge gate "$runs/$suite" --baseline "$baseline" || status=$?
        uv run screengauge report "$runs/$suite"
    fi
done
exit "$status"
