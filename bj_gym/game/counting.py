"""Card-counting systems."""

import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr, slug, unknown
from bj_gym._inputs.values import as_choice, as_float, as_list
from bj_gym.game.cards import ACE, PER_DECK, TEN, parse_cards, value_name

MAX_TAG = 20
MIN_SPREAD = 0.25
"""The smallest standard deviation of tags for which a floored true count is informative.

With smaller tags, nearly every shoe has a true count of 0 or -1.
"""

DECK_STEPS = {"exact": 0.0, "half-deck": 0.5, "whole-deck": 1.0}
"""The precision, in decks, to which a player estimates the cards that are left."""
TRUE_COUNTS, ROUNDINGS = (*DECK_STEPS, "running"), ("floor", "truncate", "round")


@dataclass(frozen=True)
class CountSystem:
    """A card-counting system. `tags` is what each card, ace to ten, adds to the running count."""

    name: str
    tags: tuple[float, ...]
    # The unbalanced system that this one was derived from, if any.
    drifting: "CountSystem | None" = field(default=None, compare=False)
    true_count: str = "exact"
    rounding: str = "floor"

    @property
    def title(self) -> str:
        """The name that books give this system, or else its tags."""
        return self.drifting.title if self.drifting else _TITLES.get(self.name, self.name)

    @property
    def is_rough(self) -> bool:
        """Whether the true count is estimated differently from the envs' exact, floored one."""
        return (self.true_count, self.rounding) != ("exact", "floor")

    def with_estimation(self, true_count: str = "exact", rounding: str = "floor") -> "CountSystem":
        """The system that a strategy uses, with this method of estimating the true count."""
        true_count = as_choice("true_count", true_count, TRUE_COUNTS)
        rounding = as_choice("rounding", rounding, ROUNDINGS)
        if true_count == "running" and rounding != "floor":
            raise InputError("a running count is not rounded; leave rounding out")
        system = self if true_count == "running" else self.balanced()
        return replace(system, true_count=true_count, rounding=rounding)

    def with_aces(self, ace_weight: float) -> "CountSystem":
        """The betting count for an ace side count: each surplus ace left adds `ace_weight`."""
        tags = (self.tags[0] - ace_weight, *self.tags[1:])
        return CountSystem(f"{self.name} with aces", tags).with_estimation(
            self.true_count, self.rounding
        )

    @property
    def source(self) -> str | tuple[float, ...]:
        """The name or tags from which `load_count` rebuilds this system."""
        if self.drifting:
            return self.drifting.source
        return self.name if self.name in SYSTEMS else self.tags

    @property
    def imbalance(self) -> float:
        """The sum of the tags over one deck, which is 0 for a balanced system."""
        return sum(tag * count for tag, count in zip(self.tags, PER_DECK, strict=True))

    @property
    def spread(self) -> float:
        """The standard deviation of the tags, over a deck."""
        return statistics.pstdev(_by_card(self.tags))

    def check_tags(self, *, floored: bool = True) -> None:
        """Reject tags that are all equal, or too small to register in a floored true count."""
        if self.spread < 1e-9:
            raise InputError(
                "the count tags are all alike, so they count nothing; vary them by card"
            )
        if floored and self.spread < MIN_SPREAD:
            raise InputError(
                "these count tags are too small for a true count in whole numbers; "
                f"multiply them by about {1 / self.spread:,.0f}"
            )

    def start(self, decks: int) -> float:
        """The running count after a shuffle."""
        return self.imbalance * (1 - decks) if self.name == "ko" else 0.0

    def balanced(self) -> "CountSystem":
        """The system with zero-mean tags, so that a true count means the same at every depth."""
        if abs(self.imbalance) < 1e-9:
            return replace(self, true_count="exact", rounding="floor")
        drift = self.imbalance / sum(PER_DECK)
        return CountSystem(f"{self.name}, balanced", tuple(tag - drift for tag in self.tags), self)


SYSTEMS = {
    system.name: system
    for system in (
        CountSystem("hi-lo", (-1, 1, 1, 1, 1, 1, 0, 0, 0, -1)),
        CountSystem("ko", (-1, 1, 1, 1, 1, 1, 1, 0, 0, -1)),
        CountSystem("hi-opt-1", (0, 0, 1, 1, 1, 1, 0, 0, 0, -1)),
        CountSystem("hi-opt-2", (0, 1, 1, 2, 2, 1, 1, 0, 0, -2)),
        CountSystem("omega-2", (0, 1, 1, 2, 2, 2, 1, 0, -1, -2)),
        CountSystem("zen", (-1, 1, 1, 2, 2, 2, 1, 0, 0, -2)),
        CountSystem("halves", (-1, 0.5, 1, 1, 1.5, 1, 0.5, 0, -0.5, -1)),
    )
}
HI_LO = SYSTEMS["hi-lo"]
_TITLES = {
    "hi-lo": "Hi-Lo",
    "ko": "KO",
    "hi-opt-1": "Hi-Opt I",
    "hi-opt-2": "Hi-Opt II",
    "omega-2": "Omega II",
    "zen": "Zen",
    "halves": "Halves",
}

CountSource = str | Sequence[float] | Mapping[Any, float] | CountSystem
_CARD = "(?:10|[2-9ATJQK])"
_TAG = re.compile(rf"({_CARD}(?:-{_CARD})?) ?[:=] ?([+-]?[\d.]+)[,; ]*", re.IGNORECASE)


def are_tags(text: str) -> bool:
    """Whether `text` lists tags (ten numbers, or tags by card) instead of naming a system."""
    return not any(map(str.isalpha, _TAG.sub("", text[:1000])))


def load_count(source: CountSource) -> CountSystem:
    """Load a counting system from its name, from ten tags (ace to ten), or from tags by card.

    Tags by card are a mapping, or text such as `A:-1,2-6:1,7-9:0,T:-1`.
    """
    if isinstance(source, CountSystem):
        return source
    if isinstance(source, str) and not (source and are_tags(source)):
        for name, system in SYSTEMS.items():
            if slug(name) == slug(source):
                return system
        raise unknown("counting system", source, SYSTEMS)
    if isinstance(source, Mapping):
        tags = _tags_by_card(source.items())
    elif isinstance(source, str) and _TAG.match(source.strip()):
        if _TAG.sub("", source[:1000]).strip():
            raise InputError(
                f"tags by card are like A:-1,2-6:1,7-9:0,T:-1, not {short_repr(source)}"
            )
        tags = _tags_by_card(_TAG.findall(source))
    else:
        tags = tuple(map(_read_tag, as_list("count", source)))
        if len(tags) != 10:
            raise InputError(f"count needs ten tags, ace to ten, but got {len(tags)}")
        _refuse_book_order(tags)
    return CountSystem(",".join(f"{tag:g}" for tag in tags), tags)


def _read_tag(tag: object) -> float:
    return as_float("a count tag", tag, -MAX_TAG, MAX_TAG)


def _tags_by_card(items: Iterable[tuple[Any, Any]]) -> tuple[float, ...]:
    tags: dict[int, float] = {}
    for cards, tag in items:
        ends = [card.value for card in parse_cards(str(cards).split("-"))]
        is_to_ace = ends[0] > ends[-1] == ACE  # as in T-A
        for value in (*range(ends[0], TEN + 1), ACE) if is_to_ace else range(ends[0], ends[-1] + 1):
            if tags.setdefault(value, _read_tag(tag)) != _read_tag(tag):
                raise InputError(f"the count gives {value_name(value)} two tags; keep one")
    missing = [value_name(value) for value in range(ACE, TEN + 1) if value not in tags]
    if missing:
        raise InputError(f"the count has no tag for {', '.join(missing)}; give 0 if that is meant")
    return tuple(tags[value] for value in range(ACE, TEN + 1))


def _refuse_book_order(tags: tuple[float, ...]) -> None:
    """Reject tags that seem to be in the order that books use: 2 to ten, and then the ace."""
    if len(set(tags)) == 1:
        return
    ace_first = (tags[-1], *tags[:-1])
    usual = _by_card(SYSTEMS["halves"].tags)
    as_given, as_in_books = (statistics.correlation(_by_card(t), usual) for t in (tags, ace_first))
    if as_in_books > max(as_given + 0.1, 0.8):
        by_card = ",".join(f"{value_name(v)}:{tag:g}" for v, tag in enumerate(ace_first, ACE))
        raise InputError(
            "a list of ten tags is read from the ace to the ten, but this one seems to end with "
            f"the ace; give them by card, as in {by_card}"
        )


def _by_card(tags: Sequence[float]) -> list[float]:
    return [tag for tag, copies in zip(tags, PER_DECK, strict=True) for _ in range(copies)]


@dataclass(frozen=True)
class Counting:
    """The `count_strategy` options that the user gave, not yet parsed. None means not given."""

    ramp: Any = None
    indices: Any = None
    side_count: str | None = None
    true_count: str | None = None
    rounding: str | None = None
    kelly: float | str | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


NO_COUNTING = Counting()
