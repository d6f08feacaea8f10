#!/usr/bin/env bash
# Run the tests on the oldest Python, with each requirement at its floor. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/setup.sh
environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT

uv venv --quiet --python 3.11 "$environment"
install() { uv pip install --quiet --python "$environment" "$@"; }
install --resolution lowest-direct --all-extras --requirements pyproject.toml --editable .
# The test tools come at their newest, and may move nothing that is installed.
install --constraints <(uv pip freeze --quiet --python "$environment" --exclude-editable) \
    hatchling hypothesis jsonschema playwright pytest pytest-xdist
# Old libraries use what newer ones have since deprecated.
PATH=$environment/bin:$PATH pytest -W ignore::DeprecationWarning "$@"
