#!/usr/bin/env bash
# Install the apps of corpus/apps, harvest them into runs/harvest, and check the totals. It needs Debian and npm.
# With names, such as "datasette", it harvests only those, and checks no total.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/setup.sh
tools=$PWD/.tools/apps
export PATH="$PATH:$tools/python/bin:$tools/npm/node_modules/.bin:$tools/conda/bin"
export NODE_PATH=$tools/npm/node_modules
export GODOT=${GODOT:-$PWD/.tools/godot/bin/godot}
uv run python ci/harvest_apps.py "$tools" runs/harvest "$@"
