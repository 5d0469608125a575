"""Sessions with a goal."""

import math

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import grade_session, load_policy, score
from playing import BETTING
from random_games import SEEN, random_chart, random_rules

INFINITE = {"decks": "inf", "max_hands": 1, "insurance": False}

GOAL = {"bankroll": 20, "goal": 40, "rounds": 10}


@pytest.mark.slow
def test_the_three_probabilities_of_the_goal_task():
    found = grade_session("basic", INFINITE, **GOAL, bets=(1, 2, 4, 8))
    bold = grade_session("basic", INFINITE, **GOAL, bets=(8,))
    assert (found.best, found.with_best_bets, bold.value) == pytest.approx(
        (0.4394858220, 0.3992946020, 0.3531187163), abs=1e-9
    )
    assert (found.exact, found.stderr, found.regret) == (True, 0, found.best - found.value)
    assert score("goal", "basic").score == found.regret
    assert score("goal", found.best_policy).score == pytest.approx(0, abs=1e-9)


def mean_reward(choose, arguments, tables=20_000):
    envs = gym.make_vec(BETTING, tables, **arguments)
    (obs, _), rewards, live = envs.reset(seed=0), np.zeros(tables), np.ones(tables, bool)
    while live.any():
        obs, reward, ends, _, _ = envs.step(choose(envs, obs))
        rewards, live = rewards + reward * live, live & ~ends
    return pytest.approx(rewards.mean(), abs=3.5 * rewards.std() / math.sqrt(tables))


def test_the_best_policy_reaches_the_best_value_from_observations():
    found = grade_session("basic", INFINITE, **GOAL)
    best = found.best_policy
    assert found.best == mean_reward(lambda _, obs: best.predict(obs)[0], best.env_kwargs)


@pytest.mark.slow
@pytest.mark.parametrize("case", range(6))
def test_sessions_under_odd_rules_are_what_the_env_pays(case):
    rng = np.random.default_rng(case)
    fixed = {"max_hands": 1, "penetration": 0, "show_burn": False, "insurance": True, "min_bet": 1}
    rules = random_rules(rng, decks=2 if case == 0 else "inf", **fixed)
    utility = "log" if case % 3 == 2 else "goal"
    session = {"bankroll": 3, "goal": 6, "rounds": 3, "bets": (2, 1), "utility": utility}
    chart = random_chart(rng)

    def policy(obs):
        is_rich = obs["bankroll"][:, 0] > obs["rounds_left"][:, 0]
        plays = chart(obs | {"action_mask": obs["action_mask"][:, :6]})
        return np.where(obs["total"] > 0, np.where(is_rich, plays, obs["total"] < 15), 7 - is_rich)

    found = grade_session(policy, rules, env_kwargs=SEEN, **session)
    arguments = session | SEEN | {"rules": rules}
    assert found.value == mean_reward(lambda _, obs: policy(obs), arguments)
    assert found.best == mean_reward(lambda envs, _: found.best_policy.act(envs), arguments)
    assert grade_session(found.best_policy).regret == pytest.approx(0, abs=1e-9)


def test_where_a_session_cannot_be_solved_it_is_simulated_and_says_so():
    found = grade_session("basic", **GOAL, bets=(8,), sessions=20_000)
    assert (found.exact, found.best, found.best_policy, found.regret) == (False, None, None, None)
    assert "20,000 sessions are simulated" in found.note
    player = load_policy("basic", GOAL | {"bets": (8,), "utility": "goal"})
    assert found.value == mean_reward(lambda _, obs: player.predict(obs)[0], player.env_kwargs)
    assert found.stderr == pytest.approx(math.sqrt(found.value * (1 - found.value) / 20_000), 0.01)


def test_a_session_goes_on_through_shuffles_and_shows_the_rounds_left():
    env = gym.make(BETTING, rules={"penetration": 0}, rounds=4, observation="dict")
    (obs, _), rounds_left, done = env.reset(seed=0), [], False
    while not done:
        rounds_left += [] if obs["total"] else [obs["rounds_left"][0]]
        obs, _, done, _, _ = env.step(0)
    assert (rounds_left, obs["rounds_left"][0]) == ([4, 3, 2, 1], 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"goal": 20}, "needs a bankroll below it"),
        ({"env_kwargs": {"episode": "round"}}, "leave episode out"),
        ({"bankroll": 10**6, "goal": 10**7, "rounds": 10**6}, "from 1 to 100,000"),
        ({"goal": None}, "needs a goal"),
    ],
)
def test_a_session_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        grade_session("basic", INFINITE, **GOAL | changes)


@pytest.mark.parametrize(
    ("rules", "session"),
    [
        (INFINITE, {"bankroll": 2, "goal": 3, "bets": (1,), "rounds": 50_000}),
        ({"csm": True, "max_hands": 1}, {"bankroll": 100, "goal": 200, "rounds": 100}),
    ],
)
def test_a_session_that_is_too_large_to_solve_is_simulated(rules, session):
    found = grade_session("basic", rules, sessions=500, **session)
    assert (found.exact, "too large to solve" in found.note, found.stderr > 0) == (
        False,
        True,
        True,
    )
