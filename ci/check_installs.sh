#!/usr/bin/env bash
# Install the committed state as a tool, by git URL, and run the demo and a scenario outside the checkout.
# With the argument "wheel", install a wheel that is built from the working tree instead.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export UV_TOOL_DIR=$scratch/tools UV_TOOL_BIN_DIR=$scratch/bin
unset PYTHONDONTWRITEBYTECODE # Only what is imported is then compiled, and only once.

source=git+file://${checkout// /%20}
if [ "${1:-}" = wheel ]; then
    uv build --quiet --wheel --out-dir wheel "$checkout"
    source=$(echo wheel/*.whl)
fi
uv tool install --quiet "$source"
bin/screengauge demo --no-cache --json >result.json
tools/screengauge/bin/python - "$source" <<'PYTHON'
import json, sys

result = json.load(open("result.json"))
assert result["frames"] == 20 and result["first_error"] is None, result
print(sys.argv[1], {path: f"{rate['hits']}/{rate['n']}" for path, rate in result["paths"].items()})
PYTHON
bin/screengauge run scenarios tools/screengauge/lib/*/site-packages/screengauge_demo/scenarios/smoke --out run >/dev/null
bin/screengauge gate run
