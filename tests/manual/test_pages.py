"""The manual's site builds, and it lists what the code has."""

import html
import inspect
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields

import pytest
import typer

import bj_agents
import bj_gym
import settings_page
from bj_agents.runs.algorithms import ALGORITHMS
from bj_gym import Rules
from bj_gym.cli import app
from bj_gym.envs.single import BettingEnv, BlackjackEnv
from bj_gym.envs.textbook import TextbookEnv
from bj_gym.envs.vector import BlackjackVectorEnv
from bj_gym.game.env_config import BETTING_ARGUMENTS, PLAY_ARGUMENTS, read_config
from bj_gym.game.rule_loading import casinos
from bj_gym.game.tasks import TASKS
from markdown_table import MARKED
from places import PAGES, ROOT

PUBLIC = {name: getattr(each, name) for each in (bj_gym, bj_agents) for name in each.__all__}


def text_of(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists()


@pytest.mark.slow
def test_the_site_builds_with_no_warning_and_has_every_name_and_notebook(tmp_path):
    for folder in ("docs", "bj_gym", "agents", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "mkdocs.yml", tmp_path)
    notebooks = sorted(tmp_path.glob("docs/notebooks/*.ipynb"))
    for command in (
        ["nbconvert", "--to", "markdown", *notebooks],
        ["zensical", "build", "--strict"],
    ):
        subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, check=True)
    site = tmp_path / "site"
    reference = (site / "api" / "index.html").read_text("utf-8")
    assert [name for name in PUBLIC if not re.search(rf'id="bj_\w+\.{name}"', reference)] == []
    plain = re.sub(r"<.*?>", "", reference)
    assert "DOUBLE = 2" in plain and "setting(" not in plain
    for notebook in notebooks:
        assert "_files/" in (site / "notebooks" / notebook.stem / "index.html").read_text("utf-8")
    tutorial = re.sub(r"<.*?>", "", (site / "tutorial" / "index.html").read_text("utf-8"))
    for script in ROOT.glob("scripts/train_*.py"):
        assert script.read_text("utf-8").strip() in html.unescape(tutorial)
    assert (site / "counter.gif").stat().st_size < 10**6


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


def test_the_version_is_the_same_everywhere():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["version"] == bj_gym.__version__
    assert f"\nversion: {bj_gym.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"bj_gym-{bj_gym.__version__}-" in text_of("install.md")


def test_every_command_task_and_env_argument_is_listed():
    for page, names in {
        "cli.md": typer.main.get_command(app).commands,
        "benchmark.md": TASKS,
        "env.md": PLAY_ARGUMENTS,
        "betting-env.md": BETTING_ARGUMENTS,
    }.items():
        assert [name for name in names if f" `{name}`" not in text_of(page)] == []


def test_every_rule_and_casino_is_listed():
    for name in [rule.name for rule in fields(Rules)] + list(casinos()):
        assert f"| `{name}`" in text_of("rules.md")


def test_the_settings_page_is_made_from_the_learners_fields():
    page = text_of("settings.md")
    assert settings_page.filled(page) == page
    assert MARKED.findall(page) == ["shared", *ALGORITHMS]


@pytest.mark.parametrize("game", ["play", "table"])
def test_every_option_of_the_games_is_listed(game):
    for parameter in typer.main.get_command(app).commands[game].params:
        for flag in (flag for flag in parameter.opts if flag.startswith("-")):
            # A short flag may run on into its value, as in -b50.
            whole = rf"{flag}(?![\w-])" if flag.startswith("--") else rf"{flag}(?![a-zA-Z-])"
            assert re.search(f"`{whole}", text_of("games.md")), flag


def test_editors_see_every_public_name_and_env_argument():
    for package in (bj_gym, bj_agents):
        assert set(package.__all__) <= set(dir(package))
    for env, more in ((BlackjackEnv, ()), (BettingEnv, BETTING_ARGUMENTS)):
        parameters = inspect.signature(env).parameters
        shown = {name: each.default for name, each in parameters.items() if name != "unknown"}
        assert set(shown) == {*PLAY_ARGUMENTS, *more}
        assert read_config(shown) == read_config({}, betting=bool(more))
        assert all(f"{name}:" in BlackjackEnv.__doc__ + env.__doc__ for name in shown)


def test_a_ramp_in_money_is_shown_in_quotes_that_keep_it_from_the_shell(cli):
    texts = [cli("chart", "--help"), cli("chart", "--count=ko", "--ramp=x", status=2)]
    for text in (*texts, text_of("policies.md")):
        assert re.findall(r"(.)\d:\$\d", text) == ["'"]
