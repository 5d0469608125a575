"""How much more whole-shoe regret than Hi-Lo's each run has, at a flat bet on stardust.

A run and Hi-Lo play the same rounds of Hi-Lo's shoes. Where their plays part, every decision of
both is valued exactly. This pairing gives a smaller error than two separate `grade_shoe`s.
"""

import sys

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.evaluation.lockstep import Lockstep, Steps
from bj_gym.evaluation.results import Z95
from bj_gym.loading.binding import bind
from bj_gym.solver.decision import decision_values

TABLES, ROUNDS, SEED = 8192, 200, 1000
hi_lo = bind("hi-lo")


def plays(log: list[Steps]) -> Array:
    """A number for each table's sequence of actions."""
    numbers = np.zeros(TABLES)
    for step in log:
        numbers[step.tables] = 7 * numbers[step.tables] + 1 + step.actions
    return numbers


def losses(log: list[Steps], parted: Array) -> Array:
    lost = np.zeros(TABLES)
    for tables, views, actions in log:
        if len(rows := np.flatnonzero(parted[tables])):
            values = decision_values(hi_lo.rules, copy_records(views, rows), 1)
            played = values[np.arange(len(rows)), actions[rows].astype(int)]
            lost[tables[rows]] += np.nanmax(values, axis=1) - played
    return lost


for source in sys.argv[1:]:
    agent, room, extra = bind(source), Lockstep(hi_lo, TABLES, SEED), np.zeros(TABLES)
    for _ in range(ROUNDS):
        mine: list[Steps] = []
        theirs: list[Steps] = []
        room.open()
        room.play(agent, on_clones=True, log=mine)
        room.play(hi_lo, log=theirs)
        parted = plays(mine) != plays(theirs)
        extra += 100 * (losses(mine, parted) - losses(theirs, parted)) / ROUNDS
    print(f"{agent.name}: {extra.mean():+.4f} ±{Z95 * extra.std() / TABLES**0.5:.4f} points")
