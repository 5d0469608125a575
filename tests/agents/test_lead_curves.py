"""A run's learning curve is its lead over basic strategy."""

import json
import math

import pytest

import bj_agents
import bj_gym
from bj_agents.runs.training import _Trainer
from bj_gym.cli.train import status_line
from bj_gym.evaluation.learning_curve import LeadTracker
from places import ROOT

SMALL = {"decks": 2, "max_hands": 2}


def agrees(point, lead):
    return abs(point["lead"] - lead.ev) < 3 * math.hypot(point["stderr"], lead.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 2])
def test_the_curve_has_twelve_points_and_ends_at_the_lead_of_evaluate(others, tmp_path):
    seen = []
    agent = bj_agents.train(
        "tabular", tmp_path, rules=SMALL, steps=3e5, other_players=others, progress=seen.append
    )
    training = bj_agents.load(tmp_path).training
    curve = training["lead_curve"]
    assert (len(curve), len(training["curve"])) == (12, 3)
    assert curve[0]["lead"] < curve[-1]["lead"] and curve[-1]["steps"] == training["env_steps"]
    assert agrees(curve[-1], bj_gym.compare([agent], rounds=10**5).entries[0].over_basic)
    _, _, regret = seen[-1]
    assert (regret, seen[-1].lead) == (training["curve"][-1]["regret"], curve[-1]["lead"])
    assert f"lead over basic strategy {curve[-1]['lead']:+.3%}" in status_line(seen[-1])[1]
    assert b"grade/lead" in b"".join(p.read_bytes() for p in tmp_path.glob("tensorboard/events*"))


@pytest.mark.parametrize("policy", ["mimic", "never-bust", "composition", "random"])
def test_the_tracked_lead_agrees_with_the_exact_one(policy):
    casinos = [SMALL | {"penetration": 0, "surrender": kind} for kind in ("none", "early")]
    tracker = LeadTracker()
    for name in ("basic", policy):  # The second point uses what the first has left behind.
        lead = tracker.lead([bj_gym.load_policy(name, {"rules": rules}) for rules in casinos])
        exact = bj_gym.grade(name, casinos).ev - bj_gym.grade("basic", casinos).ev
        assert abs(lead.ev - exact) <= 3.5 * lead.stderr


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "tabular"])
def test_no_measurement_changes_what_is_learned(algorithm, tmp_path, monkeypatch):
    def trained(name, grades):
        agent = bj_agents.train(algorithm, tmp_path / name, rules=SMALL, steps=2e4, grades=grades)
        return bj_gym.grade(agent, deterministic=False).ev

    measured = trained("measured", 3)
    for name in ("_grade", "_measure_lead"):
        monkeypatch.setattr(_Trainer, name, lambda _: None)
    assert trained("unmeasured", 1) == measured


def test_train_ends_with_the_lead_or_for_a_bettor_with_a_labelled_regret(cli, tmp_path):
    flags = "tabular", "--steps", 1000, "--set", "grades=1", "--set", "max_hands=1"
    printed = cli("train", *flags, "--out", tmp_path / "flat")
    last = json.loads((tmp_path / "flat" / "run.json").read_text("utf-8"))["lead_curve"][-1]
    assert f"a lead over basic strategy of {last['lead']:+.3%} +/- " in printed
    assert "first-round regret" in cli("train", *flags, "--bets", "1,4", "--out", tmp_path / "bets")
    assert bj_agents.load(tmp_path / "bets").training["lead_curve"] == []


@pytest.mark.slow
def test_a_curve_has_lines_for_the_references_of_its_own_table_alone(tabular_run):
    def names(**table):
        (axes,) = bj_gym.plot_learning_curves(bj_gym.evaluate(tabular_run, **table)).axes
        assert axes.get_yscale() == "linear" and len(axes.lines[0].get_xdata()) == 12
        return {text.get_text().strip() for text in axes.texts}

    assert names() == {"basic strategy", "perfect play"}
    assert names(rules="play") == {"basic strategy"}


@pytest.mark.slow
def test_a_run_of_an_earlier_release_plots_its_regret(tmp_path):
    result = bj_gym.compare([ROOT / "tests/data/v0_2/pretrained-dqn"], rounds=100)
    assert result.entries[0].training["lead_curve"] == []
    assert "first-round regret" in bj_gym.plot_learning_curves(result).axes[0].get_ylabel()
    assert "Learning curves" in bj_gym.write_report(result, tmp_path / "r.html").read_text("utf-8")
