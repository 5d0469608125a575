# Sourced by the other scripts. `setup EXTRAS` makes .venv, installs the tested versions and
# activates it. It does nothing more while pyproject.toml and constraints.txt are unchanged.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

setup() {
    local stamp=".venv/installed-$1" wanted
    activate || { make_venv && activate; } || return
    wanted=$(cat pyproject.toml constraints.txt | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    echo "Installing bj-gym[$1] into .venv; the first time takes a few minutes." >&2
    [ "$1" = docs ] || install_cpu_torch
    if ! install --constraint constraints.txt --editable ".[$1]"; then
        echo "The tested versions did not install; trying the newest that this system has." >&2
        install --editable ".[$1]" || return
    fi
    echo "$wanted" > "$stamp"
}

activate() {  # Fails unless .venv has a Python with pip. Windows keeps that in Scripts.
    local folder
    for folder in "$PWD/.venv/bin" "$PWD/.venv/Scripts"; do
        if "$folder/python" -c 'import pip' 2>/dev/null; then
            export VIRTUAL_ENV="$PWD/.venv" PATH="$folder:$PATH"
            return
        fi
    done
    return 1
}

make_venv() {  # A .venv that exists may be the user's own, so it is added to and never cleared.
    local python=${PYTHON:-python3} own
    if [ -n "$(ls -A .venv 2>/dev/null)" ]; then
        for own in .venv/bin/python .venv/Scripts/python; do
            "$own" -m ensurepip --default-pip > /dev/null 2>&1 && return
        done
        echo ".venv has no Python that can run pip. Install pip in it, or move it away." >&2
        return 1
    fi
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bj-gym needs Python 3.11 or later; set PYTHON")' || return
    "$python" -m venv .venv && return
    rm -rf .venv  # It holds only what that failed command left.
    echo "$python cannot make a virtual environment; on Debian or Ubuntu, install python3-venv." >&2
    return 1
}

install() {  # Building any of these three from source would take hours.
    python -m pip install --quiet --only-binary numba,llvmlite,torch "$@"
}

install_cpu_torch() {  # On Linux, PyPI's torch brings gigabytes of CUDA, which nothing here uses.
    [ "$(uname)" = Linux ] || return 0
    local pin
    pin=$(grep '^torch==' constraints.txt)
    python -m pip show torch 2>/dev/null | grep -E "^Version: ${pin#*==}(\+|$)" > /dev/null && return
    install --no-deps "$pin+cpu" 2>/dev/null && return
    install --no-deps --index-url https://download.pytorch.org/whl/cpu "$pin+cpu" && return
    echo "There is no CPU build of torch to be had; installing the CUDA build, several gigabytes." >&2
}

install_chromium() {  # The report's tests drive a browser. Only root can install Debian's.
    [ -z "$(type -P chromium chromium-browser google-chrome)" ] || return 0
    if [ "$(id -u)" = 0 ] && type -P apt-get > /dev/null; then
        apt-get update -qq && apt-get install -y -qq chromium > /dev/null
    else
        echo "There is no Chromium on PATH, so the tests of the report in a browser are skipped." >&2
    fi
}
