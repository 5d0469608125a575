"""The labels and metadata that results carry."""

import json
import re

import gymnasium as gym
import pytest

import bj_gym
from bj_gym import basic_strategy, compare, grade
from bj_gym.formats.q_tables import STATES
from places import ROOT
from playing import PLAY


def test_saved_results_name_the_version_and_the_env(cli):
    for command in (["grade", "mimic"], ["simulate", "--rounds", 99]):
        result = json.loads(cli(*command, "--env", "count=zen", "--json"))
        assert (result["version"], result["env_id"]) == (bj_gym.__version__, PLAY)
        assert (
            gym.make(result["env_id"], **result["env_kwargs"]).unwrapped.env_kwargs["count"]
            == "zen"
        )
    for name in ("CITATION.cff", "pyproject.toml"):
        assert re.search(f"version\\W+{bj_gym.__version__}", (ROOT / name).read_text("utf-8"))


def test_results_are_frames_and_charts_are_coloured(tmp_path):
    result = compare(["basic", "mimic"], rounds=1000)
    graded = result.entries[1].grade
    assert result.to_frame().loc["mimic", "regret"] == graded.regret
    assert graded.mistakes.to_frame().loc[0, "played"] == graded.mistakes[0].played.name.lower()
    assert result.entries[0].simulation.by_count.to_frame()["frequency"].sum() == pytest.approx(1)
    assert (len(graded.chart.to_frame()), basic_strategy().to_frame().loc["soft 18", "6"]) == (
        340,
        "Ds",
    )
    assert 'background:#87d787;color:#111;text-align:center">Ds<' in basic_strategy()._repr_html_()
    assert ">H*<" in graded.chart._repr_html_()


def test_results_on_the_textbook_game_speak_of_it_alone(cli):
    result = grade({state: int(state[0] < 17) for state in STATES})
    assert "count=" not in result.conditions + grade("mimic", "sutton-barto").conditions
    assert {cell.hand_type for cell in result.chart} == {"hard", "soft"}
    assert "pair" not in cli("chart", "--rules", "sutton-barto") + result.chart._repr_html_()
    assert "pair" in cli("chart")


def test_the_sites_style_sheet_pads_the_cells_of_a_chart():
    assert '<table class="chart">' in basic_strategy()._repr_html_()
    style = (ROOT / "docs" / "style.css").read_text("utf-8")
    assert re.search(r"table\.chart :is\(th, td\) \{[^}]*padding: 0\.\d+em 0\.\d+em", style)


def test_score_and_n0_are_explained_where_they_are_shown(cli, tmp_path):
    winning = "--rounds", 20_000, "--set", "blackjack_pays=3"
    cli("compare", "basic", "mimic", *winning, "--out", tmp_path / "report.html")
    for text in ((tmp_path / "report.html").read_text("utf-8"), cli("simulate", *winning)):
        assert "SCORE: 1,000,000 / N0" in text
        assert "N0: the number of rounds" in text
    assert "SCORE:" not in cli("simulate", "mimic", "--rounds", 20_000)


def test_the_two_agreements_have_two_labels(cli):
    assert "weighted" in cli("compare", "basic", "mimic", "--rounds", 100)
