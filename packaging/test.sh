#!/usr/bin/env bash
# Sets Citewell up if need be, then runs every check. Arguments go to pytest.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# Tools are started through Python, because their own launchers break when the checkout moves.
python=("$root/.venv/bin/python" -P)
failed=()

check() {
    echo "== $1"
    (cd "$root" && "${python[@]}" "${@:2}") || echo "$1" >>"$scratch/failed"
}

check_the_source() {
    check "ruff check" -m ruff check
    check "ruff format" -m ruff format --check
    check "mypy" -m mypy
    check "lint-imports" .venv/bin/lint-imports
    check "the wheel" packaging/check_wheel.py
}

names_a_path() {
    local argument previous=
    for argument; do
        [[ $previous =~ ^(-k|-m|--ignore|--deselect|--basetemp|--junitxml)$ || ! -e ${argument%%::*} ]] || return 0
        previous=$argument
    done
    return 1
}

"$root/packaging/setup.sh" test
unset PYTHONDONTWRITEBYTECODE # or each process that a test starts compiles Citewell again
export OPENBLAS_NUM_THREADS=1 # its idle threads spin, on the core that the other tests need
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/failed"

# Beside the tests, in the time that they spend waiting. Job control lets Ctrl-C be passed on.
set -m
check_the_source </dev/null &>"$scratch/output" &
checks=$!
set +m
trap 'kill -- -$checks 2>/dev/null || true; exit 130' INT TERM HUP

# pytest stays in the caller's folder, so that relative arguments keep their meaning. It heeds
# `testpaths` only in the project's own folder.
[[ $PWD -ef $root ]] || names_a_path "$@" || set -- "$@" "$root/tests/core" "$root/tests/desktop"
echo "== pytest" >&2
"${python[@]}" -m pytest -c "$root/pyproject.toml" --numprocesses 2 --dist worksteal "$@" || failed+=(pytest)

wait "$checks" || failed+=("source checks")
cat "$scratch/output"
mapfile -t -O "${#failed[@]}" failed <"$scratch/failed"

if ((${#failed[@]})); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
