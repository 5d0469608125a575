"""The manual's examples run, its site builds, and it lists what the code has."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import typer

import bj_agents
import bj_gym
from bj_agents.registry import ALGORITHMS
from bj_gym import Rules
from bj_gym.benchmark.tasks import TASKS
from bj_gym.cli import app
from bj_gym.config import BETTING_ARGUMENTS, PLAY_ARGUMENTS, read_config
from bj_gym.envs.single import BettingEnv, BlackjackEnv
from bj_gym.envs.textbook import TextbookEnv
from bj_gym.envs.vector import BlackjackVectorEnv
from bj_gym.rules import casinos
from places import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]

STARTER = ROOT / "docs" / "assignment" / "starter.py"

PUBLIC = {name: getattr(each, name) for each in (bj_gym, bj_agents) for name in each.__all__}


def text_of(name):
    return (ROOT / "docs" / name).read_text()


def as_case(page):
    is_slow = page.name in ("recipes.md", "evaluation.md", "datasets.md")
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("page", list(map(as_case, PAGES)))
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch, request):
    """Blocks marked `python` or `bash` are run, and with --full those marked `py` or `sh` too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "agg")
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copy(STARTER, tmp_path)
    names, kinds = {}, "python|bash|py|sh" if request.config.getoption("--full") else "python|bash"
    for language, code in re.findall(rf"```({kinds})\n(.*?)```", page.read_text(), re.DOTALL):
        if language.startswith("py"):
            exec(code, names)
        else:
            subprocess.run(["bash", "-ec", code], check=True, stdin=subprocess.DEVNULL)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists()


def test_the_site_builds_in_strict_mode(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    reference = (tmp_path / "api" / "index.html").read_text()
    assert [name for name in PUBLIC if not re.search(rf'id="bj_\w+\.{name}"', reference)] == []
    assert (tmp_path / "counter.gif").stat().st_size < 10**6


ENVS = BlackjackEnv, BettingEnv, TextbookEnv, BlackjackVectorEnv

CALLED = [each for each in PUBLIC.values() if each not in (bj_gym.Action, bj_gym.Policy, Rules)]


@pytest.mark.parametrize("thing", [*CALLED, *ENVS], ids=lambda thing: thing.__name__)
def test_a_docstring_describes_each_argument_and_the_result(thing):
    text = thing.__doc__ + (BlackjackEnv.__doc__ if thing is BettingEnv else "")
    arguments = set(inspect.signature(thing).parameters)
    if thing in ENVS:
        arguments -= {"unknown", "arguments"}
    assert arguments <= set(re.findall(r"^ +\**(\w+): ", text, re.MULTILINE))
    assert inspect.isclass(thing) or "Returns:" in text


def test_the_assignment_can_be_passed_and_its_starter_does_not_pass(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    main = runpy.run_path(STARTER)["main"]
    main(100)
    assert bj_gym.grade("q.npy").regret > 0.1
    names = main.__globals__
    q, visits, rng = names["q"], names["visits"], names["rng"]

    def update(steps, reward):
        for state, action in steps:
            visits[state][action] += 1
            q[state][action] += (reward - q[state][action]) / visits[state][action]

    names["update"] = update
    names["choose"] = lambda s: int(rng.integers(2) if rng.random() < 0.2 else q[s].argmax())
    rounds, pass_mark = (10**6, 0.003) if request.config.getoption("--full") else (30_000, 0.05)
    main(rounds)
    print(regret := bj_gym.grade("q.npy").regret)
    assert regret < pass_mark


def test_the_version_is_the_same_everywhere():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["version"] == bj_gym.__version__
    assert f"\nversion: {bj_gym.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"bj_gym-{bj_gym.__version__}-" in text_of("install.md")


def test_every_command_task_and_env_argument_is_listed():
    for page, names in {
        "cli.md": typer.main.get_command(app).commands,
        "benchmark.md": TASKS,
        "env.md": PLAY_ARGUMENTS + BETTING_ARGUMENTS,
    }.items():
        assert [name for name in names if f" `{name}`" not in text_of(page)] == []


def test_every_rule_casino_and_setting_is_listed():
    for name in [rule.name for rule in fields(Rules)] + list(casinos()):
        assert f"| `{name}`" in text_of("rules.md")
    for name in {each.name for kind in ALGORITHMS.values() for each in fields(kind.settings)}:
        assert f"| `{name}`" in text_of("training.md")


@pytest.mark.parametrize("game", ["play", "table"])
def test_every_option_of_the_games_is_listed_and_tested(game):
    tests = (
        ROOT / "tests" / "terminal" / f"test_{'solo' if game == 'play' else game}_game.py"
    ).read_text()
    for parameter in typer.main.get_command(app).commands[game].params:
        for flag in (flag for flag in parameter.opts if flag.startswith("-")):
            # A short flag may run on into its value, as in -b50.
            whole = rf"{flag}(?![\w-])" if flag.startswith("--") else rf"{flag}(?![a-zA-Z-])"
            assert re.search(f"`{whole}", text_of("games.md")), flag
            assert re.search(f'[" ]{whole}', tests), flag


def test_editors_see_every_public_name_and_env_argument():
    for package in (bj_gym, bj_agents):
        assert set(package.__all__) <= set(dir(package))
    for env, more in ((BlackjackEnv, ()), (BettingEnv, BETTING_ARGUMENTS)):
        parameters = inspect.signature(env).parameters
        shown = {name: each.default for name, each in parameters.items() if name != "unknown"}
        assert set(shown) == {*PLAY_ARGUMENTS, *more}
        assert read_config(shown) == read_config({}, betting=bool(more))
        assert all(f"{name}:" in BlackjackEnv.__doc__ + env.__doc__ for name in shown)
