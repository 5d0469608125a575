"""A wheel and a git URL install into a new environment, and work outside the checkout."""

import re
import subprocess
import sys

import pytest

from places import ROOT

pytestmark = pytest.mark.full


def installed(folder, requirement):
    """A function that runs a command of a new environment, in its own folder."""
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)

    def run(program, *arguments):
        command = [folder / "venv" / "bin" / program, *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, input="")

    done = run("pip", "install", "--constraint", ROOT / "constraints.txt", requirement)
    assert done.returncode == 0, done.stderr
    return run


def run_examples(run, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    return run("python", "-c", "\n".join(blocks))


def check_the_demo_and_the_examples(run):
    demo = run("bj-gym", "demo")
    assert demo.returncode == 0 and "hi-lo table" in demo.stdout, demo.stderr
    done = run_examples(run, "README.md")
    assert done.returncode == 0 and "beats basic strategy" in done.stdout, done.stderr
    for script in ROOT.glob("scripts/train_*.py"):
        assert "regret" in run("python", script).stdout
    done = run_examples(run, "docs/tutorial.md")
    assert done.returncode == 0 and "regret" in done.stdout, done.stderr


def test_from_a_git_url_with_no_extra_and_then_with_one(tmp_path):
    run = installed(tmp_path, f"bj-gym @ git+file://localhost{ROOT}")  # Older pips need a host.
    assert "-0.33027%" in run("bj-gym", "solve").stdout
    assert "[train]" in run("bj-gym", "grade", "pretrained-ppo").stderr
    url = f"bj-gym[train,pandas] @ git+file://localhost{ROOT}"
    assert run("pip", "install", "--constraint", ROOT / "constraints.txt", url).returncode == 0
    check_the_demo_and_the_examples(run)


def test_from_a_wheel_the_readme_and_the_trained_agents_work(tmp_path):
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT]
    subprocess.run(command, check=True)
    run = installed(tmp_path, f"{next(tmp_path.glob('*.whl'))}[train,pandas]")
    check_the_demo_and_the_examples(run)
    assert run("python", "-c", "import bj_gym; print(bj_gym.baselines()[0].task)").stdout
    for agent in ("pretrained-ppo", "pretrained-dqn", "pretrained-counter"):
        assert "Rounds played: 5" in run("bj-gym", "play", "--agent", agent, "--rounds", "5").stdout
