"""A counter's own game: ramps, indices, and the count as it is taken."""

import json
import math

import numpy as np
import pytest

from bj_gym import (
    Action,
    basic_strategy,
    compare,
    count_strategy,
    grade,
    grade_shoe,
    load_rules,
    simulate,
)
from bj_gym._compiled.records import new_records
from bj_gym._inputs.errors import InputError
from bj_gym.bankroll.planning import moments
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.game.counting import HI_LO, SYSTEMS, load_count
from bj_gym.game.true_count import count_buckets, counts, new_counter
from bj_gym.game.view import View
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions

RAMP = {1: 2, 2: 4, 3: 8}


def test_the_mean_bet_at_each_count_is_as_typed(cli):
    arguments = "simulate", "--policy", "hi-lo", "--ramp", "1:2,2:3,4:6.5", "--rounds", "3e5"
    rows = json.loads(cli(*arguments, "--json"))["by_count"]
    assert len(rows) > 15
    for row in rows:
        count = row["true_count"]
        assert row["mean_bet"] == (
            6.5 if count >= 4 else 3 if count >= 2 else 2 if count == 1 else 1
        )
    text = " ".join(cli(*arguments, "--set", "min_bet=10").split())
    assert "ramp 1 ($10), 2 ($20) from +1, 3 ($30) from +2, 6.5 ($65) from +4" in text
    assert "ramp 1, 8 from" in simulate("hi-lo", rounds=10, bets=(1, 2, 4, 8)).conditions
    assert "needs a counting system" in cli("simulate", "--ramp", "1:2", status=2)
    assert "without a ramp" in cli(*arguments, "--bets", "1,2", status=2)


def test_with_no_indices_play_is_basic_strategys():
    assert (count_strategy(indices="none").table.plays == basic_strategy().table.plays).all()


def test_the_illustrious_18_take_most_but_not_all_of_the_gain():
    rules = load_rules("stardust", surrender="none")
    values = count_strategy(rules, ramp=RAMP).index_values()
    chosen = count_strategy(rules, indices="i18").indices
    assert len(chosen) == 18
    assert 0.6 < sum(values[index] for index in chosen) / sum(values.values()) < 0.97
    best = count_strategy(rules, ramp=RAMP, indices=3).indices
    assert best == list(values)[:3]
    assert best[0].play == "insurance"


@pytest.mark.slow
def test_what_indices_and_a_side_count_add_in_play():
    def win(*count, **options):
        counter = count_strategy("stardust", *count, **options)
        return moments(counter.measured(), np.array(list(counter.ramp.values())))[0]

    none, some, every = (win(ramp=RAMP, indices=name) for name in ("none", "i18", "all"))
    plain, aces = (win("hi-opt-2", bets=(1, 8), side_count=side) for side in (None, "aces"))
    print(none, some, every, plain, aces)
    assert 0.5 < (some - none) / (every - none) < 0.97
    assert aces > plain + 0.001


@pytest.mark.slow
def test_a_side_count_changes_the_bets_alone_in_both_simulators(cli, tmp_path):
    options = {"ramp": {2: 8}, "true_count": "half-deck", "rounding": "round"}
    plain, aces = (
        count_strategy("stardust", "hi-opt-2", side_count=s, **options) for s in (None, "aces")
    )
    assert (plain.table.plays == aces.table.plays).all()
    assert aces.betting_correlation > plain.betting_correlation + 0.05
    views = new_records(View)
    views["unseen"] = 12, *[8] * 8, 32  # a count of 0, with four aces too many
    assert [each.bets[each.decide(views)[0] - 6] for each in (plain, aces)] == [1, 8]
    for entry in compare([aces, aces], rounds=20_000).entries:
        assert all(
            row.mean_bet == (8 if row.true_count >= 2 else 1) for row in entry.simulation.by_count
        )
    flags = [
        "--ramp",
        "2:8",
        "--true-count",
        "half-deck",
        "--rounding",
        "round",
        "--side-count",
        "aces",
    ]
    cli("chart", "--count", "hi-opt-2", *flags, "--out", tmp_path / "mine.json")
    assert simulate(tmp_path / "mine.json", rounds=50_000) == simulate(aces, rounds=50_000)
    with pytest.raises(InputError, match="adds nothing"):
        count_strategy(side_count="aces")


@pytest.mark.parametrize(
    ("true_count", "rounding", "found"),
    [
        ("exact", "floor", [2, -3]),  # 7 over 2.69 decks
        ("exact", "truncate", [2, -2]),
        ("exact", "round", [3, -3]),
        ("half-deck", "round", [3, -3]),
        ("whole-deck", "round", [2, -2]),
        ("running", "floor", [7, -7]),
    ],
)
def test_the_count_as_people_take_it(true_count, rounding, found):
    views = new_records(View, 2)
    views["unseen"][:, 6], views["unseen"][0, 9], views["unseen"][1, 1] = 133, 7, 7
    taken = counts(views, new_counter(HI_LO.with_estimation(true_count, rounding), 6)).true
    assert (count_buckets(taken, 20) - 20).tolist() == found


def test_ko_is_played_on_its_running_count():
    ko = count_strategy("stardust", "ko", true_count="running", ramp={-4: 8})
    # Half-way to the cut card 3.75 decks are left, and at any depth +4 is a true count of +4.
    true = count_strategy("stardust", "ko").indices[0].count
    assert ko.indices[0].count == pytest.approx(4 + 3.75 * (true - 4), abs=2)
    edges = ko.measured(4_000_000).edges[np.array([-14, -2]) + ko.table.max_count]
    assert edges[0] < 0 < edges[1]
    assert simulate(ko, rounds=10**6).ev > 0


def test_sitting_out_leaves_the_cards_to_the_others():
    counter = count_strategy(ramp={-99: 0, 1: 1})
    room = Lockstep(bind(counter, PolicyOptions(other_players=1)), 500, 0)
    room.open()
    bets, profits = room.play(bind(counter, PolicyOptions()))
    assert 100 < (bets == 0).sum() < 480
    assert not profits[bets == 0].any()
    assert (room.tables["hands"]["seat"][bets == 0, :1] == 0).all()
    used = room.tables["position"] - room.tables["round_start"]
    assert used[bets == 0].mean() < used[bets > 0].mean() - 2
    played = simulate(counter, rounds=2 * 10**6, other_players=1)
    assert played.interval[0] > 0
    assert all(row.mean_bet == (row.true_count >= 1) for row in played.by_count)
    with pytest.raises(InputError, match="other_players"):
        simulate(counter, rounds=10)


@pytest.mark.slow
def test_one_who_sits_out_is_measured_against_a_ceiling_that_may_too():
    counter = count_strategy(ramp={-99: 0, 1: 1})
    found = grade_shoe(counter, other_players=1, precision=1e-4)
    played = simulate(counter, rounds=5 * 10**7, other_players=1)
    print(found, played)
    assert found.ev == pytest.approx(played.ev, abs=3 * math.hypot(found.stderr, played.stderr))
    assert 0.5 < found.share < 1


def test_a_pair_that_is_played_as_a_total_has_that_totals_index():
    at = count_strategy(indices="i18+fab4").advise_at
    assert at(6, "5 5", "T") == at(6, "6 4", "T") == Action.DOUBLE
    assert at(6, "7 7", "T") == at(6, "T 4", "T") == Action.SURRENDER
    assert (at(6, "5 5", "A"), at(0, "5 5", "A")) == (Action.DOUBLE, Action.HIT)
    assert count_strategy().advise_at(0, "8 8", "9") == Action.SPLIT


def test_tags_may_be_given_by_card_and_the_books_order_is_refused():
    by_card = {"A": -1, "2-6": 1, "7-9": 0, 10: -1, "K": -1}
    for source in (by_card, "2-6:+1, 7-9:0, T-A:-1", "A=-1 2-6=1 7-9=0 10=-1"):
        assert load_count(source).tags == HI_LO.tags
    assert grade("2-6:1,7-9:0,T-A:-1").ev == grade("hi-lo").ev
    with pytest.raises(ValueError, match="no tag for 7, 8, 9"):
        load_count("2-6:1,T-A:-1")
    for system in SYSTEMS.values():
        with pytest.raises(ValueError, match="give them by card"):
            load_count([*system.tags[1:], system.tags[0]])
        assert load_count(system.tags).tags == system.tags
