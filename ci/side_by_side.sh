#!/usr/bin/env bash
# Run each line of standard input as a script, several at a time, and fail if any does. Give the longest first.
# The output of each is printed whole when it ends, with the time that it took.
set -euo pipefail

check() {
    local output status=0 TIMEFORMAT='%0R s, and of CPU %0U s user and %0S s system'
    output=$({ time bash -euo pipefail -c "$1"; } 2>&1) || status=1
    printf '\n== %s\n%s\n' "$1" "$output"
    [ "$status" = 0 ] || echo "FAILED: $1"
    return "$status"
}
export -f check
export UV_NO_SYNC=1 # Or one's `uv run` could reinstall the project under another.

# One more than there are cores, since several of them wait for an app or for the network.
xargs --delimiter '\n' --max-args 1 --max-procs $(($(nproc) + 1)) bash -c 'check "$0"'
