#!/usr/bin/env bash
# The wheel, and an install from the committed state by git URL, each run the demo and a scenario outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

uv build --quiet --wheel --out-dir wheel "$checkout"
for source in "$(echo wheel/*.whl)" "git+file://${checkout// /%20}"; do
    uv venv --quiet --clear environment
    uv pip install --quiet --compile-bytecode --python environment "$source"
    environment/bin/screengauge demo --agent "$checkout/ci/reference.toml" --no-cache --json >result.json
    environment/bin/python - "$source" <<'PYTHON'
import json, sys

result = json.load(open("result.json"))
assert result["frames"] == 20 and result["first_error"] is None, result
print(sys.argv[1], {path: f"{rate['hits']}/{rate['n']}" for path, rate in result["paths"].items()})
PYTHON
    environment/bin/screengauge run scenarios environment/lib/*/site-packages/screengauge_demo/scenarios/smoke --out run >/dev/null
    environment/bin/screengauge gate run
done
