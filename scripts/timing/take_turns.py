"""Times this checkout and another commit by turns, which a busy machine slows alike."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from markdown_table import header, row
from timing.interfaces import ROWS
from timing.workloads import first_times, memory_jobs, peak_megabytes, turns_for

SCRIPTS = Path(__file__).parents[1]
TARGETS = {
    r"one env: CasinoBlackjack-v0, large": 0.95,
    r"vector env: CasinoBlackjack-v0": 0.95,
    r"function: `simulate`( on two threads)?, large": 0.95,
    r"function: `solve`, large": 0.95,
    r"one env: (predict|act) of (basic strategy|a counter)": 15,
    r"one env: reset with hand and up": 15,
    r"one env: reset with true_count,": 10,
    r"vector env: reset with (hand and up|a hand for each table), large": 100,
    r"vector env: reset with true_count, large": 30,
    r"vector env: (`make_vec_env`|same-step autoreset), large": 2.5,
    r"function: `score`, small": 1 / 0.4,
    r"command: `bj-gym demo`, large": 1 / 0.7,
    r"command: `bj-gym evaluate`, small": 1 / 0.55,
    r"command: `bj-gym train`, small": 1 / 0.8,
}
"""The rows that are timed by default, and how many times as fast as version 0.4 each should be."""


def against(commit: str, quick: bool, pattern: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", commit], stdout=subprocess.PIPE)
        if archive.returncode:
            sys.exit(f"{commit} is no commit of this repository")
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        sides = [
            os.environ
            | {"PYTHONPATH": os.pathsep.join([str(root), f"{root}/agents", str(SCRIPTS)])}
            for root in (SCRIPTS.parent, folder)
        ]
        header("interface", "here, a second", commit, "times as fast", "target")
        rates(sides, pattern or "|".join(TARGETS))
        if pattern:
            return
        if sys.platform == "linux":
            header("peak memory, MB", "here", commit, "ratio")
            for name, code in memory_jobs("1e8").items():
                compared(name, *(peak_megabytes(code, side) for side in sides))
        if not quick:
            ours, theirs = map(first_times, sides)
            header("a new process, seconds", "here", commit, "ratio")
            for name in ours:
                compared(name, ours[name], theirs[name])


def compared(name: str, ours: float, theirs: float) -> None:
    row(name, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs:.2f}")


def rates(sides: list[dict[str, str]], pattern: str) -> None:
    """Print a row for each interface that matches, with the least gain on its target first."""
    rows = []
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(side)) for side in sides]
        for name in filter(re.compile(pattern).search, ROWS):
            turns = turns_for(partial(ask_each, workers, name), 8, least=3)
            ratio = median(ours / theirs for ours, theirs in turns)
            target = next((TARGETS[key] for key in TARGETS if re.search(key, name)), None)
            medians = [f"{median(side):,.3f}" for side in zip(*turns, strict=True)]
            cells = name, *medians, f"{ratio:.2f}", f"{target:.2f}" if target else "-"
            rows.append((ratio / (target or 1), cells))
    for _, cells in sorted(rows):
        row(*cells)


def start_worker(environment: Mapping[str, str]) -> "subprocess.Popen[str]":
    command, pipe = [sys.executable, "-P", "-m", "timing.interfaces"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)


def ask_each(workers: "list[subprocess.Popen[str]]", name: str) -> list[float]:
    answers = []
    for worker in workers:
        assert worker.stdin and worker.stdout
        print(name, file=worker.stdin, flush=True)
        answers.append(float(worker.stdout.readline() or sys.exit(f"one side cannot run {name}")))
    return answers
