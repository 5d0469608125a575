"""An SB3 model is graded correctly or rejected with advice, and is never modified."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TimeLimit, TransformAction, TransformReward
from sb3_contrib import ARS, MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecMonitor,
    VecNormalize,
)

import bj_agents
from bj_gym import grade, load_policy, score, simulate
from bj_gym.observation.encoding import row_of_batch
from places import START_METHOD
from playing import BETTING, PLAY

QUICK = {"max_hands": 1}


def make(env_id=PLAY, **arguments):
    return gym.make(f"bj_gym:{env_id}", **{"rules": QUICK} | arguments)


def ppo(env, steps=0, **options):
    kind = "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy"
    model = PPO(kind, env, n_steps=16, batch_size=16, n_epochs=1, seed=0, **options)
    return model.learn(steps) if steps else model


class Swaps(gym.Wrapper):
    def __init__(self, env, first=0, second=1):
        super().__init__(env)
        self.swapped = {first: second, second: first}

    def step(self, action):
        return self.env.step(self.swapped.get(int(action), action))


class HidesCount(gym.Wrapper):
    def step(self, action):
        obs, *rest = self.env.step(action)
        return np.where(np.arange(51) == 50, 0, obs), *rest


class Halves(VecEnvWrapper):
    def reset(self):
        return self.venv.reset() / 2

    def step_wait(self):
        obs, *rest = self.venv.step_wait()
        return obs / 2, *rest


class StartsAtSixteen(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"hand": "T 6"})


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (Swaps, "Swaps.*actions"),
        (lambda env: Swaps(env, 0, 4), "Swaps.*actions"),
        (HidesCount, "HidesCount.*observations"),
        (lambda env: Halves(DummyVecEnv([lambda: env])), "Halves.*observations"),
        (lambda env: Halves(bj_agents.make_vec_env(4)), "Halves.*observations"),
        (lambda env: ActionMasker(env, lambda _: np.arange(6) < 2), "ActionMasker.*masks"),
    ],
)
def test_a_wrapper_that_changes_the_game_is_named(wrap, message):
    with pytest.raises(ValueError, match=f"{message}.*wrap it in a function"):
        grade(MaskablePPO("MlpPolicy", wrap(make())))


@pytest.mark.slow
@pytest.mark.filterwarnings("error:the env of")
@pytest.mark.parametrize(
    "wrap",
    [
        lambda env, _: TransformReward(env, np.sign),
        lambda env, folder: Monitor(env, str(folder / "log")),
        lambda env, folder: VecMonitor(DummyVecEnv([lambda: env]), str(folder / "log")),
        lambda env, _: VecNormalize(DummyVecEnv([lambda: env]), norm_obs=False),
        lambda env, _: ActionMasker(env, lambda inner: inner.unwrapped.action_masks()),
        lambda env, _: FlattenObservation(TimeLimit(StartsAtSixteen(env), 1)),
    ],
)
def test_a_wrapper_that_leaves_the_game_alone_passes_and_is_not_disturbed(wrap, tmp_path):
    model = ppo(wrap(bare := make(), tmp_path), 32)
    before = bare.unwrapped.views().tobytes(), [p.read_text("utf-8") for p in tmp_path.iterdir()]
    assert grade(model).ev == grade(model.policy, QUICK).ev
    assert before == (
        bare.unwrapped.views().tobytes(),
        [p.read_text("utf-8") for p in tmp_path.iterdir()],
    )


@pytest.mark.slow
@pytest.mark.parametrize("form", ["dict", "discrete"])
def test_a_flattened_model_is_given_flattened_observations(form, tmp_path):
    env = make(observation=form)
    model = ppo(FlattenObservation(env), 32)
    model.save(tmp_path / "m.zip")
    many = gym.make_vec(PLAY, 200, rules=QUICK, observation=form).reset(seed=0)[0]
    flat = [gym.spaces.flatten(env.observation_space, row_of_batch(many, i)) for i in range(200)]
    raw_actions = model.predict(np.array(flat), deterministic=True)[0]
    legal = env.unwrapped.encoding.masks_in(many)[np.arange(200), raw_actions]
    assert (load_policy(model).predict(many)[0] == raw_actions * legal).all()
    assert grade(tmp_path / "m.zip", QUICK, env_kwargs={"observation": form}) == grade(model)


def test_an_env_in_other_processes_is_refused_behind_a_wrapper_and_once_closed():
    model = ppo(SubprocVecEnv([lambda: Swaps(make())], START_METHOD))
    with pytest.raises(ValueError, match=r"cannot be copied.*Swaps"):
        load_policy(model)
    model.env.close()
    with pytest.raises(ValueError, match=r"is closed.*wrap it in a function"):
        grade(model)


@pytest.mark.parametrize("actions", [2, 3])
def test_a_saved_model_with_other_actions_is_refused(tmp_path, actions):
    env = TransformAction(make(), lambda action: actions - 1 - action, gym.spaces.Discrete(actions))
    ppo(env).save(tmp_path / "m.zip")
    with pytest.raises(ValueError, match=rf"action space Discrete\({actions}\).*a function"):
        grade(tmp_path / "m.zip")


@pytest.mark.parametrize("key", ["true_count", "running_count", "depletion", None])
def test_a_saved_dict_model_is_refused_if_any_part_was_scaled(tmp_path, key):
    env = DummyVecEnv([lambda: make(observation="dict")])
    model = ppo(VecNormalize(env, norm_obs=bool(key), norm_obs_keys=[key] if key else None), 48)
    model.save(tmp_path / "m.zip")
    arguments = {"rules": QUICK, "observation": "dict"}
    if key is None:
        assert grade(tmp_path / "m.zip", env_kwargs=arguments) == grade(model)
        return
    for saved in (tmp_path / "m.zip", PPO.load(tmp_path / "m.zip")):
        with pytest.raises(ValueError, match="VecNormalize"):
            grade(saved, env_kwargs=arguments)


@pytest.mark.parametrize("layer", [torch.nn.BatchNorm1d(51), torch.nn.Dropout()])
def test_grading_leaves_a_model_as_it_was(layer):
    class Extractor(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, 51)
            self.layer = layer

        def forward(self, obs):
            return self.layer(obs)

    model = ppo(make(), 32, policy_kwargs={"features_extractor_class": Extractor})
    model.policy.set_training_mode(True)
    before = copy.deepcopy(model.policy.state_dict())
    assert grade(model, deterministic=False) == grade(model, deterministic=False)
    assert all(torch.equal(v, before[k]) for k, v in model.policy.state_dict().items())
    assert model.policy.training


def test_a_model_is_not_scored_on_features_that_it_never_saw(tmp_path):
    composed = ppo(make(BETTING, count=None, composition=True))
    composed.save(tmp_path / "m.zip")
    older = ppo(make(BETTING, count=None, composition=True))
    del older.observation_space.bj_gym_env
    older.save(tmp_path / "old.zip")
    for task, model, message in (
        ("memory", composed, "composition=True"),
        ("memory", tmp_path / "m.zip", "composition=True"),
        ("memory", tmp_path / "old.zip", "other bounds"),
        ("play", ppo(make(count="zen")), "count='zen'"),
    ):
        with pytest.raises(ValueError, match=message):
            score(task, model)
    with pytest.raises(ValueError, match="trained to read composition"):
        simulate(composed, env_kwargs={"composition": False, "show_cards": True})


def test_a_result_says_how_long_a_memory_lasted(tmp_path):
    options = {"lstm_hidden_size": 4}
    model = RecurrentPPO("MlpLstmPolicy", make(episode="shoe"), policy_kwargs=options)
    model.save(tmp_path / "m.zip")
    assert "episode=shoe" in simulate(model, rounds=50).conditions
    assert "episode=shoe" in simulate(tmp_path / "m.zip", rounds=50).conditions
    assert "episode=round" in simulate(model, rounds=50, env_kwargs={"episode": "round"}).conditions


def test_a_saved_ars_model_grades_as_the_live_one(tmp_path):
    model = ARS("LinearPolicy", make(), zero_policy=False, seed=0)
    model.save(tmp_path / "m.zip")
    assert grade(tmp_path / "m.zip", QUICK) == grade(model)
