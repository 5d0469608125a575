"""Threads, for compiled code that runs without the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bj_gym._inputs.values import as_int

MAX_THREADS = 256
T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_threads(threads: object) -> int:
    return cores() if threads is None else as_int("threads", threads, 1, MAX_THREADS)


def in_threads(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """The results, in order. The first is done here, where Ctrl-C can stop any compiling."""
    if threads == 1 or len(items) < 3:
        return list(map(work, items))
    first, pool = work(items[0]), ThreadPoolExecutor(threads)
    try:
        return [first, *pool.map(work, items[1:])]
    finally:
        pool.shutdown(cancel_futures=True)
