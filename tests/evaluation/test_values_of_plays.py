"""Action values in the hard cases: splits, the peek and surrender."""

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import Action, action_values, grade, grade_shoe, per_hand, probe, solve
from playing import BETTING, PLAY


def splits(value, resplits=True):
    def policy(obs):
        can = (obs["pair"] == value) & (obs["action_mask"][:, Action.SPLIT] > 0)
        is_first = obs["waiting"] == 0
        return np.where(can & (is_first | resplits), Action.SPLIT, obs["total"] < 13)

    return policy


@pytest.mark.slow
@pytest.mark.parametrize(("value", "resplits"), [(10, True), (5, True), (8, False)])
def test_a_resplit_is_charged_once(value, resplits):
    options = {"rules": {"decks": "inf"}, "env_kwargs": {"observation": "dict"}}
    found = grade_shoe(splits(value, resplits), precision=0.001, **options)
    assert found.ev == pytest.approx(grade(splits(value, resplits), **options).ev, abs=0.003)


@pytest.mark.parametrize(("card", "up"), [("T", "6"), ("5", "9")])
def test_best_play_after_a_split_may_decline_a_resplit(card, up):
    once = solve({"decks": "inf", "max_hands": 2}).values(f"{card} {card}", up)[Action.SPLIT]
    found = probe("basic", f"{card} {card}", up, {"decks": "inf"}).values[Action.SPLIT]
    assert found == pytest.approx(once, abs=1e-12)
    assert solve({"decks": "inf"}).values(f"{card} {card}", up)[Action.SPLIT] < once - 0.01


def test_where_the_dealer_does_not_look_values_allow_for_a_natural():
    values = solve({"peek": "ace", "surrender": "early"}).values("T 6", "T")
    assert (values[Action.SURRENDER], values[Action.HIT]) == pytest.approx(
        (-0.5, -0.5708), abs=1e-4
    )
    env = gym.make(PLAY, rules={"peek": "ace"})
    env.reset(seed=0, options={"hand": "6 5", "up": "T"})
    assert solve({"peek": "ace"}).values("6 5", "T") == pytest.approx(action_values(env))


@pytest.mark.parametrize(
    ("hand", "up", "play"),
    [("T 6", "T", Action.SURRENDER), ("4 3", "A", Action.SURRENDER), ("6 5", "T", Action.DOUBLE)],
)
def test_a_probe_asks_about_early_surrender(hand, up, play):
    found = probe("basic", hand, up, {"surrender": "early"})
    assert (found.action, found.cost) == (play, 0)
    assert found.values == pytest.approx(solve({"surrender": "early"}).values(hand, up))


@pytest.mark.parametrize("bankroll", [2, 50])
def test_action_values_are_refused_in_other_units_than_the_envs(bankroll):
    env = gym.make(BETTING, bankroll=bankroll, utility="log", bets=(1,))
    env.reset(seed=0, options={"hand": "6 5", "up": "6"})
    with pytest.raises(ValueError, match="utility='log'"):
        action_values(env)


def test_per_hand_is_still_a_policy_for_a_probe():
    assert probe(per_hand(lambda hand: "stand"), "T 6", "T", {"es": True}).action == Action.STAND
