"""`simulate`, `grade` and `compare`."""

import json
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_gym import (
    Action,
    basic_strategy,
    compare,
    count_strategy,
    grade,
    load_rules,
    simulate,
    solve,
)
from bj_gym.strategy.base import Strategy
from playing import any_rules, first_legal

FRESH = load_rules("stardust", penetration=0)

DICT = {"observation": "dict"}


def stands(obs):
    return np.zeros(len(obs), int)


def test_the_result_depends_on_the_seed_and_not_on_the_threads():
    results = [
        simulate("basic", rounds=1_000_001, seed=7, threads=threads) for threads in (1, 2, 5)
    ]
    assert results[0] == results[1] == results[2] != simulate("basic", rounds=1_000_001, seed=8)
    assert results[0].rounds == 1_000_001
    assert simulate("random", rounds=50_001, threads=1) == simulate(
        "random", rounds=50_001, threads=3
    )


def test_a_seed_deals_the_same_cards_in_every_release():
    assert simulate("mimic", rounds=200_000, seed=0).ev * 200_000 == pytest.approx(-11841.5)


def test_memory_does_not_grow_with_the_rounds():
    peaks = []
    for rounds in (2_000_000, 2_000_000, 20_000_000):
        tracemalloc.start()
        simulate("mimic", rounds=rounds, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 2 * peaks[1]


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["mimic", "random"])
def test_the_standard_error_matches_the_scatter_over_seeds(policy):
    results = [simulate(policy, "horseshoe", 5001, seed) for seed in range(100)]
    assert {result.rounds for result in results} == {5001}
    assert np.std([r.ev for r in results]) == pytest.approx(
        np.mean([r.stderr for r in results]), rel=0.25
    )


def test_other_players_leave_the_edge_alone():
    crowded = simulate("basic", FRESH, 3_000_000, other_players=6)
    assert crowded.ev == pytest.approx(basic_strategy(FRESH).ev, abs=4 * crowded.stderr)
    assert crowded.ev != simulate("basic", FRESH, 3_000_000).ev


@pytest.mark.slow
@pytest.mark.parametrize(
    "policy",
    ["random", "never-bust", first_legal(Action.INSURANCE, Action.SPLIT, Action.HIT, Action.STAND)],
)
def test_grade_agrees_with_simulate_and_its_mistakes_add_up_to_the_regret(policy):
    graded, played = (
        grade(policy, FRESH, env_kwargs=DICT),
        simulate(policy, FRESH, 2_000_000, env_kwargs=DICT),
    )
    assert played.ev == pytest.approx(graded.ev, abs=4 * played.stderr)
    assert graded.regret == pytest.approx(-0.0033027 - played.ev, abs=4 * played.stderr)
    costs = [mistake.cost for mistake in graded.mistakes]
    assert costs == sorted(costs, reverse=True)
    assert sum(costs) == pytest.approx(graded.regret, abs=1e-5)


def test_basic_strategy_agrees_with_itself_and_one_changed_cell_is_the_costliest_mistake():
    assert (grade("basic").agreement, grade("basic").weighted_agreement) == (1, 1)
    chart = basic_strategy("stardust")

    class Stubborn(Strategy):
        name, rules = "stubborn", chart.rules

        def decide(self, views):
            sixteen = (views["total"] == 16) & (views["up"] == 10) & (views["length"] == 2)
            return np.where(
                sixteen & (chart.decide(views) == Action.SURRENDER),
                Action.STAND,
                chart.decide(views),
            )

    result = grade(Stubborn())
    values = solve().values("T 6", "T")
    prob = 2 * 96 * 24 * 95 / (312 * 311 * 310) * (1 - 24 / 309)
    assert result.mistakes[0].cost == pytest.approx(
        prob * (values[Action.SURRENDER] - values[Action.STAND])
    )
    assert str(result.mistakes[0]) == "T 6 v T: stands, should surrender, 0.055% per round"
    assert [(c.hand_type, c.hand, c.up_card) for c in result.chart if c.played != c.advised] == [
        ("hard", 16, 10)
    ]
    assert result.agreement < 1


def test_the_count_that_a_graded_policy_sees_moves_with_its_cards():
    def by_count(obs):
        return np.where(
            (obs["running_count"][:, 0] >= 1) | (obs["total"] > 16), Action.STAND, Action.HIT
        )

    rules = load_rules(FRESH, decks=1)
    played = simulate(by_count, rules, 1_000_000, env_kwargs=DICT)
    assert played.ev == pytest.approx(
        grade(by_count, rules, env_kwargs=DICT).ev, abs=4 * played.stderr
    )


def test_an_illegal_action_is_graded_as_the_stand_that_it_plays():
    def insures(obs):
        return np.full(len(obs), Action.INSURANCE)

    assert grade(insures, {"insurance": False}).ev == grade(stands, {"insurance": False}).ev


@pytest.mark.slow
def test_pairing_shrinks_the_error_of_a_difference():
    result = compare(["basic", "basic", "composition", "mimic"], FRESH, 300_000)
    first, twin, close, poor = result.entries
    assert (first.lead, twin.lead.ev, twin.lead.stderr) == (None, 0, 0)
    assert close.lead.stderr < close.simulation.stderr / 5
    assert poor.lead.ev == pytest.approx(poor.grade.ev - first.grade.ev, abs=4 * poor.lead.stderr)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate("basik"), "did you mean 'basic'"),
        (lambda: simulate("basic", rounds=0), "rounds must be"),
        (lambda: simulate("basic", seed=-1), "seed must be"),
        (lambda: simulate("basic", threads=0), "threads must be"),
        (lambda: simulate("basic", bets=(1, 2)), "only a counting system"),
        (lambda: simulate(3), "a policy is"),
        (lambda: grade(lambda obs: 1), "must return"),
        (lambda: grade(lambda obs: np.full(len(obs), 9)), "from 0 to 5, not 9"),
        (lambda: grade(lambda obs: np.ones((len(obs), 6))), "add up to 1"),
        (lambda: simulate("basic", env_kwargs={"rewards": 1}), "did you mean 'reward'"),
        (lambda: simulate("basic", other_players=1, env_kwargs={"other_players": 2}), "twice"),
        (lambda: simulate(stands, env_kwargs={"bets": (1, 8), "bankroll": 20}), "limit of money"),
        (lambda: compare([]), "needs a list"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_env_kwargs_seat_other_players_and_give_a_counter_its_bets():
    arguments = {"other_players": 6, "bets": (1, 8)}
    assert simulate("hi-lo", rounds=9999, env_kwargs=arguments) == simulate(
        "hi-lo", rounds=9999, **arguments
    )


def test_a_shoe_with_nothing_to_decide_has_no_agreement():
    assert grade("basic", shoe=[1, 0, 0, 0, 0, 0, 0, 0, 0, 3]).agreement is None


@pytest.mark.parametrize("tens", [4, 5, 6, 7, 9])
def test_in_a_shoe_of_tens_every_hand_pushes(tens):
    solution = solve("atlantic-city", [0] * 9 + [tens])
    graded = grade("basic", "atlantic-city", solution.shoe)
    assert (solution.values("T T", "T")[Action.SPLIT], graded.regret) == pytest.approx((0, 0))
    assert (solution.exact, graded.exact) == (False, False)


@settings(max_examples=20)
@given(any_rules, st.lists(st.integers(0, 9), min_size=4, max_size=9))
def test_values_stay_within_the_stake_when_the_shoe_can_run_out(rules, cards):
    shoe = np.minimum(np.bincount([*cards, 7, 7, 7], minlength=10), 4)
    values = solve(load_rules(rules, peek="never"), shoe).values("8 8", "8")
    stakes = {Action.DOUBLE: 2, Action.SPLIT: 2 * shoe[7], Action.HIT: 1 + rules.double_any_cards}
    assert all(abs(value) <= stakes.get(play, 1) + 1e-9 for play, value in values.items())


BETS = 1, 2, 4, 8


def test_the_money_figures_mean_what_they_say():
    """Against walks of a bankroll, with steps of the same mean and SD."""
    result = simulate(count_strategy(bets=BETS), rounds=10_000_000, bankroll=500)
    steps = np.random.default_rng(0).normal(100 * result.ev, 10 * result.sd, (2000, 4000))
    walks = steps.cumsum(axis=1)  # a point every 100 rounds
    assert result.profit_per_100 == pytest.approx(steps.mean(), abs=0.06)
    assert result.risk_of_ruin == pytest.approx((walks.min(axis=1) < -500).mean(), abs=0.04)
    assert (walks[:, round(result.n0 / 100)] > 0).mean() == pytest.approx(0.84, abs=0.025)
    kelly = 10_000 * result.ev / result.variance  # SCORE is the win of 100 such bets
    assert result.score == pytest.approx(kelly * steps.mean(), rel=0.03)
    losing = simulate("mimic", rounds=100_000)
    assert (losing.score, losing.n0, losing.risk_of_ruin) == (None, None, 1)


def test_money_figures_are_withheld_while_the_edge_is_in_doubt(cli):
    rules = load_rules(blackjack_pays=1.2, decks=8, hit_soft_17=True, penetration=0)
    lucky = simulate("basic", rules, 100, bankroll=300)
    assert (lucky.ev > 0, lucky.score, lucky.n0, lucky.risk_of_ruin) == (True, None, None, None)
    assert simulate("basic", rounds=1).interval == (-math.inf, math.inf)
    assert "+/- ?" in cli("simulate", "--rounds", 1)
    assert json.loads(cli("simulate", "--rounds", 1, "--json"))["stderr"] is None
