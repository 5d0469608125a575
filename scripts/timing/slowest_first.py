"""Times every public interface against the default one of its kind, and lists the slowest first."""

import re
from statistics import median

from markdown_table import header, row
from timing.interfaces import GROUPS, ROWS, SIZES
from timing.workloads import Work, rate_of, turns_for

_UNITS = {"one env": 1e-6, "vector env": 1e-6, "function": 1, "command": 1}


def slowest_first(pattern: str) -> None:
    for group, rows in GROUPS.items():
        yardstick, timings = next(iter(rows)), []
        for name in rows:
            for size in SIZES:
                if re.search(pattern, key := f"{group}: {name}, {size}"):
                    timings.append(
                        (*_timed(ROWS[key](), ROWS[f"{group}: {yardstick}, {size}"]()), key)
                    )
        if timings:
            unit = _UNITS[group]
            header("interface", "seconds" if unit == 1 else "microseconds", f"x {yardstick}")
            for ratio, seconds, key in sorted(timings, reverse=True):
                row(key, f"{seconds / unit:,.3f}", f"{ratio:,.2f}")


def _timed(work: Work, yardstick: Work) -> tuple[float, float]:
    """The ratio of the two times, and the seconds of `work`, each for one unit of work."""
    turns = turns_for(lambda: (rate_of(work), rate_of(yardstick)), 2)
    return median(other / own for own, other in turns), 1 / median(own for own, _ in turns)
