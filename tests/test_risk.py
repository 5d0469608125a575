"""The distribution of a round, and sessions with a goal."""

import csv
import json
import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import (
    Action,
    grade,
    grade_session,
    load_policy,
    load_rules,
    plan,
    return_distribution,
    score,
    solve,
)
from playing import BETTING, PLAY
from test_features_agree import SEEN, random_chart, random_rules

INFINITE = {"decks": "inf", "max_hands": 1, "insurance": False}
GOAL = {"bankroll": 20, "goal": 40, "rounds": 10}


@pytest.mark.parametrize("hands", ["2", "4"])
def test_distributions_match_the_outside_figures(hands):
    with (Path(__file__).parent / "data" / "distribution.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["max_hands"] == hands]
    found = return_distribution("composition", {"surrender": "none", "max_hands": hands})
    assert (found.exact, "sampled" in found.note, found.probs.sum()) == (
        False,
        True,
        pytest.approx(1),
    )
    ours = dict(zip(found.returns, zip(found.probs, found.stderr, strict=True), strict=True))
    for row in rows:
        chance, error = ours[float(row["net_win"])]
        wanted = pytest.approx(
            float(row["probability"]), abs=4 * math.hypot(error, float(row["stderr"]))
        )
        assert chance == wanted


def payouts(policy, rules, rounds=60):
    envs = gym.make_vec(PLAY, 2048, rules=rules, shuffle="round", **SEEN)
    (seen, _), sums, found, played = envs.reset(seed=0), np.zeros(2048), [], np.zeros(2048)
    while played.min() < rounds:
        seen, rewards, ends, _, _ = envs.step(policy(seen))
        found.append((sums + rewards)[ends & (played < rounds)])
        sums, played = (sums + rewards) * ~ends, played + ends
    return np.concatenate(found).round(9)


@pytest.mark.parametrize("case", range(12))
def test_an_exact_distribution_has_the_grades_mean_and_fits_the_envs_payouts(case):
    rng = np.random.default_rng(case)
    fixed = {"decks": "inf", "max_hands": 2 + case % 3} if case % 2 else {"max_hands": 1}
    rules, policy = random_rules(rng, show_burn=False, **fixed), random_chart(rng)
    found = return_distribution(policy, rules, env_kwargs=SEEN)
    assert (found.exact, found.stderr.max(), found.probs.sum()) == (True, 0, pytest.approx(1))
    assert found.mean == pytest.approx(grade(policy, rules, env_kwargs=SEEN).ev, abs=1e-9)
    paid = payouts(policy, rules)
    assert set(paid) <= set(found.returns)
    for result, chance in zip(found.returns, found.probs, strict=True):
        expected = chance * len(paid)
        assert np.sum(paid == result) == pytest.approx(expected, abs=4.5 * math.sqrt(expected) + 3)


@pytest.mark.parametrize(
    ("hand", "up", "play", "rules"),
    [
        ("8 8", "T", "split", {}),
        ("8 8", "A", "split", {"decks": "inf"}),
        ("T 2 4", "A", "hit", {}),
        ("6 5", "T", "double", {"peek": "ace"}),
        ("T 6", "T", "stand", {"surrender": "early"}),
    ],
)
def test_from_a_hand_and_a_first_play_the_mean_is_that_plays_value(hand, up, play, rules):
    found = return_distribution("composition", rules, hand=hand, up=up, action=play, samples=10**5)
    wanted = solve(rules).values(hand, up)[Action[play.upper()]]
    assert found.mean == pytest.approx(wanted, abs=4 * found.mean_stderr + 1e-9)


def test_cvar_and_the_commands(cli, tmp_path):
    found = return_distribution("mimic", hand="T 9", up="9")
    loses, pushes, _ = found.probs
    assert found.cvar(1) == pytest.approx(found.mean)
    assert (found.cvar(loses), found.cvar(2 * loses)) == pytest.approx((-1, -0.5))
    assert found.variance == pytest.approx(1 - pushes - found.mean**2)
    shown = json.loads(cli("distribution", "mimic", "--hand", "T 9", "--up", "9", "--json"))
    assert shown["probs"] == found.probs.tolist()
    assert "CVaR" in cli("distribution", "mimic", "--out", tmp_path / "d.png")
    assert "needs a hand" in cli("distribution", "--action", "hit", status=2)
    assert "do not allow" in cli("distribution", "--hand", "T 6", "--action", "split", status=2)
    flags = "--rules", "sutton-barto", "--bankroll", 4, "--goal", 8, "--rounds", 3
    assert "best bets and plays" in cli("session", *flags, "--out", tmp_path / "s.png")


def test_the_three_chances_of_the_goal_task():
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
    (seen, _), rewards, live = envs.reset(seed=0), np.zeros(tables), np.ones(tables, bool)
    while live.any():
        seen, reward, ends, _, _ = envs.step(choose(envs, seen))
        rewards, live = rewards + reward * live, live & ~ends
    return pytest.approx(rewards.mean(), abs=3.5 * rewards.std() / math.sqrt(tables))


def test_the_best_policy_reaches_the_best_value_from_observations():
    found = grade_session("basic", INFINITE, **GOAL)
    best = found.best_policy
    assert found.best == mean_reward(lambda _, seen: best.predict(seen)[0], best.env_kwargs)


@pytest.mark.parametrize("case", range(6))
def test_sessions_under_odd_rules_are_what_the_env_pays(case):
    rng = np.random.default_rng(case)
    fixed = {"max_hands": 1, "penetration": 0, "show_burn": False, "insurance": True, "min_bet": 1}
    rules = random_rules(rng, decks=2 if case == 0 else "inf", **fixed)
    utility = "log" if case % 3 == 2 else "goal"
    session = {"bankroll": 3, "goal": 6, "rounds": 3, "bets": (2, 1), "utility": utility}
    chart = random_chart(rng)

    def policy(seen):
        is_rich = seen["bankroll"][:, 0] > seen["rounds_left"][:, 0]
        plays = chart(seen | {"action_mask": seen["action_mask"][:, :6]})
        return np.where(
            seen["total"] > 0, np.where(is_rich, plays, seen["total"] < 15), 7 - is_rich
        )

    found = grade_session(policy, rules, env_kwargs=SEEN, **session)
    arguments = session | SEEN | {"rules": rules}
    assert found.value == mean_reward(lambda _, seen: policy(seen), arguments)
    assert found.best == mean_reward(lambda envs, _: found.best_policy.act(envs), arguments)
    assert grade_session(found.best_policy).regret == pytest.approx(0, abs=1e-9)


def test_where_a_session_cannot_be_solved_it_is_simulated_and_says_so():
    found = grade_session("basic", **GOAL, bets=(8,), sessions=20_000)
    assert (found.exact, found.best, found.best_policy, found.regret) == (False, None, None, None)
    assert "20,000 sessions are simulated" in found.note
    player = load_policy("basic", GOAL | {"bets": (8,), "utility": "goal"})
    assert found.value == mean_reward(lambda _, seen: player.predict(seen)[0], player.env_kwargs)
    assert found.stderr == pytest.approx(math.sqrt(found.value * (1 - found.value) / 20_000), 0.01)


def test_a_session_goes_on_through_shuffles_and_shows_the_rounds_left():
    env = gym.make(BETTING, rules={"penetration": 0}, rounds=4, observation="dict")
    (seen, _), lefts, done = env.reset(seed=0), [], False
    while not done:
        lefts += [] if seen["total"] else [seen["rounds_left"][0]]
        seen, _, done, _, _ = env.step(0)
    assert (lefts, seen["rounds_left"][0]) == ([4, 3, 2, 1], 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"goal": 20}, "needs a bankroll below it"),
        ({"env_kwargs": {"episode": "round"}}, "leave episode out"),
        ({"bankroll": 10**6, "goal": 10**7, "rounds": 10**4}, "too large to solve"),
        ({"goal": None}, "needs a goal"),
    ],
)
def test_a_session_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        grade_session("basic", INFINITE, **GOAL | changes)


def test_a_plan_gives_the_chance_of_a_goal_with_the_players_bets(cli):
    rules = load_rules(INFINITE, min_bet=5)
    assert plan(100, rules, bet=40, goal=200, rounds=10).goal.chance == pytest.approx(0.3531187163)
    flags = "--set", "decks=2", "--set", "max_hands=1", "--count", "hi-lo", "--ramp", "1:2,2:4"
    assert "reaching $30 in 50 rounds" in cli("plan", 20, *flags, "--goal", 30, "--hours", 0.5)
    assert "not above" in cli("plan", 20, "--goal", 20, status=2)
