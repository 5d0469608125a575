"""What the first release of version 0.1 stored still opens, and gives the same figures."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN

import bj_agents
from bj_gym import Rules
from playing import PLAY
from recorded.v0_1a import ENVS, RUNS, STORED, program_results, run_results, trajectory

RECORD = json.loads((STORED / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ENVS)
def test_an_env_has_the_same_spaces_cards_observations_and_rewards(name):
    spaces, rows = trajectory(*ENVS[name])
    # Older numpy writes this bound out in full.
    assert spaces.replace("1000000000000.0", "1e+12") == RECORD["spaces"][name]
    with np.load(STORED / "trajectories.npz") as stored:
        np.testing.assert_allclose(rows, stored[name], rtol=0, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_plays_as_it_did(name):
    assert run_results(name) == pytest.approx(RECORD["runs"][name], abs=1e-9)


@pytest.mark.slow
def test_a_stored_run_goes_on_under_its_own_settings_whatever_the_defaults_are_now(tmp_path, cli):
    run = shutil.copytree(STORED / "dqn", tmp_path / "out" / "stardust-dqn-0")
    record = json.loads((run / "run.json").read_text("utf-8"))
    record["finished"], record["settings"]["steps"] = False, 60_000
    (run / "run.json").write_text(json.dumps(record), "utf-8")
    (tmp_path / "sweep.toml").write_text(
        'algorithms = ["dqn"]\nrounds = 1e4\n[dqn]\nsteps = 6e4', "utf-8"
    )
    cli("sweep", tmp_path / "sweep.toml", "--out", run.parent)
    training = bj_agents.train("dqn", run, resume=True).training
    assert training["finished"]
    assert training["settings"]["average_fraction"] == 0
    assert training["settings"]["exploration_temperature"] == 0
    assert training["settings"]["rate_power"] == 3


@pytest.mark.slow
def test_programs_get_the_same_figures():
    assert program_results() == pytest.approx(RECORD["programs"], abs=1e-12)


def test_a_stored_spec_makes_its_env():
    spec = EnvSpec.from_json(RECORD["env_spec"])
    assert gym.make(spec).unwrapped.rules == gym.make_vec(spec, 2).rules == Rules(decks=2)


@pytest.mark.parametrize(
    ("algorithm", "file"),
    [
        (MaskablePPO, "ppo/model.zip"),
        (MaskablePPO, "composition/model.zip"),
        (DQN, "dqn/model.zip"),
    ],
)
def test_sb3_itself_opens_a_stored_model_which_plays_legally_without_masks(algorithm, file):
    model, agent = algorithm.load(STORED / file), bj_agents.load((STORED / file).parent)
    arguments = {name: value for name, value in agent.env_kwargs.items() if name != "bets"}
    obs, info = gym.make_vec(PLAY, 500, **arguments).reset(seed=0)
    actions = model.predict(obs, deterministic=algorithm is DQN)[0]
    assert info["action_mask"][np.arange(500), actions].all()
