"""`reward="expected"`."""

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import Action, solve
from playing import PLAY, first_legal, play

STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURANCE = Action


def expected_env(**rules):
    return gym.make(PLAY, rules={"decks": 1} | rules, reward="expected")


@pytest.mark.parametrize("rules", [{}, {"hit_soft_17": True}, {"peek": "never"}, {"decks": "inf"}])
@pytest.mark.parametrize("up", "A23456789T")
def test_standing_pays_the_solvers_value_whatever_the_dealer_holds(rules, up):
    rules = {"decks": 1, "insurance": False} | rules
    value = solve(rules).values("T 8", up)[STAND]
    for hole, seed in (("5", 0), ("9", 1)):
        assert play(
            f"J {up} 8 {hole}", "stand", expected_env(**rules), seed
        ).profit == pytest.approx(value, abs=1e-12)


def test_insurance_pays_its_mean():
    for hole, main_bet in (("K", -1), ("5", 0)):
        reward = play(f"9 A 8 {hole}", "insurance", expected_env()).profit
        assert reward == pytest.approx(1.5 * 16 / 49 - 0.5 + main_bet)


def test_a_split_hand_is_paid_as_it_finishes():
    rewards = play("9 6 9 T T T", "split stand stand", expected_env()).rewards
    assert rewards[0] == 0
    assert all(0.3 < reward < 0.6 for reward in rewards[1:])


def by_count(obs):
    rich = obs["true_count"][:, 0] > 0
    return np.where(
        rich, first_legal(INSURANCE, SPLIT, STAND)(obs), first_legal(DOUBLE, STAND)(obs)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "others"),
    [
        ({}, 0),
        ({"peek": "ace", "max_hands": 0}, 0),
        ({"peek": "never", "charlie": 4, "resplit_aces": True}, 0),
        ({"penetration": 0.99, "burn_cards": 3}, 0),
        ({"face_up": False}, 3),
        ({"decks": "inf", "face_up": False, "surrender": "early", "stand_on_21": False}, 1),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "policy",
    [first_legal(INSURANCE, SPLIT, STAND), first_legal(SPLIT, DOUBLE, HIT, STAND), by_count],
    ids=["splits and stands", "doubles", "reads the count"],
)
def test_expected_rewards_and_payouts_agree_in_mean(rules, others, policy):
    arguments = {"rules": {"decks": 1} | rules, "other_players": others, "observation": "dict"}
    env = gym.make_vec(PLAY, 2048, reward="expected", **arguments)
    (obs, _), gaps, spread = env.reset(seed=0), np.zeros(2048), np.zeros(2)
    for _ in range(500):
        obs, rewards, done, _, info = env.step(policy(obs))
        gaps += rewards - info["payout"]
        spread += rewards.var(), info["payout"].var()
    while not done.all():  # A hand that is paid its mean has yet to get its payout.
        obs, rewards, ended, _, info = env.step(policy(obs))
        gaps += (rewards - info["payout"]) * ~done
        done |= ended
    assert abs(gaps.mean()) < 4 * gaps.std() / np.sqrt(len(gaps))
    assert spread[0] < spread[1]


def test_a_reset_leaves_no_reward_behind():
    used, new = (gym.make(PLAY, rules="european", reward="expected", other_players=1) for _ in "ab")
    used.reset(seed=35)
    assert [(env.reset(seed=5), env.step(STAND)[1])[1] for env in (used, new)] == pytest.approx(
        [0.277] * 2, abs=1e-3
    )


@pytest.mark.parametrize(
    ("cards", "actions"), [("9 6 9 9 7 T T", "split stand"), ("9 A 9 9 7", "insurance")]
)
def test_no_reward_tells_of_another_seats_face_down_card(cards, actions):
    env = gym.make(
        PLAY,
        rules={"decks": 1, "face_up": False, "double_on": "10-11"},
        reward="expected",
        other_players=1,
    )
    hidden = "T5" if actions != "insurance" else "T9"
    first, second = (play(f"{card} {cards}", actions, env) for card in hidden)
    assert (first.rewards, first.done) == (second.rewards, False)


def test_insurance_tells_nothing_of_a_hole_card_that_came_from_the_discards():
    env = expected_env(penetration=0.99, peek="never").unwrapped
    env.reset(seed=0)
    found = 0
    while found < 5:
        offered = env.action_masks()[INSURANCE] and env._tables["ran_dry"][0]
        _, reward, done, _, _ = env.step(INSURANCE if offered else STAND)
        if offered and not done:
            found += 1
            assert reward == -8 / 256  # the advance, which is the same from every shoe
        if done:
            env.reset()
