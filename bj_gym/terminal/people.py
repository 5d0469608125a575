"""Who sits at the table, and their money, which is held as exact fractions."""

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._system.console import printable
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory
from bj_gym.wagers import money

CENT = Fraction(1, 100)
_AMOUNT = re.compile(r"\$?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d{1,2})?")


@dataclass(eq=False)
class Person:
    name: str
    money: Fraction
    robot: BoundPolicy | None = None  # plays for this person
    credit: bool = False  # may bet money that is not there
    start: Fraction = field(init=False)
    won: int = 0
    lost: int = 0
    pushed: int = 0
    memory: Memory | None = field(init=False)  # the robot's
    unseen: Array = field(default_factory=lambda: np.zeros(10, int))  # at the robot's last view

    def __post_init__(self) -> None:
        self.name, self.start = printable(self.name), self.money
        self.memory = self.robot.new_memory(1) if self.robot else None

    def shown(self, views: Array) -> Array:
        """A view for the robot, with the cards that have come since its last one.

        The games keep a seat's money in its own bets, which is no unit that an agent knows.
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


def exact_share(multiple: float) -> Fraction:
    """A result per unit bet as the fraction that it stands for, such as 6/5."""
    return Fraction(multiple).limit_denominator(10_000)


def in_cents(amount: Fraction) -> Fraction:
    return amount // CENT * CENT


def read_amount(name: str, text: str, low: Fraction | int, high: Fraction | int) -> Fraction:
    """Money as typed, in whole cents."""
    digits = text.strip().lstrip("$").replace(",", "")
    if not (
        _AMOUNT.fullmatch(text.strip()) and 0 < len(digits) < 20 and low <= Fraction(digits) <= high
    ):
        span = f"{money(Fraction(low))} to {money(Fraction(high))}"
        raise InputError(f"{name} must be an amount from {span}, not {short_repr(text)}")
    return Fraction(digits)
