"""scripts/setup.sh, with a stand-in for Python that notes what pip is asked."""

import os
import shutil
import subprocess

import pytest
from packaging.requirements import Requirement

from places import ROOT

PYTHON = """#!/bin/bash
case "$*" in
    "-c import pip") [ -e .venv/pip ] ;;
    "-m venv"*) rm -rf .venv; install -D "$0" .venv/$FOLDER/python; touch .venv/pip ;;
    "-m pip show"*) exit 1 ;;
    "-m pip install"*) echo "$0 $*" >> asked; ! [[ "$*" =~ $FAILS ]] ;;
esac
"""


@pytest.fixture
def set_up(tmp_path):
    for name in ("scripts/setup.sh", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    for name, text in {"fake": PYTHON, "uname": "#!/bin/sh\necho Linux"}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def run(fails="nothing", folder="bin"):
        """What was said, and each call of pip install."""
        (tmp_path / "asked").write_text("")
        given = {"PYTHON": tmp_path / "fake", "FAILS": fails, "FOLDER": folder}
        done = subprocess.run(
            ["bash", "-euc", f"source {tmp_path}/scripts/setup.sh; setup train"],
            env=given | {"PATH": f"{tmp_path}:{os.defpath}"},
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stderr, (tmp_path / "asked").read_text().splitlines()

    return run


def test_a_cpu_build_of_torch_from_pips_own_sources_comes_first(set_up):
    _, (torch, rest) = set_up()
    assert torch.endswith("+cpu") and "index-url" not in torch
    assert "constraints.txt" in rest
    assert set_up() == ("", [])


def test_then_comes_pytorchs_cpu_index(set_up):
    said, asked = set_up(fails="no-deps torch")
    assert "download.pytorch.org/whl/cpu" in asked[1]
    assert "CUDA" not in said


def test_the_cuda_build_is_announced(set_up):
    assert "CUDA build, several gigabytes" in set_up(fails="cpu")[0]


def test_where_the_pins_have_no_wheels_the_ranges_are_installed(set_up):
    said, asked = set_up(fails="constraint")
    assert "tested versions did not install" in said
    assert "constraint" not in asked[-1] and ".[train]" in asked[-1]


def test_under_git_for_windows_it_installs_into_the_venv(set_up):
    assert all("/.venv/Scripts/python " in call for call in set_up(folder="Scripts")[1])


def test_a_venv_without_pip_is_made_again(set_up, tmp_path):
    first = set_up()
    (tmp_path / ".venv" / "pip").unlink()
    assert set_up() == first


def test_no_pin_contradicts_the_limit_on_numba_for_intel_macs():
    pins = map(Requirement, (ROOT / "constraints.txt").read_text().splitlines()[1:])
    intel_mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    pinned = {pin.name for pin in pins if not pin.marker or pin.marker.evaluate(intel_mac)}
    assert not pinned & {"numba", "llvmlite"}
