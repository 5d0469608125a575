"""Prints the counters' table, and draws docs/ceiling.png. Run folders may be named too."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from bj_gym import count_strategy, grade_shoe
from bj_gym.benchmark.scoring import SEED
from bj_gym.game.counting import SYSTEMS
from bj_gym.report.plots.results import against_ceiling
from bj_gym.report.rows import shoe_rows

BETS = 1, 2, 4, 8
VARIANTS: dict[str, dict[str, Any]] = {
    "hi-lo, no indices": {"indices": "none"},
    "hi-lo, i18+fab4": {"indices": "i18+fab4"},
    "ko, running count": {"true_count": "running"},
    "hi-opt-2, aces counted": {"side_count": "aces"},
}

players: dict[str, Any] = {
    name: count_strategy("stardust", name.partition(",")[0], bets=BETS, **VARIANTS.get(name, {}))
    for name in [*SYSTEMS, *VARIANTS]
}
players |= {Path(folder).name: folder for folder in sys.argv[1:]}
grades = [
    replace(grade_shoe(player, None, BETS, SEED, precision=1e-4), policy=name)
    for name, player in players.items()
]
for row in shoe_rows(grades):
    print("|", " | ".join(row), "|")
against_ceiling(grades).savefig("docs/ceiling.png", dpi=120)
