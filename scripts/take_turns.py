"""Times this checkout and another commit by turns, which a busy machine slows alike."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from markdown_table import header, row
from workloads import IN_EVERY_RELEASE, first_times, memory_jobs, peak_megabytes

TURNS = 15
HERE = Path(__file__).parent


def against(commit: str, quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", commit], stdout=subprocess.PIPE)
        if archive.returncode:
            sys.exit(f"{commit} is no commit of this repository")
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        sides = [
            os.environ | {"PYTHONPATH": f"{root}{os.pathsep}{root}/agents"}
            for root in (HERE.parent, folder)
        ]
        header("rate", "here", commit, "ratio")
        rates(sides)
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


def rates(sides: list[dict[str, str]]) -> None:
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(side)) for side in sides]
        for name in IN_EVERY_RELEASE:
            turns = [[ask(worker, name) for worker in workers] for _ in range(1 + TURNS)][1:]
            medians = (f"{median(side):,.0f}" for side in zip(*turns, strict=True))
            row(name, *medians, f"{median(ours / theirs for ours, theirs in turns):.2f}")


def start_worker(environment: Mapping[str, str]) -> "subprocess.Popen[str]":
    command, pipe = [sys.executable, str(HERE / "workloads.py")], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)


def ask(worker: "subprocess.Popen[str]", name: str) -> float:
    assert worker.stdin and worker.stdout
    print(name, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())
