"""A counter's own game: ramps, indices, the count as it is taken, plans and drills."""

import json
import math
import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bj_gym import basic_strategy, compare, count_strategy, grade_shoe, load_rules, plan, simulate
from bj_gym._compiled.records import new_records
from bj_gym._inputs.errors import InputError
from bj_gym.bankroll.planning import moments
from bj_gym.counting import HI_LO, SYSTEMS
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.formats.ramps import read_ramp
from bj_gym.loading.binding import bind
from bj_gym.loading.settling import Terms
from bj_gym.terminal import drills
from bj_gym.true_count import count_buckets, counts, new_counter
from bj_gym.view import View

RAMP = {1: 2, 2: 4, 3: 8}
STARDUST = load_rules()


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
    assert "not both" in cli(*arguments, "--bets", "1,2", status=2)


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


@pytest.mark.full
def test_what_indices_and_a_side_count_add_in_play():
    def win(*count, **options):
        counter = count_strategy("stardust", *count, **options)
        return moments(counter.measured(), np.array(list(counter.ramp.values())))[0]

    none, some, every = (win(ramp=RAMP, indices=name) for name in ("none", "i18", "all"))
    plain, aces = (win("hi-opt-2", bets=(1, 8), side_count=side) for side in (None, "aces"))
    print(none, some, every, plain, aces)
    assert 0.5 < (some - none) / (every - none) < 0.97
    assert aces > plain + 0.001


@pytest.mark.full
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
    taken = counts(views, new_counter(HI_LO.as_taken(true_count, rounding), 6)).true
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
    room = Lockstep(bind(counter, Terms(other_players=1)), 500, 0)
    room.open()
    bets, profits = room.play(bind(counter))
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


@pytest.mark.full
def test_one_who_sits_out_is_measured_against_a_ceiling_that_may_too():
    counter = count_strategy(ramp={-99: 0, 1: 1})
    found = grade_shoe(counter, other_players=1, precision=1e-4)
    played = simulate(counter, rounds=5 * 10**7, other_players=1)
    print(found, played)
    assert found.ev == pytest.approx(played.ev, abs=3 * math.hypot(found.stderr, played.stderr))
    assert 0.5 < found.share < 1


@pytest.mark.parametrize(
    "text", ["+2:4, +3: 6.5", "TC2=4; tc 3 = 6.5", "3:6.5 2:4", "2+:4x,3+:6.5x"]
)
def test_ramps_as_people_type_them(text, tmp_path):
    assert read_ramp(text, STARDUST) == {2: 4, 3: 6.5}
    for content in (f"My ramp\n{text}\n", "count;bet\r\n+2;4\r\n3;6.5\r\n"):
        (tmp_path / "ramp.csv").write_text(content, "utf-16")
        assert read_ramp(tmp_path / "ramp.csv", STARDUST) == {2: 4, 3: 6.5}


def test_no_line_with_a_figure_is_taken_for_a_title(tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text('"count","bet"\n"\u20131","2"\n')
    assert read_ramp(path, STARDUST) == {-1: 2}
    for text in ("count,bet\n(1),2\n2,3", "minus one,2\n2,3"):
        path.write_text(text)
        with pytest.raises(InputError, match="line"):
            read_ramp(path, STARDUST)


@given(st.dictionaries(st.integers(-20, 20), st.sampled_from([0, 1, 2.5, 1000]), min_size=1))
def test_a_written_ramp_reads_back(ramp):
    assert read_ramp(",".join(f"{count}:{bet}" for count, bet in ramp.items()), STARDUST) == ramp


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,4,8", "each count its bet"),
        ("2:$5000", "in money"),
        ("2:6,5", "each count its bet"),
        ("1.5:2", "each count its bet"),
        ("2:1001", "limits"),
        ("2:0.5", "limits"),
        ("2:2,+2:3", "twice"),
        ("40:2", "go up to"),
        ("lost.csv", "cannot read"),
    ],
)
def test_a_bad_ramp_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        count_strategy(ramp=text)


def test_index_files_as_people_type_them(cli, tmp_path):
    def read(text):
        (tmp_path / "mine.txt").write_text(text)
        return [
            tuple(vars(i).values())[:4]
            for i in count_strategy(indices=tmp_path / "mine.txt").indices
        ]

    for text in (
        "My 4 indices\n\ninsurance +3\n16vT 0\n10,10 vs 5: +5  # rare\nA8 v 6 double 1\n",
        "Insurance=3; 16 v 10 stand @ 0; TTv5 split TC5; soft 19v6 +1 double",
        "hand;up;index\ninsure;3\n16;T;0\nT,T;5;5\nA,8;6;1\n",
    ):
        assert read(text) == [
            ("any", "A", "insurance", 3),
            ("hard 16", "T", "stand", 0),
            ("T,T", "5", "split", 5),
            ("soft 19", "6", "double", 1),
        ]
    for text, cause in {
        "16vT 0\n12v4 fold -1": "line 2",
        "16vT 0\n16v10 stand 1": "twice",
        "16vT 9": "its play",
        "10;10;5": "cannot be read",
        "16vT split 2": "no chart has",
        "A title": "no indices",
    }.items():
        with pytest.raises(InputError, match=cause):
            read(text)
    cli("chart", "--count", "hi-lo", "--ramp", "1:2", "--out", tmp_path / "all.csv")
    assert count_strategy(indices=tmp_path / "all.csv").indices == count_strategy().indices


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
    assert (tmp_path / "p.html").read_text().count("<table") == 4


def bankrolls(player, money, tables, rounds):
    """The shares of simulated bankrolls that go broke, and that end ahead."""
    room, held = Lockstep(player, tables, 0), np.full(tables, float(money))
    for _ in range(rounds):
        room.open()
        held += (held > 0) * room.play(player).profits
    return (held <= 0).mean(), (held > money).mean()


def test_a_flat_bettors_evening_agrees_with_simulated_ones():
    found = plan(250, load_rules("stardust", blackjack_pays=1.2, min_bet=10), hours=4)
    broke, ahead = bankrolls(bind("basic", Terms(found.rules)), 25, 4000, 400)
    assert (found.trip_risk, found.chance_ahead) == pytest.approx((broke, ahead), abs=0.03)
    assert found.win_per_hour == pytest.approx(-17.1, abs=0.3)
    assert next(iter(found.rule_costs.items())) == (
        "blackjack_pays=1.2, not 1.5",
        pytest.approx(13.6, abs=0.1),
    )


@pytest.mark.full
def test_the_planned_risk_agrees_with_simulated_bankrolls():
    rules = load_rules("stardust", decks=2, penetration=0.75)
    found = plan(150, rules, "hi-lo", risk=0.2, hours=300)
    broke, _ = bankrolls(bind(count_strategy(rules, ramp=found.ramp)), 150, 2000, 30_000)
    print(found.ramp, found.risk_of_ruin, found.trip_risk, broke)
    assert broke == pytest.approx(found.trip_risk, abs=0.025)
    assert found.trip_risk == pytest.approx(found.risk_of_ruin, abs=0.02)


def test_what_was_missed_comes_back_in_the_next_sitting(cli, tmp_path):
    flags = "--progress", tmp_path / "p.json", "--seed"
    first = cli("drill", "pairs", *flags, 0, keys="what\nr\nq\n")
    assert "0 of 1 right" in first
    (missed,) = json.loads((tmp_path / "p.json").read_text())["misses"]
    kept, cards = drills.Progress(tmp_path / "p.json"), drills.chart_cards(STARDUST, ("pair",))
    drawn = [kept.draw(cards, random.Random(seed)).question for seed in range(200)]
    assert drawn.count(missed) > 30
    for damaged in ('{"misses": {"a', "", '{"misses": [1]}', '{"decks": 6}'):
        (tmp_path / "p.json").write_text(damaged)
        assert "p.json is damaged" in cli("drill", *flags, 0, keys="r\n", status=2)
        assert (tmp_path / "p.json").read_text() == damaged


def test_the_drills_answers(cli):
    counter = count_strategy(
        load_rules("stardust", min_bet=5), ramp=RAMP, indices="i18", rounding="truncate"
    )
    answers = dict(
        card[:2]
        for card in [
            *drills.chart_cards(STARDUST, ("hard", "soft", "pair")),
            *drills.index_cards(counter),
            *drills.true_count_cards(counter, bets=False),
            *drills.true_count_cards(counter, bets=True),
        ]
    )
    assert [answers[f"{hand} v T?"] for hand in ("hard 16", "soft 18", "8,8")] == [
        "surrender",
        "hit",
        "split",
    ]
    assert (answers["Insure at +3?"], answers["Insure at +2?"]) == ("yes", "no")
    assert answers["Running count -5, 2 decks left: true count?"] == -2
    assert answers["Running count +7, 2.5 decks left: bet in $?"] == 20
    text = cli("drill", "countdown", "--count", "zen", "--seed", 1, keys="\n" * 8 + "99\n")
    cards = re.findall(r"(\w)  ", text.partition("row.")[2].partition("The count")[0])
    assert len(cards) == 49
    assert (
        f"Wrong: {sum(SYSTEMS['zen'].tags['A23456789T'.index(card)] for card in cards):g}." in text
    )
