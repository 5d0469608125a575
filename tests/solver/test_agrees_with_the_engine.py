"""The engine and the solver share no rules, so each checks the other."""

import numpy as np
import pytest

from bj_gym import Action, composition_strategy, grade, load_rules, simulate, solve
from bj_gym.charts.table import PolicyTable
from bj_gym.engine.live_table import LiveTable
from bj_gym.engine.state import OVER, new_tables, seed_tables
from bj_gym.game.cards import RANKS
from bj_gym.game.situations import INSURANCE_SITUATION, SITUATIONS
from bj_gym.game.view import legal_masks
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions
from bj_gym.strategy.base import TableStrategy
from playing import CHOICES, first_legal, rules_from

STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURANCE = Action

MIXES = [
    rules_from(
        {
            name: values[np.random.default_rng([seed, place]).integers(len(values))]
            for place, (name, values) in enumerate(CHOICES.items())
        }
    )
    for seed in range(16)
]


def reckless(rules):
    """A table of random plays that splits and insures whenever it can, to exercise rare rules."""
    legal = legal_masks(np.arange(SITUATIONS) % 16 * 2 + 1, 6)
    scores = np.random.default_rng(0).random(legal.shape) + 9 * (np.arange(6) == SPLIT)
    plays = (scores * legal).argmax(axis=1).astype(np.int8)
    plays[INSURANCE_SITUATION] = INSURANCE
    return TableStrategy("reckless", rules, PolicyTable(plays[None]))


@pytest.mark.slow
@pytest.mark.parametrize("changes", MIXES, ids=range(len(MIXES)))
def test_simulated_and_exact_values_agree(changes):
    rules = load_rules(changes, penetration=0)
    for policy in (reckless(rules), "basic"):
        result = simulate(policy, rules, 2_000_000, seed=1)
        assert result.ev == pytest.approx(grade(policy, rules).ev, abs=4 * result.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("changes", MIXES[:3], ids=range(3))
def test_best_play_earns_what_solve_says(changes):
    rules = load_rules(changes, penetration=0)
    result = simulate(composition_strategy(rules), rounds=1_000_000)
    assert grade("composition", rules).regret == pytest.approx(0, abs=1e-12)
    assert result.ev == pytest.approx(solve(rules).ev, abs=4 * result.stderr)


def test_an_unchecked_ten_changes_no_odds():
    assert solve({"peek": "ace"}).ev == solve({"peek": "always"}).ev > solve({"peek": "never"}).ev


def enumerate_rounds(player, rules, ranks):
    """The exact mean of the engine's rounds, over every order of a shoe of few ranks."""
    live = LiveTable(new_tables(rules))
    seed_tables(live.tables, 0)
    live.open_round()
    live.state.ordered, fresh = 52 * rules.decks, live.tables.view(np.uint8)
    rng, cards = np.random.default_rng(0), [4 * RANKS.index(rank) for rank in ranks]

    def explore(state, move, drawn):
        """From `state`, make `move`, given the cards `drawn` so far; branch if it needs more."""
        fresh[:] = state
        table = live.state
        table.cards[: len(drawn)] = drawn
        live.deal() if move is None else live.act(move)
        if table.position > len(drawn):
            left = [
                count - drawn.count(card) for card, count in zip(cards, ranks.values(), strict=True)
            ]
            return sum(
                n * explore(state, move, [*drawn, card])
                for card, n in zip(cards, left, strict=True)
                if n
            ) / sum(left)
        if table.phase == OVER:
            return table.seats[0].profit
        return explore(fresh.copy(), player.choose(live.views(0), rng)[0], drawn)

    return explore(fresh.copy(), None, [])


SMALL = {"decks": 2, "burn_cards": 0}


def shoe_of(ranks):
    return np.bincount([min(RANKS.index(rank), 9) for rank in ranks], list(ranks.values()), 10)


def nines_only(obs):
    return np.where(obs["pair"] == 9, SPLIT, STAND)


def by_total(obs):
    """Gives up a soft hand, even a natural, or else doubles it; and stands on the rest."""
    return np.where(obs["soft"], first_legal(INSURANCE, SURRENDER, DOUBLE, STAND)(obs), STAND)


def by_waiting(obs):
    """Resplits only as the last hand, and plays a hand differently while others wait."""
    return np.where(
        obs["waiting"] > 0, first_legal(DOUBLE, STAND)(obs), first_legal(SPLIT, STAND)(obs)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "ranks", "policy"),
    [
        ({}, {"9": 8, "T": 8}, first_legal(SPLIT, STAND)),
        ({"max_hands": 0}, {"9": 6, "T": 14}, nines_only),
        ({}, {"9": 8, "T": 8}, by_waiting),
        (
            {"split_by": "rank", "decks": 1, "max_hands": 3},
            dict.fromkeys("TJQK", 4),
            first_legal(SPLIT, HIT, STAND),
        ),
        (
            {"peek": "ace", "max_hands": 2},
            {"A": 3, "9": 8, "T": 8},
            first_legal(INSURANCE, SPLIT, DOUBLE, STAND),
        ),
        (
            {"peek": "never", "max_hands": 2},
            {"A": 3, "9": 8, "T": 8},
            first_legal(INSURANCE, SPLIT, SURRENDER, STAND),
        ),
        ({"resplit_aces": True, "max_hands": 3}, {"A": 5, "T": 12}, first_legal(SPLIT, STAND)),
        (
            {"charlie": 3, "hit_soft_17": True, "peek": "never"},
            {"A": 3, "6": 8, "T": 8},
            first_legal(HIT, STAND),
        ),
        *(
            ({"surrender": kind, "peek": peek, "stand_on_21": False}, {"A": 3, "T": 14}, by_total)
            for kind in ("early", "early-ten")
            for peek in ("always", "ace", "never")
        ),
        ({"surrender": "none", "peek": "ace", "stand_on_21": False}, {"A": 3, "T": 14}, by_total),
        *(
            (
                {"player_natural_beats_21": False, "peek": peek},
                {"A": 3, "5": 3, "6": 3, "T": 8},
                by_total,
            )
            for peek in ("always", "never")
        ),
    ],
    ids=range(17),
)
def test_grade_is_the_exact_mean_of_the_engines_rounds(changes, ranks, policy):
    rules = load_rules(SMALL | changes)
    player = bind(policy, PolicyOptions(rules, {"observation": "dict"}))
    assert grade(player, shoe=shoe_of(ranks)).ev == pytest.approx(
        enumerate_rounds(player, rules, ranks), abs=1e-10
    )


def doubles_late(obs):
    return np.where(obs["cards"] > 2, first_legal(DOUBLE, STAND)(obs), first_legal(HIT, STAND)(obs))


SPLITS, DOUBLES = first_legal(SPLIT, STAND), first_legal(DOUBLE, STAND)

SURRENDERS = first_legal(INSURANCE, SURRENDER, STAND)

ACES = {"A": 5, "T": 14}

WHERE_A_RULE_SHOWS = [
    ("hit_soft_17", True, {"A": 2, "6": 8, "T": 8}, first_legal(STAND)),
    ("peek", "never", ACES, DOUBLES),
    ("blackjack_pays", 1.2, ACES, first_legal(STAND)),
    ("insurance", False, ACES, first_legal(INSURANCE, STAND)),
    ("surrender", "none", ACES, first_legal(SURRENDER, STAND)),
    ("double_on", "9-11", {"A": 2, "9": 8, "T": 8}, DOUBLES),
    ("double_on", "10-11", {"4": 2, "5": 2, "T": 14}, DOUBLES),
    ("double_on", "soft-or-11", {"A": 2, "9": 8, "T": 8}, DOUBLES),
    (
        "double_after_split",
        False,
        {"9": 3, "T": 14},
        lambda s: np.where(s["pair"] == 9, SPLITS(s), DOUBLES(s)),
    ),
    ("double_any_cards", True, {"2": 2, "9": 8, "T": 8}, doubles_late),
    ("split_by", "rank", dict.fromkeys("TJQK", 8), first_legal(SPLIT, HIT, STAND)),
    ("max_hands", 2, {"9": 6, "T": 14}, nines_only),
    ("resplit_aces", True, ACES, lambda s: np.where(s["pair"] == 1, SPLITS(s), STAND)),
    (
        "hit_split_aces",
        True,
        {"A": 2, "9": 8, "T": 8},
        lambda s: np.where(s["pair"] == 1, SPLITS(s), s["soft"]),
    ),
    ("surrender", "early", ACES, SURRENDERS),
    ("surrender", "early-ten", ACES, SURRENDERS),
    ("double_on", "none", ACES, DOUBLES),
    ("natural_beats_21", False, {"A": 3, "T": 14}, first_legal(HIT, STAND)),
    ("player_natural_beats_21", False, {"A": 3, "5": 3, "6": 3, "T": 8}, first_legal(STAND)),
    ("stand_on_21", False, {"A": 3, "T": 14}, first_legal(HIT, STAND)),
    ("charlie", 3, {"2": 2, "9": 8, "T": 8}, first_legal(HIT, STAND)),
]

NO_BEARING_ON_A_ROUNDS_VALUE = {
    "decks",
    "penetration",
    "burn_cards",
    "show_burn",
    "face_up",
    "min_bet",
    "max_bet",
}


def test_every_rule_that_moves_a_rounds_value_is_enumerated():
    assert {case[0] for case in WHERE_A_RULE_SHOWS} == CHOICES.keys() - NO_BEARING_ON_A_ROUNDS_VALUE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "value", "ranks", "policy"),
    WHERE_A_RULE_SHOWS,
    ids=[f"{c[0]}={c[1]}" for c in WHERE_A_RULE_SHOWS],
)
def test_the_solver_matches_an_engine_that_keeps_a_rule_and_not_one_that_ignores_it(
    rule, value, ranks, policy
):
    ignoring = load_rules(
        SMALL | {"split_by": {"max_hands": 2}, "natural_beats_21": {"peek": "never"}}.get(rule, {})
    )
    keeping = load_rules(ignoring, **{rule: value})
    player = bind(policy, PolicyOptions(keeping, {"observation": "dict"}))
    exact = grade(player, shoe=shoe_of(ranks)).ev
    assert enumerate_rounds(player, keeping, ranks) == pytest.approx(exact, abs=1e-10)
    assert enumerate_rounds(player, ignoring, ranks) != pytest.approx(exact, abs=1e-6)
