"""A sample of a policy's decisions through whole shoes, beside those of the advice tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym._system.threads import cores
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.evaluation.hand_words import decision_in_words
from bj_gym.evaluation.leads import basic_player
from bj_gym.evaluation.rollout.lockstep import Lockstep, Steps, select_steps
from bj_gym.game.actions import INSURANCE, Action
from bj_gym.game.true_count import counts, new_counter
from bj_gym.policy.bound import SOLVER_COST, BoundPolicy
from bj_gym.solver.decision import decision_values

_MAX_TABLES, _SOLVED_TABLES, _ROUNDS_PER_TABLE = 1024, 4096, 64
_MAX_DEPARTURES = 4000


class ShoeMistake(NamedTuple):
    """A departure from an advice table that loses money.

    Attributes:
        decision: the hand and the up card, in words.
        played: the policy's play.
        advised: the table's play.
        cost: the mean loss per round, in minimum bets.
        true_count: the mean true count at which it is made, or None if the table has no count.
    """

    decision: str
    played: Action
    advised: Action
    cost: float
    true_count: float | None


@dataclass(frozen=True, eq=False)
class Departures:
    """The sampled decisions on which a policy departs from an advice table."""

    advice: BoundPolicy
    views: Array
    played: Array
    advised: Array
    frequency: float  # per round, of each sampled decision

    @cached_property
    def mistakes(self) -> list[ShoeMistake]:
        """The kinds of departure that lose money on average, costliest first."""
        rules, system, rows = self.advice.rules, self.advice.count, np.arange(len(self.views))
        values = decision_values(rules, self.views, cores())
        losses = (values[rows, self.advised] - values[rows, self.played]) * self.views["bet"]
        true = counts(self.views, new_counter(system, rules.deck_count)).true if system else None
        kinds: dict[tuple[str, Action, Action], list[int]] = {}
        for row, view in enumerate(self.views):
            plays = Action(self.played[row]), Action(self.advised[row])
            decision = "insurance" if INSURANCE in plays else decision_in_words(view)
            kinds.setdefault((decision, *plays), []).append(row)
        mistakes = (
            ShoeMistake(
                *kind,
                float(losses[made].sum() * self.frequency),
                None if true is None else float(true[made].mean()),
            )
            for kind, made in kinds.items()
        )
        return sorted((each for each in mistakes if each.cost > 0), key=lambda each: -each.cost)


class ShoePlay:
    """The decisions that a policy makes in up to 65,536 rounds."""

    def __init__(self, player: BoundPolicy, seed: int, rounds: int) -> None:
        tables = min(max(rounds // _ROUNDS_PER_TABLE, 1), _MAX_TABLES)
        # The solver is slow unless it is given many decisions at once.
        tables, each = (
            (_SOLVED_TABLES, 1) if player.cost == SOLVER_COST else (tables, _ROUNDS_PER_TABLE)
        )
        lockstep, steps = Lockstep(player, tables, seed, stream=3), []
        first = lockstep.first_rounds()
        for round_index in range(first.max() + each):
            log: list[Steps] = []
            lockstep.open()
            lockstep.play(player, log=log)
            is_counted = (first <= round_index) & (round_index < first + each)
            steps += [
                select_steps(step, is_counted[step.tables] & (step.views["legal"] != ONLY_STAND))
                for step in log
            ]
        _, views, played = zip(*steps, strict=True)
        self._views, self._played = join_records(views), np.concatenate(played)
        self._config, self._rounds = player.config, tables * each
        self._rng = np.random.default_rng(seed)

    @property
    def agreement(self) -> float:
        """The share of the decisions on which the policy plays basic strategy."""
        differs = basic_player(self._config).choose(self._views, self._rng) != self._played
        return float(1 - differs.sum() / max(len(differs), 1))

    def departures_from(self, advice: BoundPolicy) -> Departures:
        advised = advice.choose(self._views, self._rng)
        differing = np.flatnonzero(advised != self._played)
        rows = self._rng.permutation(differing)[:_MAX_DEPARTURES]
        frequency = len(differing) / max(len(rows), 1) / self._rounds
        views = copy_records(self._views, rows)
        return Departures(advice, views, self._played[rows], advised[rows], frequency)
