#!/usr/bin/env bash
# Beside screengauge, each library that its users are likely to have resolves to the version that it gets alone.
# Nothing is installed. The argument is another pyproject.toml to check.
set -euo pipefail
project=${1:-$(dirname "$0")/../pyproject.toml}

status=0
for python in 3.11 3.13; do
    for peers in transformers lmms-eval inspect-ai "transformers lmms-eval inspect-ai"; do
        resolve() {
            tr ' ' '\n' <<<"$peers" | uv pip compile --quiet --no-annotate --no-header --python-version "$python" - "$@" |
                grep -E "^(transformers|${peers// /|})==" | paste -sd ' '
        }
        alone=$(resolve)
        beside=$(resolve "$project" --all-extras) || beside="no solution"
        if [ "$alone" = "$beside" ]; then
            echo "Python $python: $beside"
        else
            echo "Python $python: $alone alone, but $beside beside screengauge" >&2
            status=1
        fi
    done
done
exit "$status"
