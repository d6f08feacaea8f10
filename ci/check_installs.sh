#!/usr/bin/env bash
# Installed as a tool, the wheel and the committed state by git URL each run the demo and a scenario outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export UV_TOOL_DIR=$scratch/tools UV_TOOL_BIN_DIR=$scratch/bin

uv build --quiet --wheel --out-dir wheel "$checkout"
for source in "$(echo wheel/*.whl)" "git+file://${checkout// /%20}"; do
    uv tool install --quiet --force --compile-bytecode "$source"
    bin/screengauge demo --no-cache --json >result.json
    tools/screengauge/bin/python - "$source" <<'PYTHON'
import json, sys

result = json.load(open("result.json"))
assert result["frames"] == 20 and result["first_error"] is None, result
print(sys.argv[1], {path: f"{rate['hits']}/{rate['n']}" for path, rate in result["paths"].items()})
PYTHON
    bin/screengauge run scenarios tools/screengauge/lib/*/site-packages/screengauge_demo/scenarios/smoke --out run >/dev/null
    bin/screengauge gate run
done
