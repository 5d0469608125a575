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
    """Map `work` over `items` on a thread pool, and return the results in order.

    The first item runs on the calling thread, so that Ctrl-C can interrupt any compiling.
    """
    if threads == 1 or len(items) < 3:
        return list(map(work, items))
    first, pool = work(items[0]), ThreadPoolExecutor(threads)
    try:
        return [first, *pool.map(work, items[1:])]
    finally:
        pool.shutdown(cancel_futures=True)


class WorkerThreads:
    """A persistent thread pool for short jobs. A copy or a forked process starts its own pool."""

    def __init__(self, count: int) -> None:
        self._count, self._process = count, 0
        self._pool: ThreadPoolExecutor | None = None

    def share(self, work: Callable[[T], object], items: Sequence[T]) -> None:
        """Run `work` on every item and wait. The first item runs on the calling thread."""
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self._count, "bj-gym"), os.getpid()
        others = [self._pool.submit(work, item) for item in items[1:]]
        try:
            work(items[0])
        finally:
            for other in others:
                other.result()

    def close(self) -> None:
        if self._pool and self._process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return WorkerThreads, (self._count,)
