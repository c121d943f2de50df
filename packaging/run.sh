#!/usr/bin/env bash
# Sets Citewell up if need be, then opens the window, or runs `citewell ARGS`.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")

"$root/packaging/setup.sh" run
if (($#)); then
    exec "$root/.venv/bin/citewell" "$@"
fi
exec "$root/.venv/bin/citewell-desktop"
