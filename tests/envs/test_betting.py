"""The env with bets."""

import copy
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bj_agents
from bj_gym.game.env_config import FORMS
from playing import BETTING, any_rules, play, random_legal, same, seeds


def betting(**arguments):
    return gym.make(BETTING, observation="dict", **arguments)


def test_a_bet_scales_the_round_and_the_next_bet_follows():
    result = play("6 6 5 T T T", "9 double", betting())
    assert (result.rewards, result.done) == ([0, 16], False)
    assert result.info["action_mask"].tolist() == [0] * 6 + [1] * 4


def test_an_illegal_action_places_the_smallest_bet():
    result = play("T 6 T T", "hit", betting(bets=(4, 2, 8)))
    assert (result.info["action"], result.info["illegal_action"], result.observation["bet"]) == (
        7,
        True,
        2,
    )


def test_the_shuffle_comes_before_the_bet():
    env = betting(rules={"penetration": 0})
    assert play("5 6 5 4 2 T", "6 stand", env).done
    assert env.reset()[1]["running_count"] == 0


def test_the_bankroll_limits_bets_doubles_splits_and_insurance():
    assert play("8 6 8 T", "", betting(bankroll=5)).info["action_mask"][6:].tolist() == [1, 1, 1, 0]
    assert play("8 6 8 T", "8", betting(bankroll=7)).legal == {"stand", "hit", "surrender"}
    assert play("8 6 8 T 3", "8 split", betting(bankroll=8)).legal == {"stand", "hit"}
    assert play("8 A 8 T", "8", betting(bankroll=5)).legal == {"stand"}
    assert play("8 A 8 T", "8", betting(bankroll=6)).legal == {"stand", "insurance"}


def test_ruin_ends_the_episode_and_a_reset_restores_the_bankroll():
    env = betting(bankroll=8.5)
    result = play("T T 7 T", "9 stand", env)
    assert (result.done, result.observation["bankroll"]) == (True, 0.5)
    assert env.reset()[0]["bankroll"] == 8.5


def test_log_utility_adds_up_to_the_log_of_the_growth():
    result = play(
        "T A T 8 T T 7 T", "9 insurance stand 7 stand", betting(bankroll=20, utility="log")
    )
    assert result.profit == pytest.approx(math.log((20 - 4 + 8 - 2) / 20))
    assert play("T T 7 T", "9 stand", betting(bankroll=8, utility="log")).profit == pytest.approx(
        math.log(0.01 / 8)
    )


@given(any_rules, seeds)
def test_the_bankroll_follows_the_payouts_and_never_goes_below_zero(rules, seed):
    env, rng = betting(rules=rules, bankroll=12), np.random.default_rng(seed)
    (obs, info), money, done = env.reset(seed=seed), 12, False
    while not done:
        obs, _, done, _, info = env.step(random_legal(info["action_mask"], rng, eager=True))
        money += info["payout"]
        assert obs["bankroll"] == pytest.approx(max(money, 0), abs=1e-4)
    assert money >= -1e-9


@given(any_rules, st.sampled_from(FORMS), seeds)
def test_reordering_the_undealt_cards_changes_no_betting_observation(rules, form, seed):
    env, rng = (
        gym.make(BETTING, rules=rules, observation=form, composition=True).unwrapped,
        np.random.default_rng(seed),
    )
    _, info = env.reset(seed=seed)
    for _ in range(25):
        before, action = copy.deepcopy(env), random_legal(info["action_mask"], rng)
        observation, _, done, _, info = env.step(action)
        if done:
            _, info = env.reset()
        elif info["action_mask"][6]:
            rng.shuffle(
                before._tables["cards"][
                    0, env._tables["position"][0] : before._tables["ordered"][0]
                ]
            )
            again = before.step(action)
            assert same(again[0], observation)
            assert same(again[4], info)


def test_the_sb3_env_bets_when_given_bets():
    env = bj_agents.make_vec_env(3, seed=0, bets=(1, 5), bankroll=3)
    env.reset()
    assert env.action_masks().tolist() == [[False] * 6 + [True, False]] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bets": ()}, "bets must list 1 to 24 bets"),
        ({"bets": (1, -2)}, "bets.* from 1 to 1,000, not -2"),
        (
            {"bets": (1, 30), "rules": {"min_bet": 5, "max_bet": 100}},
            "max_bet, must be a number from 1 to 20, not 30",
        ),
        ({"bets": range(1, 3 * 10**7)}, "bets is too long"),
        ({"bankroll": 0}, "bankroll"),
        ({"utility": "log"}, "needs a bankroll"),
        ({"utility": "log", "bankroll": 9, "reward": "expected"}, "needs reward='payout'"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(BETTING, **arguments)
