"""The task `shoe`, whose score is the lead over basic strategy."""

import pytest

import bj_gym


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rounds"), [("hi-lo", 2e7), ("mimic", 2e6)])
def test_the_score_agrees_with_real_payouts(name, rounds):
    policy = bj_gym.count_strategy(bets=(1,)) if name == "hi-lo" else name
    scored = bj_gym.score("shoe", policy)
    real = bj_gym.compare(["basic", policy], rounds=rounds).entries[1].lead
    assert abs(scored.score - real.ev) < 3.5 * (scored.stderr + real.stderr) < abs(scored.score) / 2


def test_an_agent_that_observes_more_than_the_count_is_refused():
    with pytest.raises(ValueError, match="composition=True"):
        bj_gym.score("shoe", "pretrained-composition")


def test_a_policy_that_bets_is_refused():
    with pytest.raises(ValueError, match="bets"):
        bj_gym.score("shoe", bj_gym.count_strategy(ramp={2: 4}))
