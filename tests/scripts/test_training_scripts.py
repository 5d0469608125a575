"""The training scripts that users copy."""

import ast
import re
import shutil
import subprocess
import sys

import pytest

import bj_agents
import bj_gym
from places import ROOT

pytestmark = pytest.mark.parametrize("name", ["ppo", "dqn"])


def test_a_script_is_short_and_uses_public_names_alone(name):
    text = (ROOT / "scripts" / f"train_{name}.py").read_text("utf-8")
    assert len(text.splitlines()) <= 60
    imported = {x.module for x in ast.walk(ast.parse(text)) if isinstance(x, ast.ImportFrom)}
    assert not any(module.startswith("bj_") for module in imported)
    used = set(re.findall(r"\bbj_(?:gym|agents)\.(\w+)", text))
    assert {"evaluate"} < used <= {*bj_gym.__all__, *bj_agents.__all__}


@pytest.mark.slow
def test_a_copy_of_a_script_trains_saves_and_compares(name, tmp_path):
    script = shutil.copy(ROOT / "scripts" / f"train_{name}.py", tmp_path)

    def run(*flags):
        command = [sys.executable, script, "--steps", "5e4", "--seed", "3", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    refused = run("--rules", "horsehoe")
    assert "did you mean 'horseshoe'" in refused.stderr and "Traceback" not in refused.stderr
    printed = run("--rules", "horseshoe").stdout
    assert "hi-lo table" in printed and "The shoe has 1 deck" in printed
    assert f"{bj_gym.grade(tmp_path / f'{name}.zip', 'horseshoe').regret:.3%}" in printed
    assert "must name a new .zip file" in run().stderr
