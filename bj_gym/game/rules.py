"""The rules of a table. Each is declared once, with its reader, its wording and its encoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any, Literal

from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import (
    Reader,
    as_bool,
    as_int,
    as_list,
    check_fields,
    in_money,
    number,
    one_of,
    whole,
    yes_or_no,
)
from bj_gym._system.words import counted
from bj_gym.game.cards import ACE, TEN, full_shoe, value_name

_PEEKS = {
    "always": "dealer peeks for blackjack",
    "ace": "dealer peeks under an ace only, and a dealer blackjack takes only the original bet",
    "never": "no peek, and a dealer blackjack takes all bets",
}
_DOUBLES = {
    "any": "double any two cards",
    "9-11": "double on hard 9 to 11",
    "10-11": "double on hard 10 or 11",
    "soft-or-11": "double on soft hands or 11 or less",
    "none": "no doubling",
}
_SURRENDERS = {
    "late": "late surrender",
    "none": "no surrender",
    "early": "early surrender",
    "early-ten": "early surrender except against an ace",
}
_PAIRS = {"value": "split any two tens", "rank": "split tens of one rank only"}
PEEKS, DOUBLES, SURRENDERS = tuple(_PEEKS), tuple(_DOUBLES), tuple(_SURRENDERS)
MAX_DECKS = 8
MAX_HANDS = 128
"""Eight decks hold 128 tens, so no seat can split to more hands."""
MAX_BET = 10**9


def _decks(name: str, value: object) -> int | str:
    if slug(value) in ("inf", "infinite", "infinity"):
        return "inf"
    try:
        return as_int(name, value, 1, MAX_DECKS)
    except InputError as error:
        raise InputError(f"{error}; or else inf") from None


Wording = Callable[[Any], str]
"""Gives a rule in words for a set of `Rules`, or "" if those rules need no word about it."""


def _rule(
    default: Any,
    read: Reader,
    meaning: str,
    words: Wording = lambda _: "",
    observed: tuple[int, Callable[[Any], Any]] | None = None,
) -> Any:
    """Declare a rule. `meaning` is for help texts, and `words` for reports and printed cards.

    `observed` is the rule's first column among the rules of an observation, and a function from its
    value to its numbers there, each from 0 to 1. Adding columns would need a new env id.
    """
    declared = {"read": read, "meaning": meaning, "words": words, "observed": observed}
    return field(default=default, metadata=declared)


def _inverse(value: Any) -> float:
    return 0 if value in (0, "inf") else float(1 / value)


def _flags(choices: Sequence[str]) -> Callable[[str], list[bool]]:
    return lambda value: [value == choice for choice in choices[1:]]


def _no(is_allowed: bool) -> str:
    return "" if is_allowed else "no "


def _odds(pays: float) -> str:
    return "{}:{}".format(*Fraction(pays).limit_denominator(100).as_integer_ratio())


def _dealt(penetration: float) -> str:
    return f"{100 * penetration:g}% penetration" if penetration else "a shuffle after every round"


@dataclass(frozen=True)
class Rules:
    """The rules of a blackjack table.

    Every value is validated, and text such as `"yes"`, `"75%"` or `"3:2"` is parsed. `bj-gym rules`
    explains each field. Use `load_rules` to start from a casino's rules or from a file.
    """

    # fmt: off
    decks: int | Literal["inf"] = _rule(
        6, _decks, "decks in the shoe; inf = with replacement",
        lambda r: "infinite decks" if r.infinite else counted(r.decks, "deck"), (0, _inverse))
    penetration: float = _rule(
        0.75, number(0, 1, below=True), "fraction dealt before a shuffle; 0 = every round",
        lambda r: "" if r.infinite else _dealt(r.penetration), (1, float))
    burn_cards: int = _rule(
        1, yes_or_no(whole(0, 26), no=0), "cards burned after each shuffle",
        lambda r: "" if r.infinite else
        f"{counted(r.burn_cards, 'card')} burned{' face up' * r.show_burn}",
        (2, lambda cards: cards / 26))
    show_burn: bool = _rule(
        False, as_bool, "burned cards are shown, and so counted", observed=(12, float))
    hit_soft_17: bool = _rule(
        False, as_bool, "the dealer draws to a soft 17",
        lambda r: f"dealer {'hits' if r.hit_soft_17 else 'stands on'} soft 17", (6, float))
    peek: str = _rule(
        "always", yes_or_no(one_of(*PEEKS), yes="always", no="never"),
        "when the dealer checks for a natural", lambda r: _PEEKS[r.peek], (16, _flags(PEEKS)))
    blackjack_pays: float = _rule(
        1.5, number(1, 10), "what a natural wins",
        lambda r: f"blackjack pays {_odds(r.blackjack_pays)}", (3, _inverse))
    insurance: bool = _rule(
        True, as_bool, "offered against an ace: half the bet, pays 2:1",
        lambda r: f"{_no(r.insurance)}insurance", (11, float))
    surrender: str = _rule(
        "late", yes_or_no(one_of(*SURRENDERS), yes="late", no="none"),
        "give up two cards for half the bet",
        lambda r: _SURRENDERS[r.surrender], (18, _flags(SURRENDERS)))
    double_on: str = _rule(
        "any", yes_or_no(one_of(*DOUBLES), yes="any", no="none"), "the totals that may double",
        lambda r: _DOUBLES[r.double_on], (21, _flags(DOUBLES)))
    double_after_split: bool = _rule(
        True, as_bool, "a split hand may double",
        lambda r: f"{_no(r.double_after_split)}double after split" if r.double_on != "none" else "",
        (7, float))
    double_any_cards: bool = _rule(
        False, as_bool, "three or more cards may double",
        lambda r: "double on three or more cards" * (r.double_any_cards and r.double_on != "none"),
        (8, float))
    split_by: str = _rule(
        "value", one_of(*_PAIRS), "what makes a pair; by rank, J Q is not one",
        lambda r: _PAIRS[r.split_by] if r.max_hands != 1 else "", (25, _flags([*_PAIRS])))
    max_hands: int = _rule(
        4, whole(0, MAX_HANDS), "hands a seat may split to; 0 = no limit",
        lambda r: "no splits" if r.max_hands == 1 else
        f"split to {r.max_hands or 'any number of'} hands", (4, _inverse))
    resplit_aces: bool = _rule(
        False, as_bool, "split aces may be split again",
        lambda r: f"{_no(r.resplit_aces)}resplitting aces" if r.max_hands != 1 else "", (9, float))
    hit_split_aces: bool = _rule(
        False, as_bool, "split aces may draw",
        lambda r: f"{_no(r.hit_split_aces)}hitting split aces" if r.max_hands != 1 else "",
        (10, float))
    charlie: int = _rule(
        0, yes_or_no(whole(0, 21), no=0), "this many cards without a bust win; 0 = off",
        lambda r: f"{r.charlie} cards without a bust win" if r.charlie else "", (5, _inverse))
    face_up: bool = _rule(
        True, as_bool, "other seats' first two cards are seen", observed=(13, float))
    min_bet: int = _rule(1, in_money(whole(1, MAX_BET)), "the table minimum")
    max_bet: int = _rule(1000, in_money(whole(1, MAX_BET)), "the table maximum")
    natural_beats_21: bool = _rule(
        True, as_bool, "the dealer's natural beats a drawn 21",
        lambda r: "" if r.natural_beats_21 else "the dealer's blackjack only ties 21", (14, float))
    stand_on_21: bool = _rule(
        True, as_bool, "a hand of 21 stands automatically",
        lambda r: "" if r.stand_on_21 else "21 may be hit", (15, float))
    player_natural_beats_21: bool = _rule(
        True, as_bool, "a player's natural beats a drawn 21",
        lambda r: "" if r.player_natural_beats_21 else "your blackjack only ties 21")
    # fmt: on

    def __post_init__(self) -> None:
        check_fields(self)
        if self.charlie in (1, 2):
            raise InputError(f"charlie must be 0 (off) or from 3 to 21, not {self.charlie}")
        if not self.natural_beats_21 and self.peek != "never":
            raise InputError(
                "natural_beats_21=false needs peek='never': a dealer who peeks at a natural ends "
                "the round before anyone can draw to 21"
            )
        if self.max_bet < self.min_bet:
            raise InputError(
                f"max_bet must be at least min_bet ({self.min_bet}), not {self.max_bet}"
            )

    @property
    def infinite(self) -> bool:
        return self.decks == "inf"

    @property
    def deck_count(self) -> int:
        """The number of decks. An infinite shoe counts as one deck, dealt with replacement."""
        return 1 if self.decks == "inf" else self.decks

    @property
    def has_pairs(self) -> bool:
        """Whether a pair can play differently from its total, through splitting or card removal."""
        return self.max_hands != 1 or not self.infinite

    def require_finite_shoe(self, what: str) -> None:
        if self.infinite:
            raise InputError(
                f"{what} needs a real shoe: with decks='inf', cards are dealt with "
                "replacement; set decks to a number"
            )


def rule_words(rules: Rules) -> dict[str, str]:
    """The words for each rule that needs any, by its name."""
    words = {rule.name: rule.metadata["words"](rules) for rule in fields(rules)}
    return {name: text for name, text in words.items() if text}


def rule_numbers(rules: Rules) -> list[float]:
    """The rules as an observation shows them."""
    numbers: dict[int, float] = {}
    for rule in fields(rules):
        if rule.metadata["observed"]:
            first, encode = rule.metadata["observed"]
            encoded = encode(getattr(rules, rule.name))
            numbers |= dict(enumerate(encoded if isinstance(encoded, list) else [encoded], first))
    return [numbers[column] for column in range(len(numbers))]


def read_shoe(shoe: Sequence[int] | str | None, rules: Rules) -> tuple[int, ...]:
    """Validate a shoe given as ten card counts, ace to ten. None gives a fresh shoe."""
    full = full_shoe(rules.deck_count)
    if shoe is None:
        return full
    rules.require_finite_shoe("shoe=")
    given = as_list("shoe", shoe)
    if len(given) != 10:
        raise InputError(f"shoe needs ten counts, ace to ten, but got {len(given)}")
    counts = tuple(
        as_int(
            f"with decks={rules.deck_count}, the shoe's count of {value_name(value)}",
            count,
            0,
            limit,
        )
        for value, count, limit in zip(range(ACE, TEN + 1), given, full, strict=True)
    )
    if sum(counts) < 4:
        raise InputError(f"a shoe needs at least 4 cards for a deal, not {sum(counts)}")
    return counts
