"""A class's marking that is stopped keeps what it has."""

import csv
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from bj_gym.classroom import marking

COMMAND = [sys.executable, "-m", "bj_gym"]

LOOPS = "import os, pathlib\npathlib.Path({!r}).write_text(str(os.getpid()))\nwhile True: pass"


def wait_for(is_so):
    for _ in range(3000):
        if is_so():
            return
        time.sleep(0.02)
    raise TimeoutError


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_stopping_a_class_keeps_the_finished_marks_and_leaves_no_child(tmp_path, name):
    stop = getattr(signal, name)
    (tmp_path / "loops.py").write_text(LOOPS.format(str(tmp_path / "pid")), "utf-8")
    arguments = "grade", "mimic", "loops.py", "basic", "--threads", "1", "--out", "marks.csv"
    with subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # The tests may run under nohup.
    ) as run:
        wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text("utf-8"))
        run.send_signal(stop)
        assert b"1 marks are kept" in run.stderr.read()
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        statuses = [row["status"] for row in csv.DictReader(file)]
    assert (run.returncode, statuses) == (130, ["graded", "not graded", "not graded"])
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text("utf-8")), 0)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no process groups to kill")
def test_a_group_that_has_ended_is_no_error_on_macos(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    with subprocess.Popen([sys.executable, "-c", ""]) as child:
        marking._kill(child)
    assert child.returncode == 0


def test_on_windows_a_submission_is_out_of_the_reach_of_ctrl_c(monkeypatch):
    def refuse(*_, creationflags=0, **__):
        raise RuntimeError(creationflags)

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 512, raising=False)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(RuntimeError, match="512"):
        marking._grade_in_subprocess("basic", ".", None, 1, threading.Event())
