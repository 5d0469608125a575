"""A saved model records the env that it was trained in, and loading it runs none of its code."""

import base64
import json
import pickle
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from bj_gym import grade, load_policy, load_rules, per_state, score
from playing import PLAY

QUICK = {"max_hands": 1, "decks": 2}


def saved(kind, env, path, **options):
    options |= {"n_steps": 16} if kind is not DQN else {}
    name = "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy"
    model = kind(name, env, seed=0, **options).learn(32)
    model.save(path / "m.zip")
    return model, path / "m.zip"


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("part", ["policy_class", "observation_space", "_last_obs", "lr_schedule"])
def test_opening_a_zip_runs_no_code(tmp_path, part):
    model, path = saved(PPO, gym.make(PLAY, rules=QUICK), tmp_path)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new.zip", "w") as new:
        data = json.loads(old.read("data"))
        data[part][":serialized:"] = base64.b64encode(
            pickle.dumps(Touches(tmp_path / "ran"))
        ).decode()
        new.writestr("data", json.dumps(data))
        new.writestr("policy.pth", old.read("policy.pth"))
    if part == "lr_schedule":  # which playing does not need
        assert grade(tmp_path / "new.zip") == grade(model)
    else:
        with pytest.raises(ValueError, match=r"needs code of its own.*load it with its own"):
            load_policy(tmp_path / "new.zip")
    assert not (tmp_path / "ran").exists()


def test_a_zip_may_have_any_stock_part_and_none_of_its_own(tmp_path):
    class Mine(torch.nn.ReLU):
        pass

    stock = {"activation_fn": torch.nn.GELU, "net_arch": {"pi": [5], "vf": [3]}}
    model, path = saved(A2C, gym.make(PLAY, rules=QUICK), tmp_path, policy_kwargs=stock)
    assert grade(path) == grade(model)
    saved(PPO, gym.make(PLAY), tmp_path, policy_kwargs={"activation_fn": Mine})
    with pytest.raises(ValueError, match="needs code of its own"):
        load_policy(path)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "form"), [("ko", "vector"), ("zen", "dict")])
def test_a_saved_model_is_judged_in_the_env_that_it_learned_in(tmp_path, count, form):
    arguments = {"rules": QUICK, "count": count, "observation": form}
    model, path = saved(PPO, make_vec_env(PLAY, 2, env_kwargs=arguments), tmp_path)
    for policy in (path, PPO.load(path), model.policy):
        result = grade(policy)
        assert (result, result.rules, result.env_kwargs["count"]) == (
            grade(model),
            load_rules(QUICK),
            count,
        )
    with pytest.raises(ValueError, match=f"trained with count='{count}'"):
        score("play", path)


def test_a_model_that_is_given_an_env_with_another_count_is_refused(tmp_path):
    _, path = saved(PPO, gym.make(PLAY, count="ko"), tmp_path)
    model = PPO.load(path, env=gym.make(PLAY, count="ko"))
    model.env = make_vec_env(PLAY, 1)
    with pytest.raises(ValueError, match="created with count='ko', but holds an env with 'hi-lo'"):
        load_policy(model)


@pytest.mark.parametrize("kind", [PPO, A2C])
def test_a_model_that_learned_under_vec_normalize_is_refused_without_it(tmp_path, kind):
    _, path = saved(kind, VecNormalize(make_vec_env(PLAY, 1)), tmp_path)
    for policy in (path, kind.load(path, env=gym.make(PLAY), force_reset=False)):
        with pytest.raises(ValueError, match="VecNormalize"):
            load_policy(policy)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PPO, DQN])
def test_a_model_keeps_its_note_on_the_reward_in_another_env(tmp_path, kind):
    _, path = saved(kind, gym.make("bj_gym/play-v0"), tmp_path)
    model = kind.load(path, env=gym.make("bj_gym/play-payout-v0"))
    assert score("play-payout", model).notes[1:] == [
        "it has had an env with the expected reward, not with payouts"
    ]


@pytest.mark.parametrize("kind", [DQN, PPO])
def test_a_model_that_is_loaded_and_saved_again_grades_the_same(tmp_path, kind):
    model, path = saved(kind, env := gym.make(PLAY, rules=QUICK), tmp_path)
    kind.load(path, env=env).save(tmp_path / "again.zip")
    assert grade(tmp_path / "again.zip") == grade(model)


@pytest.mark.parametrize("env_id", ["TextbookBlackjack-v0", "Blackjack-v1"])
def test_a_model_of_the_textbooks_three_numbers_is_graded(tmp_path, env_id):
    env = TransformObservation(gym.make(env_id), np.array, gym.spaces.MultiDiscrete([32, 11, 2]))
    model, path = saved(PPO, env, tmp_path)
    as_function = per_state(
        lambda state: int(model.predict(np.array(state), deterministic=True)[0])
    )
    assert grade(model).ev == grade(path).ev == grade(as_function).ev
