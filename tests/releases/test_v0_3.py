"""What version 0.3 stored still opens, and gives the same figures."""

import json
import shutil
from dataclasses import asdict

import pytest

import bj_agents
import bj_gym
from bj_agents.runs.algorithms import make_settings
from bj_agents.sweeps.plan import Sweep
from bj_gym._inputs.settings import read_settings
from bj_gym.game.rule_loading import rules_name
from recorded.v0_3 import RUNS, STORED, results

RECORD = json.loads((STORED / "results.json").read_text("utf-8"))
ENV_STEPS = {"ppo-bets": 20_000 + 69_600, "tabular-bets": 1_054_545}
"""These budgets were in plays and rounds, at 1.32 plays a round. The others were 20,000 steps."""


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_plays_as_it_did(name):
    assert results(name) == pytest.approx(RECORD["runs"][name], abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, (_, _, stopped) in RUNS.items() if stopped])
def test_an_unfinished_run_goes_on_under_its_stored_settings(name, tmp_path):
    algorithm, given, _ = RUNS[name]
    run = shutil.copytree(STORED / name, tmp_path / name)
    before, counts = bj_agents.load(run).training, []
    bj_agents.train(algorithm, run, resume=True, progress=lambda s: counts.append(s.steps), **given)
    after = bj_agents.load(run).training
    assert (after["finished"], after["settings"]) == (True, before["settings"])
    assert counts[0] == pytest.approx(before["env_steps"], rel=0.02)
    assert after["env_steps"] == pytest.approx(ENV_STEPS.get(name, 20_000), rel=0.01)
    stored = json.loads((STORED / name / "run.json").read_text("utf-8"))["settings"]
    written = json.loads((run / "run.json").read_text("utf-8"))["settings"]
    # A rule that was added since is written too, at its default.
    assert written.pop("rules") == asdict(bj_gym.Rules()) | stored.pop("rules")
    assert all(written[key] == stored[key] for key in stored.keys() & written.keys())


def test_a_stored_run_on_changed_rules_is_named_after_its_casino():
    rules = bj_agents.load(STORED / "dqn").env_kwargs["rules"]
    assert rules_name(rules) == "stardust, hit_soft_17=true"


@pytest.mark.parametrize("path", sorted(STORED.glob("configs/[acs]*")), ids=lambda path: path.stem)
def test_a_stored_config_gives_settings_that_can_be_trained(path):
    given = read_settings(path)
    if "algorithms" in given:
        assert {job.algorithm for job in Sweep.read(path).jobs.values()} == {*given["algorithms"]}
    else:
        assert make_settings(given["algorithm"], given).steps == given.get("steps", 72e6)


@pytest.mark.slow
def test_a_config_whose_bet_steps_came_on_top_of_its_steps_trains(cli, tmp_path):
    config = tmp_path / "old.toml"
    config.write_text(
        'algorithm = "ppo"\nbets = [1, 8]\nsteps = 2000\nbet_steps = 3000\ngrades = 1', "utf-8"
    )
    found = json.loads(cli("train", "--config", config, "--out", tmp_path / "run", "--json"))
    assert (found["settings"]["steps"], found["settings"]["bet_steps"]) == (5000, 3000)


def test_a_stored_model_is_graded_as_it_was():
    assert bj_gym.grade(STORED / "stock.zip").ev == pytest.approx(RECORD["stock.zip"], abs=1e-9)
