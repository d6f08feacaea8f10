#!/usr/bin/env bash
# Install the apps of the shipped tasks, and prove each task's check. It needs Debian, Chromium and Godot.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools/apps
export PATH="$PATH:$PWD/.tools/bin:$tools/python/bin"
export GODOT=${GODOT:-$PWD/.tools/godot/bin/godot}
uv run python ci/harvest_apps.py "$tools" --install-only datasette django-admin featherpad
uv run screengauge prove corpus/tasks "$@"
