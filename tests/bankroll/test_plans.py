"""A bankroll's plan, against simulated bankrolls."""

import math
import re

import numpy as np
import pytest

from bj_gym import count_strategy, load_rules, plan
from bj_gym.bankroll.planning import moments
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions


@pytest.mark.slow
def test_no_ramp_a_chip_away_is_better_at_the_same_risk(cli, tmp_path):
    rules = load_rules("stardust", min_bet=10, max_bet=500)
    found, counter = plan(20_000, rules, "hi-lo", chip=5, risk=0.05), count_strategy(rules)
    counts = np.array(list(counter.ramp))
    bets = np.array(
        [[bet for start, bet in found.ramp.items() if start <= count][-1] for count in counts]
    )
    assert 0.045 < found.risk_of_ruin <= 0.05
    assert not (bets % 5).any()
    for count in range(-3, max(found.ramp) + 1):
        for step in (5, -5):
            other = bets + step * (counts >= count if count == max(found.ramp) else counts == count)
            win, variance = moments(counter.measured(), other)
            risk = math.exp(-2 * 20_000 * win / variance)
            assert other.min() < 10 or risk > 0.05 or 100 * win < found.win_per_hour
    flags = "--count", "hi-lo", "--set", "min_bet=10", "--set", "max_bet=500"
    assert "broke ever" in cli(
        "plan", 20_000, *flags, "--kelly", "0.5", "--out", tmp_path / "p.html"
    )
    assert (tmp_path / "p.html").read_text("utf-8").count("<table") == 4


def bankrolls(player, money, tables, rounds):
    """The fractions of simulated bankrolls that go broke, and that end ahead."""
    lockstep, balances = Lockstep(player, tables, 0), np.full(tables, float(money))
    for _ in range(rounds):
        lockstep.open()
        balances += (balances > 0) * lockstep.play(player).profits
    return (balances <= 0).mean(), (balances > money).mean()


def test_a_flat_bettors_evening_agrees_with_simulated_ones():
    found = plan(250, load_rules("stardust", blackjack_pays=1.2, min_bet=10), hours=4)
    broke, ahead = bankrolls(bind("basic", PolicyOptions(found.rules)), 25, 4000, 400)
    assert (found.trip_risk, found.chance_ahead) == pytest.approx((broke, ahead), abs=0.03)
    assert found.win_per_hour == pytest.approx(-17.1, abs=0.3)
    assert next(iter(found.rule_costs.items())) == (
        "blackjack_pays=1.2, not 1.5",
        pytest.approx(13.6, abs=0.1),
    )


@pytest.mark.slow
def test_the_planned_risk_agrees_with_simulated_bankrolls():
    rules = load_rules("stardust", decks=2, penetration=0.75)
    found = plan(150, rules, "hi-lo", risk=0.2, hours=300)
    broke, _ = bankrolls(
        bind(count_strategy(rules, ramp=found.ramp), PolicyOptions()), 150, 2000, 30_000
    )
    print(found.ramp, found.risk_of_ruin, found.trip_risk, broke)
    assert broke == pytest.approx(found.trip_risk, abs=0.025)
    assert found.trip_risk == pytest.approx(found.risk_of_ruin, abs=0.02)


SMALL = load_rules("stardust", decks=2, max_hands=1, min_bet=10, max_bet=500)


@pytest.mark.slow
def test_a_plans_few_indices_are_the_best_with_its_ramp():
    found = plan(50_000, SMALL, "hi-lo", indices=3)
    ramp = {count: bet / 10 for count, bet in found.ramp.items()}
    known = {index for index, _ in found.indices}
    assert known == set(count_strategy(SMALL, ramp=ramp, indices=3).indices)
    assert known != set(count_strategy(SMALL, indices=3).indices)


@pytest.mark.slow
def test_a_plan_gives_its_error_and_for_a_small_bankroll_the_safest_ramp(cli, tmp_path):
    found = plan(500, SMALL, "hi-lo")
    assert found.risk_of_ruin > 0.05
    assert "safest ramp" in found.note
    for bets in ("1:2,2:3,3:4", "2:$100"):
        assert plan(500, SMALL, "hi-lo", ramp=bets).risk_of_ruin > found.risk_of_ruin
    raw_error = found.sd_per_hour * 10 / math.sqrt(40e6)  # without variance reduction
    assert raw_error / 20 < found.win_stderr < raw_error
    (tmp_path / "local.toml").write_text("decks=2\nmax_hands=1\nmin_bet=10\nmax_bet=500", "utf-8")
    flags = "--rules", tmp_path / "local.toml", "--count", "hi-lo", "--ramp", "1:1.33333,2:$45"
    text = " ".join(cli("plan", 9000, *flags).split())
    assert re.search(r"win an hour \$\d+\.(\d+) \+/- 0\.0?\d ", text)
    assert "on local, with $9,000 2 decks, 75% penetration, 1 card burned, dealer stands" in text
    assert "Tags: 2 +1, 3 +1" in text
    assert "1.33 ($13.33) from +1, 4.5 ($45) from +2" in text
    assert "cost an hour" in cli("plan", 300, "--rules", "sutton-barto")


INFINITE = {"decks": "inf", "max_hands": 1, "insurance": False}


@pytest.mark.slow
def test_a_plan_gives_the_probability_of_a_goal_with_the_players_bets(cli):
    rules = load_rules(INFINITE, min_bet=5)
    assert plan(100, rules, bet=40, goal=200, rounds=10).goal.chance == pytest.approx(0.3531187163)
    flags = "--set", "decks=2", "--set", "max_hands=1", "--count", "hi-lo", "--ramp", "1:2,2:4"
    assert "reaching $30 in 50 rounds" in cli("plan", 20, *flags, "--goal", 30, "--hours", 0.5)
    assert "not above" in cli("plan", 20, "--goal", 20, status=2)
