"""Flash cards for a player. A card that was missed comes back more often, in later sittings too."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import write_file
from bj_gym._inputs.settings import FORMAT, read_settings
from bj_gym._inputs.values import as_choice, as_float, as_int
from bj_gym.cards import DECK, PER_DECK, value_name
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.counting import HI_LO, CountSystem
from bj_gym.rules import Rules
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy
from bj_gym.strategy.indices import Index
from bj_gym.true_count import counts, new_counter
from bj_gym.view import View

_MISS_WEIGHT, _MOST_MISSES = 20, 5
_AT_A_GLANCE, _LEFT_OUT = 7, 3
_PLAYS = {
    "s": "stand", "h": "hit", "d": "double", "p": "split", "r": "surrender", "y": "yes", "n": "no"
}  # fmt: skip


class Card(NamedTuple):
    question: str
    answer: str | float


def chart_cards(rules: Rules, kinds: tuple[str, ...]) -> list[Card]:
    return [
        Card(f"{row_name(row)} v {value_name(up)}?", _PLAYS[code[0].lower()])
        for (row, up), code in basic_strategy(rules).codes().items()
        if SHOWN_ROWS[row][0] in kinds
    ]


def index_cards(counter: CountStrategy) -> Iterator[Card]:
    """Each index, at the last count on either side of it."""
    for index in counter.indices:
        for count in (index.count, index.count + (-1 if index.above else 1)):
            answer = "yes" if count == index.count else "no"
            yield Card(f"{_index_name(index)} at {count:+d}?", answer)


def _index_name(index: Index) -> str:
    if index.play == "insurance":
        return "Insure"
    play = "stand, not hit," if index.play == "stand" else index.play
    return f"{index.hand} v {index.up}: {play}"


def true_count_cards(counter: CountStrategy, *, bets: bool) -> Iterator[Card]:
    """From a running count and the decks left, the count as this player takes it, or its bet."""
    table, rules = counter.table, counter.rules
    assert table.count
    taking = table.count.true_count, table.count.rounding
    if taking[0] == "running":
        if not bets:
            raise InputError("a running count has no true count to drill")
        for count in range(-rules.deck_count * 4, 2 * rules.deck_count + 1):
            if count in counter.ramp:
                yield Card(
                    f"Running count {count:+d}: bet in $?", counter.ramp[count] * rules.min_bet
                )
        return
    counters, views = new_counter(HI_LO.as_taken(*taking), rules.deck_count), new_records(View)
    for halves in range(1, 2 * rules.deck_count + 1):
        for running in range(-2 * halves, 3 * halves + 1):
            # A shoe of sevens, which count nothing, and of the tens or twos that make the count.
            views["unseen"] = 0
            views["unseen"][0, [6, 9 if running > 0 else 1]] = (
                halves * DECK // 2 - abs(running),
                abs(running),
            )
            true = int(np.floor(counts(views, counters).true[0] + 1e-9))
            asked = f"Running count {running:+d}, {halves / 2:g} decks left:"
            if not bets:
                yield Card(f"{asked} true count?", true)
            elif true in counter.ramp:
                yield Card(f"{asked} bet in $?", counter.ramp[true] * rules.min_bet)


class Progress:
    """How often each question has been missed, less the times that it was then got right."""

    def __init__(self, path: Path) -> None:
        self._path, self.misses = path, dict[str, int]()
        if not path.exists():
            return
        try:
            stored = read_settings(path)
            if set(stored) != {"misses"} or not isinstance(stored["misses"], dict):
                raise InputError("it holds something else")
            self.misses = {k: as_int(k, n, 1, _MOST_MISSES) for k, n in stored["misses"].items()}
        except InputError as error:
            raise InputError(
                f"the progress file {path} is damaged ({error}). It is left as it is: "
                "move it away, or name another with --progress"
            ) from None

    def note(self, question: str, is_right: bool) -> None:
        misses = min(self.misses.pop(question, 0) + (-1 if is_right else 2), _MOST_MISSES)
        if misses > 0:
            self.misses[question] = misses
        if misses >= 0:
            write_file(self._path, json.dumps({"format": FORMAT, "misses": self.misses}, indent=1))

    def draw(self, cards: list[Card], rng: random.Random) -> Card:
        weights = [1 + _MISS_WEIGHT * self.misses.get(card.question, 0) for card in cards]
        return rng.choices(cards, weights)[0]


def flash(cards: list[Card], progress: Progress, questions: int, rng: random.Random) -> None:
    if not cards:
        raise InputError("there is nothing to drill: no indices were chosen")
    keys = {"yes": "y or n", "no": "y or n"}.get(
        str(cards[0].answer), "h, s, d, p (split) or r (surrender)"
    )
    print(
        f"Answer with {keys if isinstance(cards[0].answer, str) else 'a number'}, and "
        "Enter. q ends."
    )
    marks: list[bool] = []
    card = None
    with suppress(EOFError):
        while len(marks) < questions:
            card = progress.draw([each for each in cards if each != card] or cards, rng)
            marks.append(_ask(card))
            progress.note(card.question, marks[-1])
    print(f"{sum(marks)} of {len(marks)} right.")


def countdown(system: CountSystem, rng: random.Random) -> None:
    """One deck, less a few cards, so that its count cannot be known beforehand."""
    values = [value for value, copies in enumerate(PER_DECK, 1) for _ in range(copies)]
    dealt = rng.sample(values, DECK - _LEFT_OUT)
    with suppress(EOFError):
        _line(
            f"Count {len(dealt)} cards by {system.name}, from 0. Enter starts, and turns each row. "
        )
        start = time.monotonic()
        for first in range(0, len(dealt), _AT_A_GLANCE):
            _line("  ".join(map(value_name, dealt[first : first + _AT_A_GLANCE])) + "   ")
        taken = time.monotonic() - start
        _ask(Card("The count?", sum(system.tags[value - 1] for value in dealt)))
        print(f"That took {taken:.1f} seconds.")


def _line(prompt: str) -> str:
    if (text := input(prompt).strip().lower()) in ("q", "quit"):
        raise EOFError
    return text


def _ask(card: Card) -> bool:
    """Text that is no answer at all is asked for again, and is no miss."""
    while True:
        text = _line(f"{card.question} ")
        with suppress(InputError):
            if isinstance(card.answer, str):
                is_right = (
                    as_choice("", _PLAYS.get(text, text), tuple(_PLAYS.values())) == card.answer
                )
            else:
                is_right = abs(as_float("", text.lstrip("$"), -1e12, 1e12) - card.answer) < 0.005
            answer = card.answer if isinstance(card.answer, str) else f"{card.answer:g}"
            print("  Right." if is_right else f"  Wrong: {answer}.")
            return is_right
