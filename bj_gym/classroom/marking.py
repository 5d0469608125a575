"""Grades many files, each in a process and a folder of its own. That keeps out accidents only."""

import json
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._system.version import __version__
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions, resolve_casinos
from bj_gym.observation.encoding import Observation
from bj_gym.policy.per_hand import per_hand
from bj_gym.strategy.counter import count_strategy

_FIGURES = "passed", "regret", "ev", "agreement"
_CONDITIONS = "version", "env_id", "env_kwargs"
_LATER = "weighted_agreement", "rules", "pass_mark"
COLUMNS = "file", "status", *_FIGURES, "remark", *_CONDITIONS, *_LATER
NOT_GRADED = "not graded"
Row = dict[str, Any]


@dataclass(frozen=True)
class MarkingConfig:
    seconds: float  # for each file
    pass_mark: float | None  # the most regret
    workers: int


def mark_all(
    files: Sequence[str],
    options: PolicyOptions,
    scheme: MarkingConfig,
    progress: Callable[[int], object],
) -> list[Row]:
    """A row for each file, whatever it does. After Ctrl-C, those not reached say `NOT_GRADED`."""
    options = _ready_to_send(options)
    blank = dict.fromkeys(COLUMNS) | {"status": NOT_GRADED, "remark": "", "version": __version__}
    blank["pass_mark"] = scheme.pass_mark
    rows, stop = [blank | {"file": file} for file in files], threading.Event()

    def mark(row: Row) -> None:
        found = _run(row["file"], options, scheme.seconds, stop)
        if found and scheme.pass_mark is not None:
            found["passed"] = found.get("regret", math.inf) <= scheme.pass_mark
        row.update(found)
        progress(1)

    with suppress(KeyboardInterrupt), ThreadPoolExecutor(scheme.workers) as pool:
        try:
            list(pool.map(mark, rows))
        finally:
            stop.set()
    return rows


def _ready_to_send(options: PolicyOptions) -> PolicyOptions:
    """Check the terms, and compile, in nobody's time. A file is marked in its own folder."""
    casinos = resolve_casinos([], options)
    if len(casinos) > 1:
        raise InputError("a class is graded in one casino; name it with --rules")
    sim_config = PolicyOptions(casinos[0], options.env_kwargs)
    grade_round(bind(per_hand(lambda hand: "stand"), sim_config))
    grade_round(bind(_stands, sim_config))
    given = options.counting.given
    files = {name: str(Path(v).resolve()) for name, v in given.items() if os.path.isfile(v)}  # noqa: PTH113
    counting = replace(options.counting, **files)
    if given:
        count_strategy(casinos[0], "hi-lo", **given)
    return replace(options, rules=None if options.rules is None else casinos[0], counting=counting)


def _stands(seen: Observation) -> Array:
    return np.zeros(len(seen["total"] if isinstance(seen, dict) else seen), int)


def _run(file: str, options: PolicyOptions, seconds: float, stop: threading.Event) -> Row:
    """Empty if it was stopped. The row comes through a pipe, which no full disk can spoil."""
    if stop.is_set():
        return {}
    command = [sys.executable, "-P", "-m", "bj_gym.classroom.submission"]
    pipe, deadline = subprocess.PIPE, time.monotonic() + seconds
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # This keeps Ctrl-C from the child; on Windows, the flag does.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as child,
        ThreadPoolExecutor(1) as reader,
    ):
        assert child.stdin and child.stdout
        with suppress(OSError), child.stdin:
            pickle.dump((file, options, seconds, scratch), child.stdin)
        answer = reader.submit(child.stdout.readline)
        while not answer.done() and time.monotonic() < deadline and not stop.wait(0.05):
            pass
        has_ended = answer.done()
        with suppress(subprocess.TimeoutExpired):  # for the code of one that is ending
            child.wait(1 if has_ended and not answer.result() else 0)
        _kill(child)
    if answer.result().endswith(b"\n"):
        return dict(json.loads(answer.result()))
    if has_ended:
        return {"status": "error", "remark": f"its process ended with the code {child.returncode}"}
    if stop.is_set():
        return {}
    return {"status": "timeout", "remark": f"it took more than {seconds:g} s"}


def _kill(child: "subprocess.Popen[bytes]") -> None:
    """With whatever it started. For a group that has ended, macOS raises `PermissionError`."""
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(child.pid, signal.SIGKILL)
        else:
            child.kill()
