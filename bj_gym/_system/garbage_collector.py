"""The garbage collector's settings, for processes that bj-gym itself starts."""

import atexit
import gc
from functools import cache


@cache
def collect_rarely() -> None:
    """Spare the collector from scanning torch's and numba's million objects again and again."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
