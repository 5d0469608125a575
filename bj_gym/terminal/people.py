"""Who sits at the table, and their money, which is held as exact fractions."""

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._system.console import printable
from bj_gym.game.wagers import money
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory

CENT = Fraction(1, 100)
_AMOUNT = re.compile(r"\$?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d{1,2})?")


@dataclass(eq=False)
class Person:
    name: str
    money: Fraction
    autoplayer: BoundPolicy | None = None  # the policy that plays, for a computer player
    credit: bool = False  # may bet money that is not there
    start: Fraction = field(init=False)
    won: int = 0
    lost: int = 0
    pushed: int = 0
    memory: Memory | None = field(init=False)  # the autoplayer's recurrent state
    unseen: Array = field(default_factory=lambda: np.zeros(10, int))  # at the last `observe`

    def __post_init__(self) -> None:
        self.name, self.start = printable(self.name), self.money
        self.memory = self.autoplayer.new_memory(1) if self.autoplayer else None

    def observe(self, views: Array) -> Array:
        """Prepare a view for the autoplayer, adding the cards dealt since its previous view.

        The bankroll is hidden: the games store it in units of the seat's current bet, whereas
        agents expect minimum bets.
        """
        views["bankroll"] = math.inf
        views["shown"] = (self.unseen - views["unseen"]).clip(0, 127)
        self.unseen = views["unseen"].copy()
        return views


@dataclass(eq=False)
class Spot:
    """A betting spot. `result` is that of its last round."""

    owner: Person
    bet: Fraction | None = None
    first_bet: Fraction | None = None
    result: Fraction = Fraction(0)


def exact_fraction(multiple: float) -> Fraction:
    """Convert a result per unit bet to the exact fraction that it represents, such as 6/5."""
    return Fraction(multiple).limit_denominator(10_000)


def floor_to_cents(amount: Fraction) -> Fraction:
    return amount // CENT * CENT


def read_amount(name: str, text: str, low: Fraction | int, high: Fraction | int) -> Fraction:
    """Parse a typed amount of money, which must be a whole number of cents."""
    digits = text.strip().lstrip("$").replace(",", "")
    if not (
        _AMOUNT.fullmatch(text.strip()) and 0 < len(digits) < 20 and low <= Fraction(digits) <= high
    ):
        span = f"{money(Fraction(low))} to {money(Fraction(high))}"
        raise InputError(f"{name} must be an amount from {span}, not {short_repr(text)}")
    return Fraction(digits)
