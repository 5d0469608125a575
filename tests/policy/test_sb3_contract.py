"""An SB3 model's figure is that of real rounds, played by its own `predict` in the stated env."""

import re
import textwrap

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, NormalizeObservation
from sb3_contrib import QRDQN, MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecFrameStack,
    VecNormalize,
)

import bj_agents
from bj_gym import grade, simulate
from places import ROOT, START_METHOD
from playing import PLAY

pytestmark = pytest.mark.slow
RULES = {"max_hands": 1, "decks": 1, "penetration": 0}
TABLES = 4096


def make(**arguments):
    return gym.make(f"bj_gym:{PLAY}", rules=RULES, **arguments)


def many():
    return bj_agents.make_vec_env(TABLES, seed=1, infos=True, rules=RULES)


def trained(kind, env, **options):
    options |= {"learning_starts": 8} if kind in (DQN, QRDQN) else {"n_steps": 64}
    return kind("MlpPolicy", env, seed=0, **options).learn(256)


def assert_agrees_with_real_rounds(ev, model, envs, transform=lambda obs: obs, stderr=0):
    """Each table plays 30 rounds, so that short rounds are not favoured."""
    obs, rounds, totals = envs.reset(), np.zeros(TABLES), np.zeros(TABLES)
    while rounds.min() < 30:
        masks = {"action_masks": envs.action_masks()} if isinstance(model, MaskablePPO) else {}
        obs, rewards, dones, _ = envs.step(
            model.predict(transform(obs), deterministic=True, **masks)[0]
        )
        totals += rewards * (rounds < 30)
        rounds += dones
    margin = 4 * np.hypot(stderr, totals.std() / 30 / TABLES**0.5)
    assert ev == pytest.approx(totals.mean() / 30, abs=margin)


def refusal(model):
    with pytest.raises(ValueError) as error:
        grade(model)
    return str(error.value)


def advised(message, model):
    return eval(re.search("`(lambda .*?)`", message)[1], {"model": model})


@pytest.mark.parametrize(
    ("kind", "options"),
    [(QRDQN, {}), (DQN, {"policy_kwargs": {"optimizer_class": torch.optim.AdamW}}), (PPO, {})],
)
def test_a_normalised_model_with_a_bare_env_is_graded_as_it_plays_there(kind, options, tmp_path):
    trained(kind, VecNormalize(DummyVecEnv([make])), **options).save(tmp_path / "m")
    assert "VecNormalize" in refusal(tmp_path / "m.zip")  # Its last observations show it.
    model = kind.load(tmp_path / "m", env=make())
    result = grade(model)
    assert result.env_reason == "the env that the model holds"
    assert_agrees_with_real_rounds(result.ev, model, many())


def test_a_saved_model_plays_on_the_plain_envs_masks_and_the_result_says_so(tmp_path):
    env = ActionMasker(make(), lambda env: env.unwrapped.action_masks() * (np.arange(6) < 5))
    model = trained(MaskablePPO, env)
    assert re.search("ActionMasker.*masks", refusal(model))
    model.save(tmp_path / "m")
    result = grade(tmp_path / "m.zip")
    assert "plain observations and masks" in result.env_reason
    assert_agrees_with_real_rounds(result.ev, model, many())


@pytest.mark.parametrize("in_subprocess", [False, True])
def test_the_remedy_for_normalize_observation_gives_the_right_figure(in_subprocess):
    makers = [lambda: NormalizeObservation(make())]
    model = trained(
        PPO, SubprocVecEnv(makers, START_METHOD) if in_subprocess else DummyVecEnv(makers)
    )
    message = refusal(model)
    assert "NormalizeObservation" in message
    frozen = NormalizeObservation(make())
    frozen.obs_rms, frozen.update_running_mean = model.env.get_attr("obs_rms")[0], False
    ev = grade(advised(message, model), RULES).ev
    assert_agrees_with_real_rounds(ev, model, many(), frozen.observation)
    for transform, is_right in ((frozen.observation, True), (np.asarray, False)):
        by_hand = grade(
            lambda obs, f=transform: model.predict(f(obs), deterministic=True)[0], RULES
        )
        assert (by_hand.ev == pytest.approx(ev, abs=1e-6)) == is_right
    model.env.close()


def test_the_remedy_for_a_frame_stack_gives_the_right_figure():
    model = trained(PPO, VecFrameStack(DummyVecEnv([make]), 2))
    assert re.search("VecFrameStack.*observations.*keeps its state", refusal(model))
    page = (ROOT / "docs" / "policies.md").read_text("utf-8")
    names = {"model": model, "np": np}
    exec(textwrap.dedent(re.search(r"class Stacked:.*?(?=\n\n\n|```)", page, re.DOTALL)[0]), names)
    result = simulate(names["Stacked"](), RULES, 200_000)
    assert_agrees_with_real_rounds(result.ev, model, VecFrameStack(many(), 2), stderr=result.stderr)


def test_in_subprocesses_flattening_is_graded_and_a_masker_is_told_of_two_routes():
    def masked():
        return ActionMasker(make(), lambda env: env.unwrapped.action_masks())

    flat = SubprocVecEnv([lambda: FlattenObservation(make(observation="discrete"))], START_METHOD)
    callback = bj_agents.RegretCallback()
    model = PPO("MlpPolicy", flat, n_steps=64, seed=0).learn(64, callback)
    model.set_env(FlattenObservation(make(observation="discrete")))
    assert callback.history[-1][1] == grade(model).regret
    flat.close()

    model = MaskablePPO("MlpPolicy", env := SubprocVecEnv([masked], START_METHOD), seed=0)
    assert "Use a DummyVecEnv, which can be tested, or leave out ActionMasker" in refusal(model)
    env.close()
    for route in (DummyVecEnv([masked]), SubprocVecEnv([make], START_METHOD)):
        model.set_env(route)
        assert_agrees_with_real_rounds(grade(model).ev, model, many())
        route.close()
