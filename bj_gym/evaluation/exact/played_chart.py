"""The strategy chart that a policy plays, compared with basic strategy."""

from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.frames import Records
from bj_gym.charts.cells import LETTERS, ROW_OF, SHOWN_ROWS, UP_CARDS, by_situation
from bj_gym.charts.html import chart_html
from bj_gym.game.actions import PLAYS, STAND, Action
from bj_gym.game.situations import LEGAL_SETS, ROWS, situations
from bj_gym.solver.hands import EARLY_OFFER
from bj_gym.solver.policies import Decisions

FAINTEST_COST, DARKEST_COST = 1e-7, 1e-3
"""The range of costs over which cells are shaded, in bets per round."""


@dataclass(frozen=True)
class Cell:
    """One chart cell: the policy's most frequent first play, and basic strategy's play."""

    hand_type: str
    hand: int
    up_card: int
    played: Action
    advised: Action
    cost: float  # of all mistakes on such hands, in bets per round

    @property
    def shade(self) -> float:
        """The cost, mapped to the range 0 to 1 on a log scale."""
        return float(
            np.interp(np.log(self.cost + 1e-300), np.log([FAINTEST_COST, DARKEST_COST]), [0, 1])
        )


class PlayedChart(Records[Cell]):
    """A policy's chart. In a notebook it is a coloured table, in which `*` marks a difference."""

    def by_position(self) -> dict[tuple[int, int], Cell]:
        return {(ROW_OF[cell.hand_type, cell.hand], cell.up_card): cell for cell in self}

    def codes(self, mark: str = "") -> dict[tuple[int, int], str]:
        return {
            place: LETTERS[cell.played] + ("" if cell.played == cell.advised else mark)
            for place, cell in self.by_position().items()
        }

    def _repr_html_(self) -> str:
        return chart_html("* differs from basic strategy", self.codes("*"))


def played_cells(
    decisions: Decisions, opening: Array, advised: Array, costs: Array
) -> tuple[Cell, ...]:
    situation_ids = situations(decisions.views)
    # Opening hands decide a cell. Other hands matter only in a cell with none, such as hard 20.
    weight = (decisions.frequency * np.where(opening, 1, 1e-9))[:, None]
    # Declining an early surrender uses the stand action, but must not count as standing.
    weight = np.where(
        (decisions.views["legal"] == EARLY_OFFER)[:, None] & (np.arange(PLAYS) == STAND), 0, weight
    )
    played, advice, cost = (
        by_situation(situation_ids, amounts).reshape(ROWS, 10, LEGAL_SETS, PLAYS).sum(axis=2)
        for amounts in (weight * decisions.action_probs, weight * np.eye(PLAYS)[advised], costs)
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
