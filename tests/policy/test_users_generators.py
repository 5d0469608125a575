"""bj-gym never seeds or draws from the user's global random generators."""

import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO

import bj_agents
import bj_gym
from playing import PLAY
from recorded.v0_2 import NET, SMALL, STORED

CALLS = {
    "load ppo": lambda _: bj_agents.load(STORED.parent / "v0_1b" / "ppo"),
    "load recurrent": lambda _: bj_agents.load(STORED / "recurrent"),
    "grade dqn": lambda _: bj_gym.grade(STORED / "dqn", SMALL),
    "grade a zip": lambda _: bj_gym.grade(STORED / "stock-ppo.zip", SMALL, deterministic=False),
    "score": lambda _: bj_gym.score("goal", "basic"),
    "simulate": lambda _: bj_gym.simulate(STORED / "ppo", rounds=100, deterministic=False),
    "train": lambda folder: bj_agents.train("dqn", folder, rules=SMALL, **NET | {"steps": 500}),
}


def states():
    return pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()))  # noqa: NPY002


@pytest.mark.parametrize("name", CALLS)
def test_the_users_generators_are_left_as_they_were(name, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.manual_seed_all", lambda _: pytest.fail("CUDA was seeded"))
    before = states()
    CALLS[name](tmp_path)
    assert states() == before


def test_a_recurrent_models_samples_depend_on_the_seed_alone():
    small = {"lstm_hidden_size": 4, "net_arch": []}
    model = RecurrentPPO("MlpLstmPolicy", gym.make(PLAY), policy_kwargs=small, seed=0)
    before = states()
    first, again = (bj_gym.simulate(model, rounds=500, deterministic=False) for _ in range(2))
    assert states() == before
    assert first == again != bj_gym.simulate(model, rounds=500)
