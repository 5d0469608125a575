"""The chart that a policy plays, beside basic strategy's."""

from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.frames import Records
from bj_gym.actions import PLAYS, STAND, Action
from bj_gym.charts.cells import LETTERS, ROW_OF, SHOWN_ROWS, UP_CARDS, by_situation
from bj_gym.charts.html import chart_html
from bj_gym.situations import LEGAL_SETS, ROWS, situations
from bj_gym.solver.hands import EARLY_OFFER
from bj_gym.solver.policies import Decisions

FAINTEST_COST, DARKEST_COST = 1e-7, 1e-3
"""In bets a round: the ends of the scale on which cells are shaded."""


@dataclass(frozen=True)
class Cell:
    """A cell of the policy's chart: its commonest first play there, and that of basic strategy."""

    hand_type: str
    hand: int
    up_card: int
    played: Action
    advised: Action
    cost: float  # of all mistakes on such hands, in bets a round

    @property
    def shade(self) -> float:
        """The cost from 0 to 1, on a log scale."""
        return float(
            np.interp(np.log(self.cost + 1e-300), np.log([FAINTEST_COST, DARKEST_COST]), [0, 1])
        )


class PlayedChart(Records[Cell]):
    """A policy's chart. In a notebook it is a coloured table, in which `*` marks a difference."""

    def by_place(self) -> dict[tuple[int, int], Cell]:
        return {(ROW_OF[cell.hand_type, cell.hand], cell.up_card): cell for cell in self}

    def codes(self, mark: str = "") -> dict[tuple[int, int], str]:
        return {
            place: LETTERS[cell.played] + ("" if cell.played == cell.advised else mark)
            for place, cell in self.by_place().items()
        }

    def _repr_html_(self) -> str:
        return chart_html("* differs from basic strategy", self.codes("*"))


def played_cells(met: Decisions, opening: Array, advised: Array, costs: Array) -> tuple[Cell, ...]:
    where = situations(met.views)
    # Opening hands decide a cell; others speak only where it has none, such as a hard 20.
    weight = (met.frequency * np.where(opening, 1, 1e-9))[:, None]
    # To decline an early surrender is not to stand.
    weight = np.where(
        (met.views["legal"] == EARLY_OFFER)[:, None] & (np.arange(PLAYS) == STAND), 0, weight
    )
    played, advice, cost = (
        by_situation(where, amounts).reshape(ROWS, 10, LEGAL_SETS, PLAYS).sum(axis=2)
        for amounts in (weight * met.action_probs, weight * np.eye(PLAYS)[advised], costs)
    )
    return tuple(
        Cell(
            kind,
            number,
            up,
            Action(played[row, up - 1].argmax()),
            Action(advice[row, up - 1].argmax()),
            float(cost[row, up - 1].sum()),
        )
        for row, (kind, number) in SHOWN_ROWS.items()
        for up in UP_CARDS
    )
