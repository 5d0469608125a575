"""Grades many submissions, each in a separate process.

Python submissions also run in a copy of their folder. This guards against accidents, but it is not
a security sandbox.
"""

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
from bj_gym.classroom.private_copy import check_can_copy, make_copy
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions, resolve_casinos
from bj_gym.observation.encoding import Observation
from bj_gym.policy.per_hand import per_hand
from bj_gym.strategy.counter import count_strategy

_METRICS = "passed", "regret", "ev", "agreement"
_CONDITIONS = "version", "env_id", "env_kwargs"
_TRAILING_COLUMNS = "weighted_agreement", "rules", "pass_mark"
COLUMNS = "file", "status", *_METRICS, "remark", *_CONDITIONS, *_TRAILING_COLUMNS
NOT_GRADED = "not graded"
Row = dict[str, Any]


@dataclass(frozen=True)
class MarkingConfig:
    seconds: float  # the time limit for each file
    pass_mark: float | None  # the highest regret that passes
    workers: int


def mark_all(
    files: Sequence[str],
    options: PolicyOptions,
    marking_config: MarkingConfig,
    progress: Callable[[int], object],
) -> list[Row]:
    """Return a row of results for each file, even if grading it fails.

    After Ctrl-C, the files that were not finished have the status `NOT_GRADED`. So does a file
    whose folder could not be copied.
    """
    check_can_copy(files)
    options = _prepare_options(options)
    blank = dict.fromkeys(COLUMNS) | {"status": NOT_GRADED, "remark": "", "version": __version__}
    blank["pass_mark"] = marking_config.pass_mark
    rows, stop = [blank | {"file": file} for file in files], threading.Event()

    def mark(row: Row) -> None:
        if stop.is_set():
            return
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            try:  # Copying is not the submission's work, so it can neither fail nor delay it.
                copied = make_copy(row["file"], Path(scratch))
            except OSError as error:
                row["remark"] = f"its folder could not be copied ({error.strerror})"
                return
            file, folder = (copied, Path(scratch)) if copied else (row["file"], Path.cwd())
            result = _grade_in_subprocess(file, folder, options, marking_config.seconds, stop)
        if result and marking_config.pass_mark is not None:
            result["passed"] = result.get("regret", math.inf) <= marking_config.pass_mark
        row.update(result)
        progress(1)

    with suppress(KeyboardInterrupt), ThreadPoolExecutor(marking_config.workers) as pool:
        try:
            list(pool.map(mark, rows))
        finally:
            stop.set()
    return rows


def _prepare_options(options: PolicyOptions) -> PolicyOptions:
    """Validate the options, and prepare them to be sent to the grading processes.

    The solver is compiled here, so that compiling does not count against a submission's time limit.
    Paths are made absolute, because a submission may run in another folder.
    """
    casinos = resolve_casinos([], options)
    if len(casinos) > 1:
        raise InputError("a class is graded in one casino; name it with --rules")
    warm_up_options = PolicyOptions(casinos[0], options.env_kwargs)
    grade_round(bind(per_hand(lambda hand: "stand"), warm_up_options))
    grade_round(bind(_always_stand, warm_up_options))
    given = options.counting.given
    files = {name: str(Path(v).resolve()) for name, v in given.items() if os.path.isfile(v)}  # noqa: PTH113
    counting = replace(options.counting, **files)
    if given:
        count_strategy(casinos[0], "hi-lo", **given)
    return replace(options, rules=None if options.rules is None else casinos[0], counting=counting)


def _always_stand(observations: Observation) -> Array:
    return np.zeros(
        len(observations["total"] if isinstance(observations, dict) else observations), int
    )


def _grade_in_subprocess(
    file: str, folder: Path, options: PolicyOptions, seconds: float, stop: threading.Event
) -> Row:
    """Grade one file in a child process. Return its row, or an empty one if `stop` is set.

    The row comes back through a pipe, so that a full disk cannot corrupt it.
    """
    command = [sys.executable, "-P", "-m", "bj_gym.classroom.submission"]
    pipe, deadline = subprocess.PIPE, time.monotonic() + seconds
    with (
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
            pickle.dump((file, options, seconds, folder), child.stdin)
        answer = reader.submit(child.stdout.readline)
        while not answer.done() and time.monotonic() < deadline and not stop.wait(0.05):
            pass
        has_ended = answer.done()
        with suppress(subprocess.TimeoutExpired):  # Wait for the exit code of a dying child.
            child.wait(1 if has_ended and not answer.result() else 0)
        _kill(child)
    if answer.result().endswith(b"\n"):
        return dict(json.loads(answer.result()))
    if has_ended:
        return {"status": "error", "remark": f"its process exited with code {child.returncode}"}
    if stop.is_set():
        return {}
    return {"status": "timeout", "remark": f"it took more than {seconds:g} s"}


def _kill(child: "subprocess.Popen[bytes]") -> None:
    """Kill the child and, on POSIX, every process that it started.

    macOS raises `PermissionError` if the process group has already ended.
    """
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(child.pid, signal.SIGKILL)
        else:
            child.kill()
