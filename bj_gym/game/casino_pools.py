"""Fixed lists of casinos, for training on some and testing on others."""

import hashlib
from collections.abc import Sequence
from itertools import product

from bj_gym._inputs.errors import slug
from bj_gym._inputs.values import as_choice, as_int
from bj_gym.game.rule_loading import RulesSource, load_rules
from bj_gym.game.rules import Rules

_CHOICES: dict[str, tuple[object, ...]] = {
    "decks": (1, 2, 4, 6, 8),
    "hit_soft_17": (False, True),
    "double_after_split": (False, True),
    "surrender": ("none", "late"),
    "peek": ("always", "never"),
    "double_on": ("any", "9-11", "10-11"),
    "resplit_aces": (False, True),
    "max_hands": (2, 4),
}
_POOLS = {"train": slice(0, 128), "test": slice(128, 160)}


def casino_pool(name: str) -> list[Rules]:
    """Return a fixed list of casinos, for testing how a policy generalises to new rules.

    Arguments:
        name: "train" for 128 casinos, or "test" for 32 others.

    Returns:
        The `Rules` of each. The lists never change.
    """
    # Sort by hash, because no library guarantees that its shuffle will stay the same.
    mixes = sorted(
        product(*_CHOICES.values()), key=lambda mix: hashlib.sha256(repr(mix).encode()).digest()
    )
    chosen = mixes[_POOLS[as_choice("the pool", name, tuple(_POOLS))]]
    return [load_rules(dict(zip(_CHOICES, mix, strict=True))) for mix in chosen]


def load_casinos(source: RulesSource | Sequence[RulesSource]) -> tuple[Rules, ...]:
    """Load one set of rules, a list of them, or the pool "train-pool" or "test-pool"."""
    if isinstance(source, str) and slug(source) in ("trainpool", "testpool"):
        return tuple(casino_pool(slug(source).removesuffix("pool")))
    if isinstance(source, str) or not isinstance(source, Sequence):
        return (load_rules(source),)
    as_int("the number of casinos in rules", len(source), 1, 1024)
    return tuple(map(load_rules, source))
