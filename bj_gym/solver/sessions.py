"""Solves a session by backward induction over the bankroll, with no splits and fresh shoes."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.cards import ACE
from bj_gym.game.env_config import EnvConfig
from bj_gym.solver.outcomes import RoundTree, results, round_tree

MAX_WORK = 2 * 10**9
"""The limit on hands x up cards x bankrolls x bets x rounds, which takes a minute or two."""
_WORK_PER_ROUND = 300_000
"""The fixed cost of a round, in the units of `MAX_WORK`."""
_CELLS_PER_BATCH = 2**19
_RUINED = 0.01


class TooLargeError(InputError):
    """A session that would take too long to solve."""


class BetStates(NamedTuple):
    """A batch of betting states within a round: bankroll, bet and insurance."""

    money: Array  # an index into `Session.money`: the bankroll at the start of the round
    bet: Array  # an index into `Session.bets`
    insured: Array

    def only(self, which: Array | slice) -> "BetStates":
        return BetStates(*(column[which] for column in self))


class Session:
    """The grid of bankrolls that a session can reach. Values are by [rounds left, money]."""

    def __init__(self, config: EnvConfig) -> None:
        assert config.bankroll and config.rounds
        self.config, self.rules, self.rounds = config, config.rules, config.rounds
        self.bets, pays = np.array(config.bets), config.rules.blackjack_pays
        amounts = [config.bankroll, *(self.bets / 2), *(self.bets * pays)]
        fractions = [Fraction(amount).limit_denominator(10**6) for amount in amounts]
        self.unit = math.gcd(*(f.numerator for f in fractions)) / math.lcm(
            *(f.denominator for f in fractions)
        )
        max_round_win = self.bets.max() * max(2, pays)
        reach = min(config.bankroll + self.rounds * max_round_win, config.goal or math.inf)
        self.tree = round_tree(self.rules, False)
        self._sums = reach / self.unit
        self.check_size(self.tree)
        self.money = np.round(np.arange((reach + max_round_win) / self.unit + 1) * self.unit, 9)
        self.start = round(config.bankroll / self.unit)
        self.is_live = (self.money >= self.bets.min()) & (self.money < reach)
        self.final = {
            "goal": (self.money >= (config.goal or math.inf)).astype(float),
            "log": np.log(np.maximum(self.money, _RUINED) / config.bankroll),
            "linear": self.money - config.bankroll,
        }[config.utility]
        money, bet = np.nonzero(self.is_live[:, None] & (self.bets <= self.money[:, None]))
        self.stakes = BetStates(money, bet, np.zeros(len(bet), bool))
        """Every combination of a bankroll and a bet that it can cover."""

    def check_size(self, tree: RoundTree) -> None:
        work = self.rounds * (self._sums * len(self.bets) * len(tree.hands) * 10 + _WORK_PER_ROUND)
        if work > MAX_WORK:
            raise TooLargeError(
                f"it is too large to solve: {self._sums:,.0f} sums of money in steps of "
                f"{self.unit:g}, {len(self.bets)} bets and {self.rounds:,} rounds are "
                f"{work / MAX_WORK:,.1f} times the limit"
            )

    def backward_induction(self, value_of_bets: Callable[[int, Array], Array]) -> Array:
        """Run backward induction, and return the values by [rounds left, money].

        `value_of_bets(rounds_left, next_values)` returns the value of each bankroll.
        """
        values = np.tile(self.final, (self.rounds + 1, 1))
        for left in range(1, self.rounds + 1):
            values[left, self.is_live] = value_of_bets(left, values[left - 1])[self.is_live]
        return values

    def in_parts(
        self, stakes: BetStates, tree: RoundTree, work: Callable[[BetStates], Array]
    ) -> Array:
        size = max(_CELLS_PER_BATCH // (10 * len(tree.hands)), 1)
        parts = range(0, len(stakes.bet), size)
        return np.concatenate([work(stakes.only(slice(at, at + size))) for at in parts])

    def by_bet(self, values: Array) -> Array:
        """Arrange one value for each of `stakes` as [money, bet], with -inf for illegal bets."""
        table = np.full((len(self.money), len(self.bets)), -np.inf)
        table[self.stakes.money, self.stakes.bet] = values
        return table

    def utilities(self, stakes: BetStates, after: Array) -> Array:
        """The value after each outcome, [state, end], given the next round's values `after`."""
        won = np.where(
            stakes.insured[:, None], results(self.rules, True), results(self.rules, False)
        )
        steps = np.rint(won * self.bets[stakes.bet, None] / self.unit).astype(int)
        return np.asarray(after[(stakes.money[:, None] + steps).clip(0, len(after) - 1)])

    def can_add(self, stakes: BetStates, bets: float) -> Array:
        """Whether the bankroll covers an extra stake of `bets` times the bet."""
        staked = self.bets[stakes.bet] * (1 + stakes.insured / 2 + bets)
        return np.asarray(staked <= self.money[stakes.money])

    def play_values(self, stakes: BetStates, after: Array) -> Array:
        """Optimal action values, [hand, up - 1, play, state], including naturals at the peek."""
        utilities = self.utilities(stakes, after)
        values = self.tree.best_values(utilities, self.can_add(stakes, 1))
        return np.asarray(values + (self.tree.at_peek @ utilities.T)[:, :, None])

    def insurance_values(self, stakes: BetStates, after: Array) -> Array:
        """The value of insuring and then playing optimally, as [hand, state]."""
        values = self.play_values(stakes._replace(insured=~stakes.insured), after)
        allowed = self.tree.is_natural[:, None] | self.can_add(stakes, 0.5)
        return np.where(allowed, values[:, ACE - 1].max(axis=1), -np.inf)

    def best_bet_values(self, after: Array) -> Array:
        """The value of each bet under optimal play, as [money, bet]."""

        def values(stakes: BetStates) -> Array:
            dealt = self.play_values(stakes, after).max(axis=2)
            if self.rules.insurance:
                dealt[:, ACE - 1] = np.maximum(
                    dealt[:, ACE - 1], self.insurance_values(stakes, after)
                )
            return np.asarray(np.tensordot(self.tree.start, dealt))

        return self.by_bet(self.in_parts(self.stakes, self.tree, values))
