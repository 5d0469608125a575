"""A card that is followed to the letter is the strategy that was priced."""

import re

import numpy as np
import pytest

from bj_gym import Action, count_strategy, load_policy, solve
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.game.cards import RANKS
from bj_gym.report.card_words import HOW_TO_READ, INDEX_KEY, index_rows
from bj_gym.strategy.chart import basic_strategy
from random_games import CASES, random_rules


def follow_the_card(codes, rows, hand, up, count, legal):
    """The play of a reader who has the chart and its indices, and obeys `HOW_TO_READ`."""

    def index_says(hand, play):
        for row_hand, words, counts in rows:
            match = re.search(rf"\b{up}:([+-]\d+)( or less)?", counts)
            if row_hand == hand and words.startswith(play) and match:
                return count <= int(match[1]) if match[2] else count >= int(match[1])
        return None

    def cell(hand):
        row = next(row for row in SHOWN_ROWS if row_name(row) == hand)
        return codes[row, RANKS.index(up) + 1].upper()

    def is_called_for(play, letter, or_total=True):
        called_for = index_says(hand, play)
        if called_for is None and or_total and total:
            called_for = index_says(total, play)
        if called_for is None and cell(hand)[-1] == "P" and play in ("double", "stand"):
            return letter in cell(total) if total else False
        return letter in cell(hand) if called_for is None else called_for

    value = RANKS.index(hand[0]) + 1 if "," in hand else 0
    total = f"hard {2 * value}" if value > 2 else None
    splits = bool(value) and is_called_for("split", "P")
    for play, called_for in (
        (Action.SURRENDER, is_called_for("surrender", "R", or_total=not splits)),
        (Action.SPLIT, splits),
        (Action.DOUBLE, is_called_for("double", "D")),
        (Action.STAND, is_called_for("stand", "S")),
    ):
        if called_for and play in legal:
            return play
    return Action.HIT


def test_the_card_states_the_order_and_the_notation_that_its_reader_here_follows():
    assert "in this order: surrender, split, double, stand." in HOW_TO_READ
    assert "T:+3 means against a dealer's ten, at a count of +3 or more" in INDEX_KEY


@pytest.mark.parametrize("case", [CASES[0], *CASES[4:24]])
def test_a_printed_card_read_back_is_the_strategy_that_was_priced(case):
    rng = np.random.default_rng(case)
    usual = {"penetration": 0.5, "charlie": 0, "max_hands": 4, "double_any_cards": False}
    rules = random_rules(rng, decks=6, surrender="late", split_by="value", **usual)
    counter = count_strategy(rules, indices=["i18+fab4", "all", "fab4"][case % 3])
    codes = basic_strategy(rules).codes()
    rows = index_rows(counter.indices, codes)[1:]
    hands = {f"hard {t}": f"T {t - 10}" for t in range(12, 20)}
    hands |= {f"hard {t}": f"2 {t - 2}" for t in range(5, 12)}
    hands |= {f"soft {t}": f"A {t - 11}" for t in range(13, 21)}
    hands |= {f"{card},{card}": f"{card} {card}" for card in RANKS[:10]}
    for name, cards in hands.items():
        for up in RANKS[:10]:
            legal = solve(rules).values(cards, up)
            for count in range(-4, 7, 2):
                played = counter.advise_at(count, cards, up)
                read = follow_the_card(codes, rows, name, up, count, legal)
                assert read == played, (name, up, count)
    assert load_policy(counter).table is counter.table
