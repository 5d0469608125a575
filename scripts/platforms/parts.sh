# The parts of scripts/reproduce that try other library versions and other systems, on x86-64 Linux.
# Each installs a wheel of the last commit in a folder of its own, and compares it with this system.
# `windows` needs wine and micromamba on the path, and `arm` needs qemu-aarch64 and micromamba.
ROOT=$PWD
LIBRARY_TESTS=(tests/envs tests/observation tests/evaluation tests/policy tests/loading)

enter() {  # Goes to a folder with the wheel and the tests, but without the packages' source.
    local folder=$ROOT/runs/platforms/$1
    rm -rf "$folder/work" && mkdir -p "$folder/work" && cd "$folder/work"
    git -C "$ROOT" archive HEAD | tar -x
    python -m pip wheel --quiet --no-deps --wheel-dir . .
    rm -r bj_gym agents
    WHEEL=$(echo ./*.whl)
    python scripts/platforms/fingerprint.py write linux.npz
}

needs() {
    for program in "$@"; do
        command -v "$program" > /dev/null || { echo "this part needs $program" >&2; return 1; }
    done
}

new_venv() {  # Activates a new environment, with the wheel and these other requirements.
    python -m venv ../venv
    PATH=$(cd ../venv/bin && pwd):$PATH
    install_cpu_torch
    python -m pip uninstall --quiet --yes bj-gym 2> /dev/null
    install "$WHEEL[train,pettingzoo,minari]" pytest hypothesis "$@"
    python -m pip list 2> /dev/null | grep -iE '^(gymnasium|numba|numpy|stable.baselines3) '
}

first_block() {  # Prints the first block of a page that opens with this fence.
    awk -v fence="$2" 'found && /^```/ { exit } found; $0 == fence { found = 1 }' "$1"
}

part_lowest() (
    enter lowest
    # Each "name>=1.2" of pyproject.toml becomes "name==1.2.*".
    sed -nE 's/^ +"([a-z0-9-]+)>=([0-9.]+).*/\1==\2.*/p' pyproject.toml > lowest.txt
    new_venv --constraint lowest.txt
    python scripts/platforms/fingerprint.py check linux.npz
    python -m pytest -q "${LIBRARY_TESTS[@]}"
)

part_rllib() (
    enter rllib
    new_venv "ray[rllib]" "$(grep '^ray==' constraints.txt)"
    first_block docs/recipes.md '```python title="rllib_ppo.py"' > rllib_ppo.py
    time python rllib_ppo.py | tee rllib.log
    grep regret rllib.log | tail -1 | grep -q 'regret [01]\.'
    python scripts/platforms/fingerprint.py check linux.npz
    python -m pytest -q "${LIBRARY_TESTS[@]}"
)

install_abroad() {  # Installs another system's wheels. pip would give torch this system's extras.
    local pip=(python -m pip install --quiet --upgrade --no-compile --only-binary :all:
        --python-version 3.12 --constraint abroad.txt "$@")
    grep -vE '^(typer|hypothesis)==' constraints.txt > abroad.txt
    # Later versions of typer and hypothesis have Rust extensions, which Wine 8 cannot load.
    "${pip[@]}" "$WHEEL[pettingzoo]" "typer==0.20.*" "hypothesis==6.140.*" pytest colorama tzdata \
        matplotlib pandas tensorboard fsspec jinja2 networkx sympy
    "${pip[@]}" --no-deps "${TORCH:-torch}" stable_baselines3 sb3_contrib
}

part_windows() (
    needs wine micromamba
    enter windows
    [ -d ../python ] || micromamba create --quiet --yes --prefix "$PWD/../python" \
        --channel conda-forge --platform win-64 python=3.12 vc14_runtime vcomp14
    install_abroad --platform win_amd64 --target ../python/Lib/site-packages
    # These settings, and the pipes on all three streams, work around gaps in Wine 8.
    echo 'import sys, _winapi; sys.modules["_wmi"] = None; del _winapi.CopyFile2' \
        > ../python/Lib/site-packages/sitecustomize.py
    export WINEPREFIX=$PWD/../wine WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n,b KMP_AFFINITY=disabled
    windows() { printf '%b' "${KEYS:-}" | wine ../python/python.exe "$@" 2>&1 | cat; }

    windows scripts/platforms/fingerprint.py check linux.npz
    first_block README.md '```python' > readme.py
    windows readme.py
    windows -m bj_gym demo
    echo 'while True: pass' > loops.py
    echo 'def policy(obs): return 0 * obs[:, 0].astype(int)' > stands.py
    windows -m bj_gym grade basic stands.py loops.py --time-limit 60 --out marks.csv
    KEYS='5\ns\nq\n' windows -m bj_gym play --seed 0
    KEYS='52\n5\n.\nq\n' windows -m bj_gym table --name Ann --seed 0
    windows -m pytest -q -rs tests/{envs,formats,classroom} tests/agents/test_run_folders.py
)

part_arm() (
    needs qemu-aarch64 micromamba
    enter arm
    [ -d ../python ] || micromamba create --quiet --yes --prefix "$PWD/../python" \
        --channel conda-forge --platform linux-aarch64 python=3.12 sysroot_linux-aarch64 libstdcxx
    sed -i '/^torch==/d' constraints.txt  # PyPI's later builds for ARM need CUDA's libraries.
    TORCH=torch==2.9.1 install_abroad --platform=manylinux{_2_28,_2_27,_2_26,_2_24,2014}_aarch64 \
        --target ../python/lib/python3.12/site-packages
    qemu-aarch64 -cpu cortex-a72 -L ../python/aarch64-conda-linux-gnu/sysroot \
        ../python/bin/python3.12 scripts/platforms/fingerprint.py check linux.npz
)
