"""Describes a decision as a text prompt, using only the rules and a view, so no card can leak."""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.words import counted
from bj_gym.game.actions import PLAYS, Action, actions_in
from bj_gym.game.cards import ACE
from bj_gym.game.rules import Rules, rule_words
from bj_gym.game.view import View

FORMAT = 2
ENDING = 'End your reply with a line of "Answer:" and one legal play, such as "Answer: stand".'
_CARDS = ["", "an ace", *(f"{'an' if n == 8 else 'a'} {n}" for n in range(2, 11))]
_PEEKS = {
    "always": "The dealer checks for blackjack before you play.",
    "ace": "The dealer checks for blackjack only under an ace; else it takes only your first bet.",
    "never": "The dealer does not check for blackjack.",
}
_DOUBLES = {
    "any": "any total",
    "9-11": "hard 9 to 11",
    "10-11": "hard 10 or 11",
    "soft-or-11": "a soft total, or 11 or less",
}


def situation_codes(views: Array) -> Array:
    """An integer for each view. Under one set of rules, equal integers mean equal prompts."""
    parts = [views[name] for name in ("total", "soft", "pair", "up")]
    return np.asarray(
        np.ravel_multi_index((*parts, views["legal"] % 2**PLAYS), (32, 2, 11, 11, 64))
    )


def prompt_for(rules: Rules, view: View) -> str:
    hand = f"{'soft' if view.soft else 'hard'} {view.total}"
    if view.pair:
        hand += f", a pair of {'aces' if view.pair == ACE else f'{view.pair}s'}"
    plays = actions_in(int(view.legal))
    offer = ""
    if Action.INSURANCE in plays:
        offer = " Insurance is offered; to decline it, answer stand."
    elif plays == [Action.STAND, Action.SURRENDER]:
        offer = " Surrender is offered before the dealer checks; to play on, answer stand."
    return (
        f"You are playing blackjack. {_rules_in_words(rules)}\n"
        f"Your hand is {hand}. The dealer shows {_CARDS[view.up]}.{offer}\n"
        f"Legal plays: {', '.join(play.name.lower() for play in plays)}.\n"
        f"{ENDING}"
    )


# fmt: off
_SETTLED = {
    "decks", "penetration", "burn_cards", "hit_soft_17", "peek", "blackjack_pays", "insurance",
    "surrender", "double_on", "double_after_split", "double_any_cards", "split_by", "max_hands",
    "resplit_aces", "hit_split_aces", "natural_beats_21", "stand_on_21", "player_natural_beats_21",
}
# fmt: on
"""The rules that stored prompts state in their own words, or leave out. Others are declared."""


@lru_cache(maxsize=256)
def _rules_in_words(rules: Rules) -> str:
    decks = "Infinite decks" if rules.infinite else counted(rules.deck_count, "deck")
    facts = [
        f"{decks}. The dealer {'hits' if rules.hit_soft_17 else 'stands on'} soft 17.",
        f"Blackjack pays {rules.blackjack_pays:g} to 1.",
        _PEEKS[rules.peek],
    ]
    if rules.double_on != "none":
        cards = "any number of cards" if rules.double_any_cards else "two cards"
        after = "also" if rules.double_after_split else "but not"
        facts.append(
            f"You may double {cards} of {_DOUBLES[rules.double_on]}, {after} after a split."
        )
    if rules.max_hands != 1:
        draws = "may draw" if rules.hit_split_aces else "get one card"
        again = "may" if rules.resplit_aces else "may not"
        facts.append(f"You may split to {rules.max_hands or 'any number of'} hands.")
        facts.append(f"Split aces {draws}, and {again} be split again.")
    if rules.surrender != "none":
        facts.append(f"Surrender is {rules.surrender.replace('-ten', ', but not against an ace')}.")
    others = (text for name, text in rule_words(rules).items() if name not in _SETTLED)
    facts += [f"{text[0].upper()}{text[1:]}." for text in others]
    if not rules.natural_beats_21:
        facts.append("The dealer's blackjack only ties a drawn 21.")
    if not rules.player_natural_beats_21:
        facts.append("Your blackjack only ties a drawn 21.")
    return " ".join(facts)
