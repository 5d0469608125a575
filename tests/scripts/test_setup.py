"""scripts/setup.sh, with a stand-in for Python that notes what pip is asked."""

import os
import shutil
import subprocess

import pytest
from packaging.requirements import Requirement

from places import ROOT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in needs POSIX paths")

PYTHON = """#!/bin/bash
case "$*" in
    "-c import pip") [ -e .venv/pip ] ;;
    "-m ensurepip"*) touch .venv/pip ;;
    "-m venv"*)
        [ "$3" != --clear ] || rm -rf .venv
        mkdir -p .venv/$FOLDER && cp "$0" .venv/$FOLDER/python && touch .venv/pip ;;
    "-m pip show"*) cat .venv/torch ;;
    "-m pip install"*) echo "$0 $*" >> asked; ! [[ "$*" =~ $FAILS ]] ;;
esac
"""


@pytest.fixture
def set_up(tmp_path):
    for name in ("scripts/setup.sh", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    for name, text in {"fake": PYTHON, "uname": "#!/bin/sh\necho Linux"}.items():
        (tmp_path / name).write_text(text, "utf-8")
        (tmp_path / name).chmod(0o755)

    def run(fails="nothing", folder="bin"):
        """What was said, and each call of pip install."""
        (tmp_path / "asked").write_text("", "utf-8")
        given = {"PYTHON": tmp_path / "fake", "FAILS": fails, "FOLDER": folder}
        done = subprocess.run(
            ["bash", "-euc", f"source {tmp_path}/scripts/setup.sh; setup train"],
            env=given | {"PATH": f"{tmp_path}:{os.defpath}"},
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stderr, (tmp_path / "asked").read_text("utf-8").splitlines()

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


@pytest.mark.parametrize("has_pip", [True, False])
def test_a_users_own_venv_keeps_its_packages(set_up, tmp_path, has_pip):
    (tmp_path / ".venv" / "bin").mkdir(parents=True)
    shutil.copy(tmp_path / "fake", tmp_path / ".venv" / "bin" / "python")
    (tmp_path / ".venv" / "mine").touch()
    if has_pip:
        (tmp_path / ".venv" / "pip").touch()
    assert ".[train]" in set_up()[1][-1]
    assert (tmp_path / ".venv" / "mine").exists()


def test_a_venv_without_a_python_is_refused_and_kept(set_up, tmp_path):
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "mine").touch()
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        set_up()
    assert "move it away" in refusal.value.stderr
    assert (tmp_path / ".venv" / "mine").exists()


@pytest.mark.parametrize(("suffix", "is_kept"), [("", True), ("+cpu", True), ("1+cpu", False)])
def test_a_torch_of_another_version_gives_way_to_the_cpu_build(set_up, tmp_path, suffix, is_kept):
    pinned = set_up()[1][0].rpartition("==")[2].removesuffix("+cpu")
    (tmp_path / ".venv" / "torch").write_text(f"Name: torch\nVersion: {pinned}{suffix}\n", "utf-8")
    (tmp_path / ".venv" / "installed-train").unlink()
    assert any("+cpu" in call for call in set_up()[1]) != is_kept


def test_no_pin_contradicts_the_limit_on_numba_for_intel_macs():
    pins = map(Requirement, (ROOT / "constraints.txt").read_text("utf-8").splitlines()[1:])
    intel_mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    pinned = {pin.name for pin in pins if not pin.marker or pin.marker.evaluate(intel_mac)}
    assert not pinned & {"numba", "llvmlite"}
