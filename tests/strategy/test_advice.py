"""A strategy's advice for one hand."""

import gymnasium as gym
import pytest
from hypothesis import given, settings

from bj_gym import Action, basic_strategy, composition_strategy
from playing import PLAY, all_rules


def test_advice_falls_back_to_a_legal_play():
    assert basic_strategy().advise("T 6", "T") == Action.SURRENDER
    assert basic_strategy().advise("T 6", "9", hands=2) == Action.HIT
    assert basic_strategy().advise("5 6", "6") == Action.DOUBLE
    assert basic_strategy().advise("2 3 6", "6") == Action.HIT
    assert basic_strategy().advise("A 7", "6", legal=[Action.HIT]) == Action.STAND
    assert basic_strategy({"max_hands": 1}).advise("A A", "T") == Action.HIT
    assert basic_strategy().advise("A A", "T", hands=2) == Action.STAND


def test_composition_dependent_advice_looks_at_the_cards():
    assert composition_strategy().advise("T 2", "4") == Action.HIT
    assert (
        composition_strategy().advise("7 5", "4")
        == basic_strategy().advise("T 2", "4")
        == Action.STAND
    )


@pytest.mark.slow
@settings(max_examples=4)
@given(all_rules)
def test_advice_is_always_legal_in_the_engine(rules):
    env = gym.make(PLAY, rules=rules, on_illegal="raise")
    for strategy in (basic_strategy(rules), composition_strategy(rules)):
        env.reset(seed=0)
        for _ in range(1500):
            _, _, done, _, info = env.step(strategy.act(env))
            assert not info["illegal_action"]
            if done:
                env.reset()
