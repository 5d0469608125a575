"""Grades many files, each in a process of its own. This keeps out accidents, and not attacks."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import write_file
from bj_gym._system.version import __version__
from bj_gym.evaluation.grading import grade
from bj_gym.loading.source_file import blame
from bj_gym.rules import Rules, load_rules, rules_name

_FIGURES = "passed", "regret", "ev", "agreement"
COLUMNS = "file", "status", *_FIGURES, "remark", "version", "env_id", "env_kwargs"
_CHILD = "from bj_gym.classroom.marking import mark_one; mark_one()"


def mark_all(
    files: Sequence[str],
    rules: Rules,
    env_kwargs: Mapping[str, Any],
    seconds: float,
    pass_mark: float | None,
    workers: int,
    progress: Callable[[int], object],
) -> list[dict[str, Any]]:
    """A row for each file, whatever it does. All are graded under `rules`."""
    # Any compiling is done here, and counts against nobody's time.
    grade(
        lambda seen: np.zeros(
            len(next(iter(seen.values())) if isinstance(seen, dict) else seen), int
        ),
        rules,
        env_kwargs=env_kwargs,
    )
    job, stop = {"rules": asdict(rules), "env_kwargs": dict(env_kwargs)}, threading.Event()

    def mark(file: str) -> dict[str, Any]:
        row: dict[str, Any] = (
            dict.fromkeys(COLUMNS)
            | {"file": file, "version": __version__}
            | _run(job | {"file": file}, seconds, stop)
        )
        if pass_mark is not None:
            row["passed"] = row["regret"] is not None and row["regret"] <= pass_mark
        progress(1)
        return row

    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(pool.map(mark, files))
        finally:
            stop.set()


def _run(job: dict[str, Any], seconds: float, stop: threading.Event) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        result, deadline = Path(scratch, "row.json"), time.monotonic() + seconds
        command = [sys.executable, "-P", "-c", _CHILD, json.dumps(job), str(result)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        ) as child:
            while (
                child.poll() is None
                and not result.exists()
                and time.monotonic() < deadline
                and not stop.wait(0.05)
            ):
                pass
            code = child.poll()
            with suppress(ProcessLookupError):  # Whatever it started goes too.
                os.killpg(child.pid, signal.SIGKILL) if os.name == "posix" else child.kill()
        if result.exists():
            return dict(json.loads(result.read_text()))
    if code is None:
        return {"status": "timeout", "remark": f"it took more than {seconds:g} s"}
    return {"status": "error", "remark": f"its process ended with the code {code}"}


def mark_one() -> None:
    job, result = json.loads(sys.argv[1]), Path(sys.argv[2])
    try:
        found = grade(job["file"], load_rules(job["rules"]), env_kwargs=job["env_kwargs"])
        row = {name: getattr(found, name) for name in ("regret", "ev", "agreement", "env_id")}
        row |= {
            "status": "graded",
            "remark": "; ".join([*found.warnings, *map(str, found.mistakes[:1])]),
        }
        row["env_kwargs"] = found.env_kwargs | {"rules": rules_name(found.rules)}
    except BaseException as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        row = {"status": "error", "remark": (blame(error) or cause)[:300]}
    write_file(result, json.dumps(row))
