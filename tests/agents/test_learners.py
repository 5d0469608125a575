"""The learners, and SB3's own algorithms on a plain `gym.make`."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

import bj_agents
from bj_agents.base.torch_tools import MeanWeights
from bj_agents.dqn import DQNLearner
from bj_agents.networks import LEGAL_PLAYS
from bj_agents.ppo import LeanPolicy
from bj_agents.runs.algorithms import make_settings
from bj_gym import grade, load_rules, simulate
from bj_gym.game.env_config import FEATURE_ARGUMENTS, read_config
from bj_gym.observation.encoding import encoding_of
from playing import PLAY

FRESH = load_rules("stardust", penetration=0)

SMALL = {"n_envs": 512, "batch_size": 1024, "grades": 1}


@pytest.mark.parametrize(
    ("algorithm", "steps", "options"),
    [
        (PPO, 20_480, {}),
        (MaskablePPO, 20_480, {}),
        (DQN, 30_000, {"learning_rate": 1e-3}),
    ],
)
@pytest.mark.slow
def test_unmodified_sb3_learns_on_a_plain_env(algorithm, steps, options):
    model = algorithm("MlpPolicy", gym.make(PLAY), seed=0, device="cpu", **options)
    callback = bj_agents.RegretCallback("stardust", every=steps // 2)
    model.learn(steps, callback)
    assert [point[0] for point in callback.history] == [steps // 2, steps]
    assert callback.history[-1][1] == grade(model).regret < 0.13  # Always standing loses 0.155.


@pytest.mark.slow
def test_sb3s_own_vec_env_helper_works_and_a_model_is_graded_as_it_samples():
    model = MaskablePPO("MlpPolicy", make_vec_env(PLAY, 2), seed=0, device="cpu")
    assert grade(model, deterministic=False).ev == pytest.approx(grade("random").ev, abs=0.01)
    with pytest.raises(ValueError, match="pass the env_kwargs that it was trained with"):
        grade(model, env_kwargs={"count": None})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "settings", "regret"),
    [
        ("ppo", {}, 0.005),
        pytest.param("ppo", {"mask": False}, 0.012, marks=pytest.mark.slow),
        ("dqn", {"target_update_interval": 10_000}, 0.01),
    ],
    ids=str,
)
def test_a_net_learns_and_its_grade_matches_its_play(tmp_path, algorithm, settings, regret):
    trained = bj_agents.train(algorithm, tmp_path / "run", steps=800_000, **SMALL, **settings)
    agent = bj_agents.load(tmp_path / "run")
    graded, played = grade(agent), simulate(agent, FRESH, 1_000_000)
    assert graded.ev == grade(trained).ev
    assert graded.regret < regret
    assert played.ev == pytest.approx(graded.ev, abs=4 * played.stderr)
    assert list((tmp_path / "run" / "tensorboard").rglob("events.*"))
    check_plays_legally(agent)


def check_plays_legally(agent):
    env = gym.make(agent.env_id, on_illegal="raise", **agent.env_kwargs)
    observation, _ = env.reset(seed=0)
    for step in range(500):
        action, state = agent.predict(observation, deterministic=bool(step % 2))
        observation, _, done, _, info = env.step(action)
        assert (state, info["illegal_action"]) == (None, False)
        if done:
            observation, _ = env.reset()


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "tabular"])
def test_a_seed_repeats(tmp_path, algorithm):
    settings = {"steps": 20_000} | ({"grades": 1} if algorithm == "tabular" else SMALL)
    results = [
        simulate(
            bj_agents.train(algorithm, tmp_path / str(index), seed=seed, **settings),
            rounds=20_000,
            deterministic=False,
        )
        for index, seed in enumerate((1, 1, 2))
    ]
    assert results[0] == results[1] != results[2]


def test_the_lean_policy_computes_what_the_stock_one_does():
    env = bj_agents.make_vec_env(256, seed=0)
    policy = LeanPolicy(env.observation_space, env.action_space, lambda _: 0, ortho_init=False)
    observations, masks = torch.tensor(env.reset()), env.action_masks()
    actions, _, log_probs = policy(observations, action_masks=masks)
    stock = MaskableActorCriticPolicy.evaluate_actions(policy, observations, actions, masks)
    for lean_out, stock_out in zip(
        policy.evaluate_actions(observations, actions, masks), stock, strict=True
    ):
        assert torch.allclose(lean_out, stock_out, atol=1e-5)
    assert torch.allclose(log_probs, stock[1], atol=1e-5)
    assert masks[np.arange(256), actions].all()


def test_the_nets_find_the_legal_plays_with_every_optional_feature_shown():
    shown = {name: True for name in FEATURE_ARGUMENTS if name != "count"}
    for arguments in ({"count": None}, shown | {"bets": (1, 2), "bankroll": 9}):
        assert encoding_of(read_config(arguments)).columns("legal_plays") == LEGAL_PLAYS


def test_mean_weights_are_the_latest_and_then_the_mean_from_their_start():
    net = torch.nn.Linear(1, 1, bias=False)
    mean, swapped_in = MeanWeights(net, start=20, steps=0), []
    for steps, weight in [(10, 100), (20, 50), (30, 1), (40, 3), (60, 6)]:
        net.weight.data.fill_(weight)
        mean.swap_in(steps)
        swapped_in.append(net.weight.item())
        mean.swap_out()
        assert net.weight.item() == weight
    assert swapped_in == [100, 50, 1, 2, 4]


@pytest.mark.parametrize(
    ("epsilon", "temperature", "probs"),
    [(0, 0, [1, 0, 0]), (0, 0.1, [0.731, 0.269, 0]), (1, 0.1, [1 / 3] * 3)],
)
def test_dqn_tries_close_plays_most_and_illegal_ones_never(epsilon, temperature, probs):
    settings = make_settings("dqn", {"exploration_temperature": temperature, "buffer_size": 1})
    model = DQNLearner(settings).model
    model._last_obs, model.exploration_rate = model.env.reset(), epsilon
    model._last_obs[:, LEGAL_PLAYS] = [1, 1, 1, 0, 0, 0]
    model.q_net.q_net[-1].weight.data[:] = 0
    model.q_net.q_net[-1].bias.data[:] = torch.tensor([0, -0.1, -2, 1, 1, 1])
    actions = model._sample_action(0, n_envs=model.n_envs)[0]
    assert np.bincount(actions, minlength=3) / len(actions) == pytest.approx(probs, abs=0.03)


def test_the_tabular_learner_learns_and_its_table_is_what_it_predicts(tabular_run):
    agent = bj_agents.load(tabular_run)
    assert grade(agent).regret < 0.002
    assert grade(lambda obs: agent.predict(obs), env_kwargs=agent.env_kwargs).ev == grade(agent).ev
    check_plays_legally(agent)


@pytest.mark.slow
def test_the_tabular_counter_learns_to_bet_the_count(counter_run):
    agent = bj_agents.load(counter_run)
    result = simulate(agent, rounds=4_000_000, seed=99)
    bets = {row.true_count: row.mean_bet for row in result.by_count}
    assert (bets[-3], bets[5], result.interval[0] > 0) == (1, 8, True)
    check_plays_legally(agent)


@pytest.mark.slow
def test_the_ppo_counter_learns_to_bet_from_the_composition(tmp_path):
    settings = {"rules": "horseshoe", "count": None, "composition": True, "bets": (1, 8)}
    bj_agents.train(
        "ppo", tmp_path / "run", steps=2_800_000, bet_steps=1_400_000, **SMALL, **settings
    )
    agent = bj_agents.load(tmp_path / "run")
    bets = {row.true_count: row.mean_bet for row in simulate(agent, rounds=200_000).by_count}
    assert bets[-8] < 2 < 6 < bets[9]
    check_plays_legally(agent)
