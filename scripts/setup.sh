# Sourced by the other scripts. `setup EXTRAS` makes .venv, installs the tested versions and
# activates it. It does nothing more while pyproject.toml and constraints.txt are unchanged.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

setup() {
    local python=${PYTHON:-python3} stamp=".venv/installed-$1" wanted
    if [ ! -x .venv/bin/python ]; then
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bj-gym needs Python 3.11 or later; set PYTHON")'
        "$python" -m venv .venv
    fi
    export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
    wanted=$(cat pyproject.toml constraints.txt | cksum)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing bj-gym[$1] into .venv; the first time takes a few minutes." >&2
        python -m pip install --quiet --constraint constraints.txt --editable ".[$1]" || return
        echo "$wanted" > "$stamp"
    fi
}
