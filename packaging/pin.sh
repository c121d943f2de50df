#!/usr/bin/env bash
# Rewrites pins.txt from what is installed in .venv. To add or upgrade a package: edit pyproject.toml,
# run `.venv/bin/python -m pip install --upgrade NAME`, then this script, then packaging/test.sh.
set -euo pipefail
cd -P "$(dirname "$(readlink -f "$0")")/.."

pins=$(.venv/bin/python -I -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools |
    tr '[:upper:]_' '[:lower:]-' | LC_ALL=C sort -t = -k 1,1)
printf '%s\n' "# The versions that set-up installs. Written by packaging/pin.sh, which says how to change them." \
    "$pins" >packaging/pins.txt
