"""The docs' examples run, and their tables list what the code has."""

import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import typer

from bj_agents.registry import ALGORITHMS
from bj_gym import Rules
from bj_gym.cli import app
from bj_gym.rules import casinos

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / "docs" / name).read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    """Blocks marked `python` or `bash` are run; those marked `sh` are too slow for that."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for language, code in re.findall(r"```(python|bash)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            subprocess.run(["bash", "-ec", code], check=True)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists()


def test_every_rule_casino_and_setting_is_listed():
    for name in [rule.name for rule in fields(Rules)] + list(casinos()):
        assert f"| `{name}`" in text_of("rules.md")
    for name in {each.name for kind in ALGORITHMS.values() for each in fields(kind.settings)}:
        assert f"| `{name}`" in text_of("training.md")


@pytest.mark.parametrize("game", ["play", "table"])
def test_every_option_of_the_games_is_listed_and_tested(game):
    tests = (ROOT / "tests" / f"test_{'solo' if game == 'play' else game}_game.py").read_text()
    for parameter in typer.main.get_command(app).commands[game].params:
        for flag in (flag for flag in parameter.opts if flag.startswith("-")):
            # A short flag may run on into its value, as in -b50.
            whole = rf"{flag}(?![\w-])" if flag.startswith("--") else rf"{flag}(?![a-zA-Z-])"
            assert re.search(f"`{whole}", text_of("games.md")), flag
            assert re.search(f'[" ]{whole}', tests), flag
