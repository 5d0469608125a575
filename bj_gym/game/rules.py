"""The rules of a table, the casino presets and the loader for both."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from bj_gym._inputs.errors import InputError, short_repr, slug, unknown
from bj_gym._inputs.settings import read_settings
from bj_gym._inputs.values import (
    as_bool,
    as_int,
    as_list,
    check_fields,
    in_money,
    known_keys,
    number,
    one_of,
    setting,
    whole,
    yes_or_no,
)
from bj_gym.game.cards import ACE, TEN, full_shoe, value_name

PEEKS = ("always", "ace", "never")
DOUBLES = ("any", "9-11", "10-11", "soft-or-11", "none")
SURRENDERS = ("late", "none", "early", "early-ten")
MAX_DECKS = 8
MAX_HANDS = 128
"""Eight decks hold 128 tens, so no seat can split to more hands."""
MAX_BET = 10**9


SHORT_NAMES: dict[str, tuple[str, object, object]] = {
    "h17": ("hit_soft_17", True, False),
    "s17": ("hit_soft_17", False, True),
    "das": ("double_after_split", True, False),
    "ndas": ("double_after_split", False, True),
    "hsa": ("hit_split_aces", True, False),
    "nhsa": ("hit_split_aces", False, True),
    "doa": ("double_on", "any", None),
    "da2": ("double_on", "any", None),
    "d9": ("double_on", "9-11", "any"),
    "d10": ("double_on", "10-11", "any"),
    "nrsa": ("resplit_aces", False, True),
    "rsa": ("resplit_aces", True, False),
    "ls": ("surrender", "late", "none"),
    "ns": ("surrender", "none", "late"),
    "es": ("surrender", "early", "none"),
    "es10": ("surrender", "early-ten", "none"),
    "enhc": ("peek", "never", "always"),
    "csm": ("penetration", 0, None),
}
"""Abbreviations of rules, as (field, value if true, value if false or None if unclear)."""


def _decks(name: str, value: object) -> int | str:
    if slug(value) in ("inf", "infinite", "infinity"):
        return "inf"
    try:
        return as_int(name, value, 1, MAX_DECKS)
    except InputError as error:
        raise InputError(f"{error}; or else inf") from None


@dataclass(frozen=True)
class Rules:
    """The rules of a blackjack table.

    Every value is validated, and text such as `"yes"`, `"75%"` or `"3:2"` is parsed. `bj-gym rules`
    explains each field. Use `load_rules` to start from a casino's rules or from a file.
    """

    decks: int | Literal["inf"] = setting(6, _decks, "decks in the shoe; inf = with replacement")
    penetration: float = setting(
        0.75,
        number(0, 1, below=True),
        "fraction dealt before a shuffle; 0 = every round",
    )
    burn_cards: int = setting(1, yes_or_no(whole(0, 26), no=0), "cards burned after each shuffle")
    show_burn: bool = setting(False, as_bool, "burned cards are shown, and so counted")
    hit_soft_17: bool = setting(False, as_bool, "the dealer draws to a soft 17")
    peek: str = setting(
        "always",
        yes_or_no(one_of(*PEEKS), yes="always", no="never"),
        "when the dealer checks for a natural",
    )
    blackjack_pays: float = setting(1.5, number(1, 10), "what a natural wins")
    insurance: bool = setting(True, as_bool, "offered against an ace: half the bet, pays 2:1")
    surrender: str = setting(
        "late",
        yes_or_no(one_of(*SURRENDERS), yes="late", no="none"),
        "give up two cards for half the bet",
    )
    double_on: str = setting(
        "any", yes_or_no(one_of(*DOUBLES), yes="any", no="none"), "the totals that may double"
    )
    double_after_split: bool = setting(True, as_bool, "a split hand may double")
    double_any_cards: bool = setting(False, as_bool, "three or more cards may double")
    split_by: str = setting(
        "value", one_of("value", "rank"), "what makes a pair; by rank, J Q is not one"
    )
    max_hands: int = setting(4, whole(0, MAX_HANDS), "hands a seat may split to; 0 = no limit")
    resplit_aces: bool = setting(False, as_bool, "split aces may be split again")
    hit_split_aces: bool = setting(False, as_bool, "split aces may draw")
    charlie: int = setting(
        0, yes_or_no(whole(0, 21), no=0), "this many cards without a bust win; 0 = off"
    )
    face_up: bool = setting(True, as_bool, "other seats' first two cards are seen")
    min_bet: int = setting(1, in_money(whole(1, MAX_BET)), "the table minimum")
    max_bet: int = setting(1000, in_money(whole(1, MAX_BET)), "the table maximum")
    natural_beats_21: bool = setting(True, as_bool, "the dealer's natural beats a drawn 21")
    stand_on_21: bool = setting(True, as_bool, "a hand of 21 stands automatically")
    player_natural_beats_21: bool = setting(True, as_bool, "a player's natural beats a drawn 21")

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


RulesSource = str | os.PathLike[str] | Mapping[str, Any] | Rules
_FIELDS = tuple(rule.name for rule in fields(Rules))


_ORIGIN = "_origin"


@dataclass(frozen=True)
class Casino:
    """A preset casino: its names, the source of its rules (`basis`), and the rules."""

    title: str
    aliases: tuple[str, ...]
    basis: str
    rules: Rules


@cache
def casinos() -> dict[str, Casino]:
    """The presets, by name."""
    presets = {}
    for path in sorted(Path(__file__).with_name("casinos").glob("*.toml")):
        settings = tomllib.loads(path.read_text("utf-8"))
        about, _ = settings.pop("about"), settings.pop("format")
        rules = _named(Rules(**settings), path.stem)
        presets[path.stem] = Casino(
            about["title"], tuple(about.get("aliases", ())), about["basis"], rules
        )
    return presets


def load_rules(source: RulesSource = "stardust", **overrides: Any) -> Rules:
    """Load and validate a table's rules. Bad input raises `ValueError`.

    Arguments:
        source: a casino's name, a TOML or JSON file, a mapping or a `Rules`. In a file or mapping,
            `base` names a casino to start from; without it, the defaults of `Rules` apply.
        **overrides: single rules to replace, such as `decks=2`.

    Returns:
        The `Rules`.
    """
    if isinstance(source, Rules):
        rules = source
    elif isinstance(source, Mapping):
        rules = _from_mapping(source)
    elif isinstance(source, str) and (preset := _preset(source)):
        rules = preset
    elif isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        settings = read_settings(source)
        try:
            rules = _named(_from_mapping(settings), Path(source).stem)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    elif isinstance(source, str):
        raise unknown("casino", source, casinos())
    else:
        raise InputError(
            f"rules must be a casino's name, a file, a mapping or a Rules, not {short_repr(source)}"
        )
    if not overrides:
        return rules
    return _changed(rules, rule_changes(overrides))


def textbook_rules(source: RulesSource, sab: object, natural: object) -> Rules:
    """Apply the `sab` and `natural` arguments of Gymnasium's `Blackjack-v1` to the rules."""
    pays_more = as_bool("natural", natural)
    if as_bool("sab", sab):
        return load_rules(source)
    return load_rules(source, player_natural_beats_21=False, blackjack_pays=1.5 if pays_more else 1)


def hit_or_stand_rules(rules: Rules) -> Rules:
    """Restrict the rules to hitting and standing, as the textbook env does."""
    return load_rules(rules, insurance=False, surrender="none", double_on="none", max_hands=1)


def rule_changes(
    given: Mapping[str, Any], others: Iterable[str] = (), kind: str = "rule"
) -> dict[str, Any]:
    """Map the keys of `given`, abbreviations included, to the field names of `Rules`.

    Keys listed in `others` are also accepted.
    """
    changes = known_keys(kind, given, (*_FIELDS, *others), SHORT_NAMES)
    for short in [name for name in changes if name in SHORT_NAMES]:
        name, if_yes, if_no = SHORT_NAMES[short]
        if name in changes:
            raise InputError(f"{short} sets {name}, which is then given twice; keep one")
        if (value := if_yes if as_bool(short, changes.pop(short)) else if_no) is not None:
            changes[name] = value
        elif name == "double_on":
            raise InputError(f"{short}=no does not say which totals may double; set double_on")
    return changes


def rules_name(rules: Rules) -> str:
    """The name of the casino or file, followed by any overrides: `stardust, decks=2`."""
    name, base = _origin(rules)
    return ", ".join([name, *_changes(base, rules)])


def _origin(rules: Rules) -> tuple[str, Rules]:
    same = ((name, rules) for name, casino in casinos().items() if casino.rules == rules)
    return vars(rules).get(_ORIGIN) or next(same, ("default rules", Rules()))


def origin_of(rules: Rules) -> dict[str, Any]:
    """The casino or file that these rules are named after, as plain data."""
    name, base = _origin(rules)
    return {"name": name, "rules": asdict(base)}


def with_origin(rules: Rules, origin: Mapping[str, Any] | None) -> Rules:
    """Copy the rules, naming them after `origin` (from `origin_of`) or else the nearest casino."""
    if origin is None:
        return _changed(load_rules(nearest_casino(rules)), asdict(rules))
    return _changed(_named(load_rules(origin["rules"]), str(origin["name"])), asdict(rules))


def nearest_casino(rules: Rules) -> str:
    """The preset from which the rules differ least."""
    names = sorted(casinos(), key=lambda name: name != "stardust")
    return min(names, key=lambda name: len(_changes(casinos()[name].rules, rules)))


def _changes(base: Rules, rules: Rules) -> list[str]:
    return [f"{k}={v}".lower() for k, v in asdict(rules).items() if getattr(base, k) != v]


def _named(rules: Rules, name: str) -> Rules:
    """Copy the rules and attach a name. It is not a field, so equality and files ignore it."""
    named = replace(rules)
    vars(named)[_ORIGIN] = name, replace(rules)
    return named


def _changed(rules: Rules, changes: Mapping[str, Any]) -> Rules:
    changed = Rules(**asdict(rules) | dict(changes))
    vars(changed)[_ORIGIN] = vars(rules).get(_ORIGIN)
    return changed


def _preset(name: str) -> Rules | None:
    for key, casino in casinos().items():
        if slug(name) in map(slug, (key, casino.title, *casino.aliases)):
            return casino.rules
    return None


def _is_path(text: str) -> bool:
    return "." in text or os.sep in text or os.path.isfile(text)  # noqa: PTH113 - never raises


def _from_mapping(given: Mapping[str, Any]) -> Rules:
    settings = rule_changes(given, ("base", "about", "format"))
    settings.pop("about", None)
    as_int("format", settings.pop("format", 1), 1, 1)
    if "base" not in settings:
        return Rules(**settings)
    name = settings.pop("base")
    base = _preset(name)
    if base is None:
        raise unknown("casino", name, casinos())
    return _changed(base, settings)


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
