"""Functions and models that were made for Gymnasium's `Blackjack-v1`."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TransformAction
from stable_baselines3 import PPO

from bj_gym import grade, per_state, policy_values

TEXTBOOK, BELOW_17 = "TextbookBlackjack-v0", pytest.approx(-0.075852, abs=1e-6)

HITS = (np.arange(32) < 17)[:, None, None] & np.ones((32, 11, 2), bool)


def test_per_state_takes_actions_and_probabilities():
    assert grade(per_state(lambda state: state[0] < 17)).ev == BELOW_17
    assert grade(per_state(lambda state: (0.0, 1.0) if state[0] < 17 else (1, 0))).ev == BELOW_17
    coin = policy_values(per_state(lambda state: [0.5, 0.5]), deterministic=False)
    assert coin.v[13, 2, 1] == pytest.approx(-0.25283, abs=1e-5)
    rng = np.random.default_rng(0)
    for function, message in (
        (lambda state: rng.integers(2), "in two ways"),
        (lambda state: (-0.3, 1.0), "add up to 1"),
        (lambda state: None, "returned None"),
    ):
        with pytest.raises(ValueError, match=message):
            grade(per_state(function))


@pytest.mark.parametrize("env_id", [TEXTBOOK, "Blackjack-v1"])
def test_a_model_of_the_flattened_env_is_graded_live_and_saved(env_id, tmp_path):
    def model(env):
        ppo = PPO("MlpPolicy", FlattenObservation(env), policy_kwargs={"net_arch": []})
        with torch.no_grad():
            ppo.policy.action_net.weight.zero_()[1, :32] = torch.tensor(50.0 * HITS[:, 0, 0] - 25)
        return ppo

    model(gym.make(env_id)).save(tmp_path / "m.zip")
    assert grade(model(gym.make(env_id))).ev == grade(tmp_path / "m.zip").ev == BELOW_17
    assert grade(tmp_path / "m.zip", deterministic=False).ev == BELOW_17
    assert not grade(model(gym.make(env_id, sab=False))).rules.player_natural_beats_21
    with pytest.raises(ValueError, match=r"TransformAction.*changes its actions"):
        grade(model(TransformAction(gym.make(env_id), lambda action: 1 - action, None)))
