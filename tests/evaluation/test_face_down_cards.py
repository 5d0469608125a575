"""Other players' plays hint at their face-down cards. Methods that ignore this must refuse."""

import math

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import action_values, basic_strategy, ceiling, compare, grade_shoe, load_rules, simulate
from playing import PLAY


@pytest.mark.parametrize(("rules", "others"), [("horseshoe", 3), ("caesars", 1)])
def test_all_that_reads_the_unseen_cards_refuses_and_names_simulate(rules, others):
    env = gym.make(PLAY, rules=rules, other_players=others)
    env.reset(seed=0)
    for call in (
        lambda: grade_shoe("basic", rules, other_players=others),
        lambda: ceiling(rules, other_players=others),
        lambda: compare(["basic"], rules, other_players=others, whole_shoe=True),
        lambda: action_values(env),
        env.unwrapped.resample,
    ):
        with pytest.raises(ValueError, match="face-down cards; use simulate"):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("casino", ["horseshoe", "caesars"])
@pytest.mark.parametrize(("face_up", "others"), [(True, 0), (False, 0), (True, 3)])
def test_wherever_grade_shoe_answers_it_agrees_with_real_money(casino, face_up, others):
    rules = load_rules(casino, face_up=face_up)
    found = grade_shoe("basic", rules, other_players=others, precision=3e-4)
    played = simulate("basic", rules, 3 * 10**7, other_players=others)
    print(found, played)
    assert found.ev == pytest.approx(played.ev, abs=3.5 * math.hypot(found.stderr, played.stderr))


@pytest.mark.slow
def test_the_expected_reward_has_the_mean_of_the_payout_beside_face_down_cards():
    envs = gym.make_vec(PLAY, 4096, rules="horseshoe", other_players=3, reward="expected")
    envs.reset(seed=0)
    strategy, gaps, rounds = basic_strategy("horseshoe"), np.zeros(4096), 0
    for _ in range(3000):
        _, rewards, ends, _, info = envs.step(strategy.act(envs))
        gaps, rounds = gaps + rewards - info["payout"], rounds + ends.sum()
    print(gaps.sum() / rounds, error := gaps.std() * 64 / rounds)
    assert abs(gaps.sum() / rounds) < 3.5 * error < 0.002
