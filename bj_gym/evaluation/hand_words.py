"""Hands and cards in words, such as "ten and six against a nine"."""

import numpy as np

from bj_gym._system.words import in_a_list
from bj_gym.game.view import View
from bj_gym.solver.hands import VALUES, all_hands, hand_indices

CARD_WORDS = "ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"


def plural(value: int) -> str:
    word = CARD_WORDS[value - 1]
    return f"{word}es" if word == "six" else f"{word}s"


def cards_in_words(view: View) -> str:
    """The cards of a hand, with an ace first and then from high to low."""
    if view.pair:
        return f"a pair of {plural(view.pair)}"
    cards = np.repeat(VALUES, all_hands().counts[hand_indices(np.array(view.key))])
    return in_a_list(CARD_WORDS[value - 1] for value in sorted(cards, key=lambda v: (v > 1, -v)))


def against(view: View) -> str:
    word = CARD_WORDS[view.up - 1]
    return f"against {'an' if word[0] in 'ae' else 'a'} {word}"


def decision_in_words(view: View) -> str:
    """Name a decision by its two cards, or by its total if it has more."""
    total = f"a {'soft' if view.soft else 'hard'} {view.total} of three or more cards"
    return f"{cards_in_words(view) if view.length == 2 else total} {against(view)}"


def signed(count: int) -> str:
    return f"{count:+d}" if count else "0"
