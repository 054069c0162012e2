#!/usr/bin/env bash
# ./reproduce.sh [NOTEBOOK...]   run the experiments, and write results/index.html
# ./reproduce.sh test            run pytest and nbval
# ./reproduce.sh COMMAND ...     any other `workbench` command
# The first use builds .venv beside this file, with the versions in constraints.txt.
set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd -P)
venv=$root/.venv
python=$venv/bin/python

find_python() {
    for name in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.14 python}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "Python 3.11 or later is needed. Install it, or name it in PYTHON." >&2
    return 1
}

# An environment is good for one place and one set of versions.
stamp=$({ echo "$root"; cat "$root/constraints.txt" "$root/pyproject.toml"; } | cksum)
if [ ! -x "$python" ] || [ "$(cat "$venv/stamp" 2>/dev/null)" != "$stamp" ]; then
    echo "Building the environment in $venv. This happens once." >&2
    if ! "$python" -m pip --version >/dev/null 2>&1; then
        base=$(find_python)
        "$base" -m venv --clear "$venv"
    fi
    (cd "$root" && "$python" -m pip install --quiet --disable-pip-version-check \
        --constraint constraints.txt --editable ".[test]") >&2
    echo "$stamp" >"$venv/stamp"
fi

case "${1-}" in
test)
    shift
    cd "$root"
    exec "$python" -m pytest --numprocesses 2 --dist loadscope --no-loadscope-reorder "$@"
    ;;
reproduce | sweep | mine | explore | data | notebooks | --help)
    exec "$python" -m workbench "$@"
    ;;
*)
    exec "$python" -m workbench reproduce "$@"
    ;;
esac
