"""Features check each other, over random rules and random policies, most of them bad.

A few cases run with the tests, and 200 with `--full`.
"""

import math

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import Action, action_values, grade, grade_shoe, probe, simulate, solve
from playing import PLAY
from random_games import CASES, SEEN, random_chart, random_rules


def mean_reward(policy, rules, seed, reward):
    """The mean reward of the first 100 rounds at each table of the vector env, and its error."""
    envs = gym.make_vec(PLAY, 2048, rules=rules, reward=reward, **SEEN)
    (obs, _), sums, rounds = envs.reset(seed=seed), np.zeros(2048), np.zeros(2048)
    while rounds.min() < 100:
        obs, rewards, ends, _, _ = envs.step(policy(obs))
        sums, rounds = sums + rewards * (rounds < 100), rounds + ends
    return sums.mean() / 100, sums.std() / 100 / math.sqrt(2048)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_four_ways_to_a_policys_value(case):
    rng = np.random.default_rng(case)
    limit = 4 if case < 4 else rng.choice([1, 2, 3, 4, 4, 6])
    rules = random_rules(rng, penetration=0, show_burn=False, max_hands=limit)
    policy = random_chart(rng)
    exact = grade(policy, rules, env_kwargs=SEEN).ev
    played = simulate(policy, rules, 200_000, case, env_kwargs=SEEN)
    sampled = grade_shoe(policy, rules, None, case, env_kwargs=SEEN, precision=0.01)
    paid = mean_reward(policy, rules, case, "expected" if case % 2 else "payout")
    for ev, stderr in ((played.ev, played.stderr), (sampled.ev, sampled.stderr), paid):
        assert ev == pytest.approx(exact, abs=4.2 * stderr + 1e-9), rules


@pytest.mark.parametrize("case", CASES)
def test_three_ways_to_the_values_of_a_hand(case):
    rng = np.random.default_rng(case)
    rules = random_rules(rng, show_burn=False)
    for _ in range(5):
        first, second, up = rng.choice(list("A23456789TTT"), 3)
        hand = f"{first} {first if rng.random() < 0.3 else second}"
        if set(hand.split()) == {"A", "T"}:
            continue
        solved, probed = solve(rules).values(hand, up), probe("mimic", hand, up, rules).values
        # `solve` always resplits; the others may decline to.
        assert probed.get(Action.SPLIT, 0) >= solved.pop(Action.SPLIT, 0) - 1e-9
        assert {play: probed[play] for play in solved} == pytest.approx(solved, abs=1e-9), rules
        env = gym.make(PLAY, rules=rules)
        env.reset(seed=case, options={"hand": hand, "up": up})
        values = action_values(env)
        values.pop(Action.INSURANCE, None)
        if Action.HIT in values or up != "A" or rules.peek != "never":
            best = max(values.values())
            is_before_peek = Action.HIT not in values and Action.SURRENDER not in values
            if not is_before_peek or rules.surrender == "early":
                assert best == pytest.approx(max(probed.values()), abs=1e-9), (rules, hand, up)
