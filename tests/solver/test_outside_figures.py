"""Against outside figures (see data/README.md). A sample, or with `--full`, every row."""

import csv
import json
from dataclasses import fields
from functools import cache

import numpy as np
import pytest

from bj_gym import Action, Rules, basic_strategy, grade, load_rules, simulate, solve
from bj_gym.charts.cells import SHOWN_ROWS
from bj_gym.game.cards import full_shoe
from bj_gym.solver.dealer import Cases, dealer_odds
from bj_gym.strategy.ramps import measure
from places import DATA
from playing import play

EVERY = {"round_ev": 3, "hand_ev": 11, "depleted_ev": 2, "chart_ev": 5, "dealer": 3}

DICT = {"observation": "dict"}


@cache
def rows(name):
    with (DATA / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def rules_of(row):
    return Rules(**{rule.name: row[rule.name] for rule in fields(Rules) if rule.name in row})


def pytest_generate_tests(metafunc):
    """An argument named after a data file takes that file's rows."""
    name = next(name for name in metafunc.fixturenames if name.endswith("_row"))
    step = 1 if metafunc.config.getoption("--full") else EVERY.get(name[:-4], 1)
    metafunc.parametrize(name, rows(name[:-4])[::step])


def test_scripted_round(rounds_row):
    result = play(rounds_row["cards"], rounds_row["actions"], **json.loads(rounds_row["rules"]))
    assert result.done
    assert result.profit == float(rounds_row["profit"])
    assert result.info["running_count"] == float(rounds_row["running_count"])


def test_round_value(round_ev_row):
    solution = solve(rules_of(round_ev_row))
    assert solution.exact
    assert solution.ev == pytest.approx(float(round_ev_row["ev"]), abs=1e-9)


def test_depleted_shoe(depleted_ev_row):
    shoe = [depleted_ev_row[f"n{value}"] for value in range(1, 11)]
    assert solve(rules_of(depleted_ev_row), shoe).ev == pytest.approx(
        float(depleted_ev_row["ev"]), abs=1e-9
    )


def test_other_rules(other_rules_ev_row):
    assert solve(rules_of(other_rules_ev_row)).ev == pytest.approx(
        float(other_rules_ev_row["ev"]), abs=3e-5
    )


def test_hand_values(hand_ev_row):
    values = solve(rules_of(hand_ev_row)).values(hand_ev_row["cards"], hand_ev_row["up_card"])
    assert Action.STAND in values
    for action, value in values.items():
        expected = -0.5 if action == Action.SURRENDER else float(hand_ev_row[action.name.lower()])
        assert value == pytest.approx(expected, abs=1e-9)


def test_dealer_totals(dealer_row):
    rules = rules_of(dealer_row)
    odds = dealer_odds(
        Cases.of(full_shoe(rules.decks)),
        np.zeros((1, 10), int),
        [0],
        [int(dealer_row["up_card"]) - 1],
        rules,
    )[:, 0]
    names = "p17", "p18", "p19", "p20", "p21", "blackjack", "bust"
    assert [*odds, 1 - odds.sum()] == pytest.approx([float(dealer_row[n]) for n in names], abs=1e-9)


def published_chart(rules):
    """{(hand type, hand, up card): the plays to try}, with DAS and surrender resolved."""
    decks, das = str(rules.decks) if rules.decks < 3 else "4-8", rules.double_after_split
    chart = {}
    for row in rows("basic_strategy"):
        if (row["decks"], row["hit_soft_17"]) == (decks, str(rules.hit_soft_17).lower()):
            code = row["action"].upper()
            if code == "RPN":
                code = "P" if das else "RP"
            elif code[0] == "P" and code[1:]:
                code = "P" if das else code[1:]
            code = code.replace("R", "") if rules.surrender == "none" else code
            chart[row["hand_type"], int(row["hand"]), int(row["up_card"])] = code
    return chart


def chart_policy(chart):
    """A pair that may not be split is played by its total."""
    table = np.zeros((22, 2, 11, 11, 4), int)
    for total, soft, pair, up in np.ndindex(table.shape[:4]):
        by_total = chart.get(("soft" if soft else "hard", total, up), "H")
        codes = chart.get(("pair", pair, up), "") + by_total + "H"
        table[total, soft, pair, up] = ["SHDPR".index(c) for c in (codes + "SS")[:4]]

    def policy(obs):
        orders = table[obs["total"], obs["soft"], obs["pair"], obs["up_card"]]
        legal = np.take_along_axis(obs["action_mask"], orders, axis=1)
        return orders[np.arange(len(orders)), legal.argmax(axis=1)]

    return policy


@pytest.mark.slow
def test_chart(chart_ev_row):
    rules, value = rules_of(chart_ev_row), float(chart_ev_row["ev"])
    published, ours = published_chart(rules), basic_strategy(rules)
    assert grade(chart_policy(published), rules, env_kwargs=DICT).ev == pytest.approx(
        value, abs=1e-9
    )
    assert ours.ev >= value - 2e-6
    assert grade(ours).ev == pytest.approx(ours.ev, abs=1e-12)
    mine = {(*SHOWN_ROWS[row], up): code.upper() for (row, up), code in ours.codes().items()}
    for cell, code in mine.items():
        if not code.startswith(published[cell]) and not published[cell].startswith(code):
            theirs = grade(chart_policy(mine | {cell: published[cell]}), rules, env_kwargs=DICT)
            assert theirs.ev <= grade(chart_policy(mine), rules, env_kwargs=DICT).ev + 1e-12, cell


@pytest.mark.slow
def test_cut_card(cut_card_row, request):
    """The cut card costs 0.02 to 0.06 points, so the edge is measured with the luck taken out."""
    rules = load_rules(rules_of(cut_card_row), penetration=0.75)
    chart = basic_strategy(rules)
    (edge,) = measure(rules, chart.table, np.zeros(1), 16_000_000).edges
    result = simulate(chart, rounds=4 * 10**8 if request.config.getoption("--full") else 10**7)
    print(cut_card_row, edge, result, result.variance)
    assert edge == pytest.approx(float(cut_card_row["ev"]), abs=2e-4 + 1e-4)
    assert edge < chart.ev - 1e-4
    assert result.ev == pytest.approx(edge, abs=1e-4 + 3 * result.stderr)
    if cut_card_row["variance"]:
        assert result.variance == pytest.approx(float(cut_card_row["variance"]), abs=0.01)
