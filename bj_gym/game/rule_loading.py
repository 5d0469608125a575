"""Loads and names sets of rules: the casino presets, rules files and changes to either."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr, slug, unknown
from bj_gym._inputs.settings import read_settings
from bj_gym._inputs.values import (
    as_bool,
    as_int,
    known_keys,
)
from bj_gym.game.rules import Rules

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
