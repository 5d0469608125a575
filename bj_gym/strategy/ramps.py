"""How much to bet at each count."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError, shown
from bj_gym._inputs.files import entry_lines
from bj_gym._inputs.values import as_float, as_int
from bj_gym._system.threads import in_threads
from bj_gym.charts.table import PolicyTable
from bj_gym.engine.autoplay import play_table
from bj_gym.engine.luck import Luck
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.engine.tally import MAX_TALLIED, Tally
from bj_gym.rules import Rules
from bj_gym.true_count import count_buckets
from bj_gym.view import View

ROUND_VARIANCE = 1.3
"""The rule of thumb by which Kelly bets are sized. Real rules give 1.2 to 1.4."""
_GUESS_WEIGHT = 2000
"""In rounds."""
RampSource = Mapping[int, float] | str | os.PathLike[str]
_FORM = "a ramp gives each count its bet in minimum bets, as in 2:2,3:4"
_STEP = re.compile(
    r"(?<![\w.+-])(?:[tr]c)?\s*(?:>=)?\s*([+-]?\d+)\+?\s*(?:->|[:=])\s*(-?\d+(?:\.\d+)?)(?:x|\s*units?)?(?![\w.:])",
    re.IGNORECASE,
)
_NO_TITLE = re.compile(rf"{_STEP.pattern}|^\W*(bet|unit)s?\W+(true.)?(count|tc)", re.IGNORECASE)
"""A step, or a header that has the columns the other way round."""
_ROW = re.compile(r'"?([+-]?\d+)"?(?:\s*[,;|]\s*|\s+)"?(\d+(?:\.\d+)?)"?[,;]*')


def best_ramp(edges: Array, bets: tuple[float, ...]) -> Array:
    """The index of the bet that wins most at each edge: the largest if it is positive."""
    return np.asarray(np.outer(edges, bets).argmax(axis=1))


def kelly_ramp(edges: Array, bets: tuple[float, ...], bankroll: float) -> Array:
    """The index of the largest bet within bankroll x edge / variance, or else of the smallest."""
    sizes = np.array(bets)
    allowed = sizes <= np.maximum(bankroll * edges / ROUND_VARIANCE, sizes.min())[:, None]
    return np.asarray((sizes * allowed).argmax(axis=1))


def read_ramp(source: RampSource, rules: Rules) -> dict[int, float]:
    """Counts and their bets, from a mapping, from text such as `2:2,3:4`, or from a file."""
    pairs: list[tuple[object, object]] = []
    if isinstance(source, Mapping):
        pairs += source.items()
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f"{_FORM}, not {shown(source)}")
    elif os.path.isfile(source) or re.search(r"\.[a-z]+$", str(source)):  # noqa: PTH113 - never raises
        for where, line in entry_lines(source, _NO_TITLE.search):
            row = _ROW.fullmatch(line)
            pairs += [(row[1], row[2])] if row else _steps_in(line, f"{where}: ")
    else:
        pairs += _steps_in(str(source).replace("\u2212", "-"), "")
    ramp: dict[int, float] = {}
    for given, bet in pairs:
        count = as_int("a ramp's count", given, -999, 999)
        if count in ramp:
            raise InputError(f"the ramp gives the count {count:+d} twice; keep one")
        name = f"the ramp's bet at {count:+d}, in minimum bets within the table's limits,"
        sits_out = not as_float(name, bet, 0, rules.max_bet / rules.min_bet)
        ramp[count] = 0.0 if sits_out else as_float(name, bet, 1, rules.max_bet / rules.min_bet)
    if not ramp:
        raise InputError(f"{_FORM}, but this one is empty")
    return dict(sorted(ramp.items()))


def _steps_in(text: str, where: str) -> list[tuple[object, object]]:
    if _STEP.sub("", text).strip(",;{} \t\n"):
        raise InputError(f"{where}{_FORM}, not {shown(text)}; a list to choose from is bets")
    return list(_STEP.findall(text))


def with_ramp(table: PolicyTable, ramp: Mapping[int, float]) -> PolicyTable:
    """Each bet holds from its count up, and the minimum below the first."""
    if max(ramp) > table.max_count:
        raise InputError(
            f"the ramp has a count of {max(ramp):+d}, but this system's go up to "
            f"{table.max_count:+d}"
        )
    steps = np.searchsorted(list(ramp), np.arange(-table.max_count, table.max_count + 1), "right")
    bets, places = np.unique(np.array([1.0, *ramp.values()])[steps], return_inverse=True)
    return replace(table, bets=tuple(bets.tolist()), ramp=places)


class Measured(NamedTuple):
    """A lone player's rounds at a unit bet, by count bucket."""

    edges: Array
    frequency: Array
    squares: Array  # the mean square of a round's profit


def measure(rules: Rules, book: PolicyTable, guesses: Array, rounds: int) -> Measured:
    """Play `book` through whole shoes. A bucket that is hardly met keeps its edge in `guesses`."""
    counters, flat = book.counters(rules.deck_count), PolicyTable(book.plays).book(book.plays[0])
    rows = count_buckets(np.arange(len(guesses)) - book.max_count, MAX_TALLIED)

    def play(stream: int, rounds: int) -> Array:
        tables, luck, tally = new_tables(rules), new_records(Luck), new_records(Tally)
        seed_tables(tables, 0, (stream, stream))
        play_table(tables, counters, new_records(View), flat, tally, luck, rounds)
        sums = tally["by_count"][0][rows]
        met, profit = (luck[name][0, : len(guesses)] for name in ("rounds", "profit"))
        return np.stack([met, profit, sums["rounds"], sums["squares"]])

    streams = [(0, 0), (0, rounds // 2), (1, rounds // 2)]  # The first just compiles.
    met, profit, tallied, squares = np.sum(in_threads(lambda each: play(*each), streams, 2), axis=0)
    return Measured(
        (profit + _GUESS_WEIGHT * guesses) / (met + _GUESS_WEIGHT),
        met / met.sum(),
        (squares + _GUESS_WEIGHT * ROUND_VARIANCE) / (tallied + _GUESS_WEIGHT),
    )
