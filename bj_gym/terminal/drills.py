"""Flash cards for a player. Missed cards are asked more often, in later sessions too."""

import json
import math
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import write_file
from bj_gym._inputs.settings import FORMAT, read_settings
from bj_gym._inputs.values import as_choice, as_float, as_int
from bj_gym._system.words import counted
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.charts.index import Index
from bj_gym.game.cards import DECK, PER_DECK, value_name
from bj_gym.game.counting import CountSystem
from bj_gym.game.rules import Rules
from bj_gym.game.true_count import Counts, estimated_true_count, new_counter
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy

_MISS_WEIGHT, _MAX_MISSES = 20, 5
_CARDS_PER_ROW, _CARDS_WITHHELD = 7, 3
_PLAYS = {
    "s": "stand", "h": "hit", "d": "double", "p": "split", "r": "surrender", "y": "yes", "n": "no"
}  # fmt: skip


class Card(NamedTuple):
    question: str
    answer: str | float
    reason: str = ""


def chart_cards(rules: Rules, kinds: tuple[str, ...]) -> list[Card]:
    return [
        Card(f"{row_name(row)} v {value_name(up)}?", _PLAYS[code[0].lower()])
        for (row, up), code in basic_strategy(rules).codes().items()
        if SHOWN_ROWS[row][0] in kinds
    ]


def index_cards(counter: CountStrategy) -> Iterator[Card]:
    """Two cards for each index: one at the index, and one at the count that just misses it."""
    for index in counter.indices:
        for count in (index.count, index.count + (-1 if index.above else 1)):
            answer = "yes" if count == index.count else "no"
            yield Card(
                f"{_index_name(index)} at {count:+d}?", answer, f"The index is {index.counts}."
            )


def _index_name(index: Index) -> str:
    if index.play == "insurance":
        return "Insure"
    play = "stand, not hit," if index.play == "stand" else index.play
    return f"{index.hand} v {index.up}: {play}"


def true_count_cards(counter: CountStrategy, *, bets: bool) -> Iterator[Card]:
    """Cards that give a running count and the decks left, and ask for the true count or bet."""
    table, rules = counter.table, counter.rules
    assert table.count
    if table.count.true_count == "running":
        if not bets:
            raise InputError("a running count has no true count to drill")
        for count in range(-rules.deck_count * 4, 2 * rules.deck_count + 1):
            if count in counter.ramp:
                yield Card(
                    f"Running count {count:+d}: bet in $?", counter.ramp[count] * rules.min_bet
                )
        return
    system, decks = counter.system, rules.deck_count
    (record,) = new_counter(table.count, decks)
    for halves in range(1, 2 * decks + 1):
        # An unbalanced count has drifted this far with no change in the shoe.
        drift, cards = system.start(decks) + system.imbalance * (decks - halves / 2), halves * 26
        for running in range(round(drift) - 2 * halves, round(drift) + 3 * halves + 1):
            raw_counts = Counts(running - drift, (running - drift) * DECK / cards, 0, cards, None)
            true = math.floor(estimated_true_count(record, raw_counts) + 1e-9)
            prompt = f"Running count {running:+d}, {counted(halves / 2, 'deck')} left:"
            if not bets:
                yield Card(f"{prompt} true count?", true)
            elif true in counter.ramp:
                bet = counter.ramp[true] * rules.min_bet
                yield Card(f"{prompt} bet in $?", bet, f"The true count is {true:+d}.")


class Progress:
    """A saved score of misses for each question. A miss adds 2, and a right answer removes 1."""

    def __init__(self, path: Path) -> None:
        self._path, self.misses = path, dict[str, int]()
        self._read()

    def _read(self) -> None:
        path = self._path
        if not path.exists():
            return
        try:
            stored = read_settings(path)
            if set(stored) != {"misses"} or not isinstance(stored["misses"], dict):
                raise InputError("it holds something else")
            self.misses = {
                question.replace(", 1 decks", ", 1 deck"): as_int(question, misses, 1, _MAX_MISSES)
                for question, misses in stored["misses"].items()  # Old files say "1 decks".
            }
        except InputError as error:
            raise InputError(
                f"the progress file {path} is damaged ({error}). It is left as it is: "
                "move it away, or name another with --progress"
            ) from None

    def note(self, question: str, is_right: bool) -> None:
        """Record an answer. Another drill may share the file, so it is reread under a lock."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_name(f".{self._path.name}.lock")):
            self._read()
            misses = min(self.misses.pop(question, 0) + (-1 if is_right else 2), _MAX_MISSES)
            if misses > 0:
                self.misses[question] = misses
            if misses >= 0:
                stored = {"format": FORMAT, "misses": self.misses}
                write_file(self._path, json.dumps(stored, indent=1))

    def draw(self, cards: list[Card], rng: random.Random) -> Card:
        weights = [1 + _MISS_WEIGHT * self.misses.get(card.question, 0) for card in cards]
        return rng.choices(cards, weights)[0]


def run_flash_cards(
    cards: list[Card], progress: Progress, questions: int, rng: random.Random
) -> None:
    if not cards:
        raise InputError("there is nothing to drill: no indices were chosen")
    keys = {"yes": "y or n", "no": "y or n"}.get(
        str(cards[0].answer), "h, s, d, p (split) or r (surrender)"
    )
    print(
        f"Answer with {keys if isinstance(cards[0].answer, str) else 'a number'}, and "
        "Enter. q ends."
    )
    results: list[bool] = []
    card = None
    with suppress(EOFError):
        while len(results) < questions:
            card = progress.draw([other for other in cards if other != card] or cards, rng)
            results.append(_ask(card))
            progress.note(card.question, results[-1])
    print(f"{sum(results)} of {len(results)} right.")


def countdown(system: CountSystem, rng: random.Random) -> None:
    """Time the player's count of a deck. Some cards are withheld, so the total is unknown."""
    values = [value for value, copies in enumerate(PER_DECK, 1) for _ in range(copies)]
    dealt = rng.sample(values, DECK - _CARDS_WITHHELD)
    with suppress(EOFError):
        _line(
            f"Count {len(dealt)} cards by {system.name}, from 0. Enter starts, and turns each row. "
        )
        start = time.monotonic()
        for first in range(0, len(dealt), _CARDS_PER_ROW):
            _line("  ".join(map(value_name, dealt[first : first + _CARDS_PER_ROW])) + "   ")
        seconds = time.monotonic() - start
        _ask(Card("The count?", sum(system.tags[value - 1] for value in dealt)))
        print(f"That took {seconds:.1f} seconds.")


def _line(prompt: str) -> str:
    if (text := input(prompt).strip().lower()) in ("q", "quit"):
        raise EOFError
    return text


def _ask(card: Card) -> bool:
    """Ask a card's question, and return whether the answer is right. Invalid input asks again."""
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
            print("  Right." if is_right else f"  Wrong: {answer}. {card.reason}".rstrip())
            return is_right
