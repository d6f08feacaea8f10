#!/usr/bin/env bash
# Beside screengauge, each library that its users are likely to have resolves to the version that it gets alone.
# With the extra `dask` it need only be possible: dask brings fsspec, which a resolver may take at its newest before it
# meets inspect-ai's cap on it. Nothing is installed. The argument is another pyproject.toml to check.
set -euo pipefail
project=${1:-$(dirname "$0")/../pyproject.toml}

resolve() {
    tr ' ' '\n' <<<"$peers" | uv pip compile --quiet --no-annotate --no-header - "$@" |
        grep -E '^(transformers|lmms-eval|inspect-ai)==' | paste -sd ' '
}

status=0
for peers in transformers lmms-eval inspect-ai "transformers lmms-eval inspect-ai"; do
    alone=$(resolve)
    beside=$(resolve "$project" --extra live --extra web) || beside="no solution"
    if ! peers=$alone resolve "$project" --all-extras >/dev/null; then
        echo "$alone cannot be installed beside screengauge with every extra" >&2
        status=1
    elif [ "$alone" = "$beside" ]; then
        echo "$beside"
    else
        echo "$alone alone, but $beside beside screengauge" >&2
        status=1
    fi
done
exit "$status"
