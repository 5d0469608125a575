"""The benchmark's tasks, and that a score follows from the mean reward in a task's env."""

import json
import math
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO

import bj_agents
from bj_gym import Action, basic_strategy, grade, load_policy, per_hand, score, solve
from bj_gym._inputs.errors import InputError
from bj_gym.benchmark.fairness import check_fit, fairness_notes
from bj_gym.game.env_config import FEATURE_ARGUMENTS, read_config
from bj_gym.game.tasks import TASKS
from places import DATA
from playing import PLAY
from recorded.v0_1a import STORED


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TASKS)
def test_each_task_is_an_id_that_passes_the_checker_and_trains_a_stock_model(name):
    env = gym.make(f"bj_gym/{name}-v0")
    check_env(env.unwrapped, skip_render_check=True)
    assert (
        PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1).learn(16).num_timesteps == 16
    )
    many = gym.make_vec(f"bj_gym/{name}-v0", 3)
    assert many.single_observation_space == env.observation_space
    assert many.unwrapped.layout == env.unwrapped.layout


def test_each_task_has_the_measure_that_the_manual_gives_it():
    regrets = dict.fromkeys(["play", "play-payout", "casinos"], "regret")
    wanted = dict.fromkeys(TASKS, "share of the ceiling") | regrets | {"goal": "chance given up"}
    wanted["shoe"] = "lead over basic strategy"
    assert {name: task.measure for name, task in TASKS.items()} == wanted


@pytest.mark.parametrize("form", ["vector", "discrete", "dict"])
def test_the_layout_names_every_place_once(form):
    env = gym.make("bj_gym/memory-v0", observation=form)
    obs, layout = env.reset(seed=0)[0], env.unwrapped.layout
    if form == "dict":
        assert layout.keys() == obs.keys()
    else:
        assert [i for at in layout.values() for i in range(len(obs))[at]] == [*range(len(obs))]
        assert obs[layout["legal_bets"]].tolist() == [1] * 4


def test_a_shuffle_after_every_round_leaves_the_observed_rules_alone():
    envs = gym.make_vec(PLAY, 50, shuffle="round", observe_rules=True)
    envs.reset(seed=0)
    for _ in range(40):
        obs, *_, info = envs.step(np.zeros(50, int))
    assert info["depletion"].max() < 0.06
    assert (obs[:, envs.unwrapped.layout["rules"]][:, 1] == 0.75).all()


def mean_reward(task, policy, episodes, **changes):
    """The mean reward per round in the task's env, over each table's first episodes; its error."""
    envs = gym.make_vec(f"bj_gym/{task}-v0", 2048, **changes)
    player = load_policy(policy, TASKS[task].env_kwargs | changes)
    (obs, info), state, starts = envs.reset(seed=0), None, np.ones(2048, bool)
    won, rounds, ended, over = np.zeros(2048), np.zeros(2048), np.zeros(2048), ~starts
    while ended.min() < episodes:
        actions, state = player.predict(obs, state, starts)
        counts = (ended < episodes) & ~over
        is_bet = info["action_mask"][:, 0] == 0
        obs, rewards, ends, _, info = envs.step(actions)
        starts, over, ended = over, ends, ended + ends
        won += rewards * counts
        rounds += counts & (is_bet if "bets" in TASKS[task].env_kwargs else ends)
    mean = won.sum() / rounds.sum()
    return mean, np.std(won - mean * rounds) * math.sqrt(2048) / rounds.sum()


def stands_after_the_first_round(obs):
    return np.where(obs[:, 48] < 0.04, basic_strategy().predict(obs)[0], Action.STAND)


def spoils_later_split_hands(obs):
    """It splits all it can, and busts once more cards are gone than the exact grade shows it."""
    others = np.rint(obs[:, 48] * 312 - obs[:, 36] * 10) - 3
    good = np.where(obs[:, 33] > 0, Action.SPLIT, basic_strategy().predict(obs)[0])
    return np.where((others > 1) & (obs[:, 37] == 0), Action.HIT, good)


@pytest.mark.slow
@pytest.mark.parametrize(
    "policy", ["basic", STORED / "dqn", stands_after_the_first_round, spoils_later_split_hands]
)
def test_the_value_behind_a_regret_is_the_envs_mean_reward(policy):
    found = score("play", policy)
    mean, error = mean_reward("play", policy, 150)
    assert solve().ev - found.score == pytest.approx(found.grade.ev, abs=1e-12)
    assert found.grade.ev == pytest.approx(mean, abs=3.5 * math.hypot(error, found.stderr))
    assert (found.stderr > 0) == (policy is spoils_later_split_hands)


def bets_high_late(obs):
    """It looks at the hand alone, so it serves every task with bets."""
    plays = basic_strategy().predict(obs[:, :48])[0]
    return np.where(obs[:, 30] > 0, plays, np.where(obs[:, 48] > 0.5, 9, 6))


@pytest.mark.full
@pytest.mark.parametrize("policy", ["basic", bets_high_late, "pretrained-counter"])
@pytest.mark.parametrize("task", [name for name in TASKS if name.startswith(("count", "memory"))])
def test_the_value_behind_a_share_is_the_envs_mean_reward(task, policy):
    if (task, policy) == ("count", "pretrained-counter"):
        policy = "hi-lo"
    found = score(task, policy)
    mean, error = mean_reward(task, policy, 150 if task == "memory-short" else 25)
    print(task, found.policy, found.score, found.stderr, found.grade.ev, mean, error)
    assert found.score == pytest.approx(found.grade.ev / found.grade.ceiling)
    assert 1.96 * found.stderr <= 0.005
    assert found.grade.ev == pytest.approx(mean, abs=3.5 * math.hypot(error, found.grade.stderr))


@pytest.mark.slow
def test_a_score_has_its_grade_and_a_task_the_nearest_name(cli):
    reference = json.loads(cli("score", "bj_gym/play-payout-v0", "basic", "--json"))
    assert reference["score"] == reference["grade"]["regret"] == grade("basic").regret
    assert "a reference" in reference["notes"][0]
    assert "did you mean 'memory-long'" in cli("score", "memory-lng", "basic", status=2)


def notes(task, policy):
    return " | ".join(fairness_notes(load_policy(policy), TASKS[task]))


def test_the_notes_say_what_is_unfair_and_what_cannot_be_seen(tabular_run, counter_run, tmp_path):
    model = PPO("MlpPolicy", bj_agents.make_vec_env(2, **TASKS["play"].env_kwargs))
    unchecked = "only a run folder records its training"
    assert notes("play", model).startswith(unchecked)
    assert "an env with the expected reward, not with payouts" in notes("play-payout", model)
    model.num_timesteps = 10**8 + 1
    model.save(tmp_path / "model.zip")
    assert "more than the task's" in notes("play", model)
    assert "more than the task's" in notes("play", tmp_path / "model.zip")
    assert "with the expected reward" in notes("play-payout", tmp_path / "model.zip")
    assert unchecked in notes("play", DATA / "v0_2" / "stock-ppo.zip")
    assert unchecked in notes("play", lambda obs: obs[:, 31])
    assert "unseen cards" in notes("memory", per_hand(lambda hand: 0))
    assert "reads the engine" in score("play", tabular_run).notes[0]  # It sees less: that is fair.
    assert "other rules" in notes("count", counter_run)
    assert bj_agents.load(counter_run).training["env_steps"] == 14_000_000


def test_an_agent_that_saw_more_than_the_task_shows_is_refused(counter_run):
    with pytest.raises(InputError, match="trained with count"):
        score("memory", counter_run)


def test_ctrl_c_gives_no_score():
    def press(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score("count", "basic", progress=press)


@pytest.mark.parametrize("name", [name for name in FEATURE_ARGUMENTS if name != "count"])
def test_every_feature_that_the_task_hides_is_refused_by_name(name):
    player = load_policy(lambda obs: obs[:, 31], {name: True, "episode": "shoe"})
    player = replace(player, source=replace(player.source, fixed_observations=True))
    with pytest.raises(InputError, match=f"{name}=True, but this task has {name}=False"):
        check_fit(player, read_config(TASKS["play"].env_kwargs))
