"""Marking a class's files."""

import csv
import errno
import json
from pathlib import Path

import numpy as np
import pytest

import bj_gym
from bj_gym import grade

HITS_BELOW = (
    "import bj_gym\npolicy = bj_gym.per_hand(lambda hand: int(hand.total < {} and 'hit' in "
    "hand.legal))\n"
)

ACCIDENTS = {
    "raises.py": ("def policy(seen): return {}['hit']", "error", "raises.py, line 1: KeyError"),
    "forever.py": ("while True: print('thinking')", "timeout", "more than"),
    "exits.py": ("import sys; sys.exit(0)", "error", "SystemExit"),
    "vanishes.py": ("import os; os._exit(0)", "error", "exited with code 0"),
    "prints.py": (HITS_BELOW.format(17) + "print('{1}')", "graded", "should"),
    "=cmd.py": (HITS_BELOW.format(12), "graded", "should"),
}


@pytest.mark.slow
@pytest.mark.parametrize("good", [0, pytest.param(24, marks=pytest.mark.slow)])
def test_every_submission_gets_its_row(cli, tmp_path, monkeypatch, good):
    monkeypatch.chdir(tmp_path)
    files = ACCIDENTS | {
        f"s{n}.py": (HITS_BELOW.format(17), "graded", "should") for n in range(good)
    }
    for name, (code, _, _) in files.items():
        Path(name).write_text(code, "utf-8")
    cli(
        "grade",
        *files,
        "--set",
        "max_hands=1",
        "--time-limit",
        25,
        "--pass-mark",
        "6%",
        "--out",
        "marks.csv",
    )
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    assert [row["file"] for row in rows] == [name.replace("=", "'=") for name in files]
    exact = grade("mimic", bj_gym.load_rules(max_hands=1)).regret
    for row, (code, status, remark) in zip(rows, files.values(), strict=True):
        assert (row["status"], remark in row["remark"], row["passed"]) == (
            {"graded": "passed" if "< 17" in code else "failed"}.get(status, status),
            True,
            str("< 17" in code),
        )
        assert "< 17" not in code or row["regret"] == f"{exact:.4%}"


@pytest.mark.slow
def test_a_file_has_one_figure_alone_and_in_a_class_and_may_load_what_lies_beside_it(cli, tmp_path):
    np.save(tmp_path / "q.npy", np.arange(32)[:, None, None] < np.full((32, 11, 2), 17))
    (tmp_path / "q.py").write_text("import numpy\npolicy = numpy.load('q.npy')", "utf-8")
    alone = json.loads(cli("grade", tmp_path / "q.py", "--json"))
    (marked,) = json.loads(cli("grade", tmp_path / "*.py", "--json"))
    assert marked["regret"] == alone["regret"] == pytest.approx(0.032739, abs=1e-6)
    assert (marked["agreement"], marked["weighted_agreement"]) == (
        alone["agreement"],
        alone["weighted_agreement"],
    )
    assert "Graded on caesars" in cli("grade", tmp_path / "*.py", "--rules", "caesars")
    assert "no file matches" in cli("grade", tmp_path / "*.txt", status=2)


@pytest.mark.parametrize("mark", ["0.8", "0.008", "1", ""])
def test_a_pass_mark_needs_its_percent_sign(cli, tables, mark):
    assert "needs its % sign" in cli("grade", tables[0], "--pass-mark", mark, status=2)


@pytest.mark.slow
def test_no_submission_changes_anothers_file_or_mark_and_the_pass_mark_is_shown(cli, tables):
    folder, before = tables[0].parent, tables[2].read_bytes()
    (folder / "a.py").write_text(
        "import pathlib, numpy\npolicy = numpy.load('below-15.npy')\n"
        "numpy.save('below-17.npy', policy)\n"
        "pathlib.Path(__file__).with_name('below-16.npy').unlink()",
        "utf-8",
    )
    flags = "--threads", 1, "--pass-mark", "3.5%", "--out", folder / "marks.json"
    assert "a regret of at most 3.5%" in cli("grade", folder / "a.py", *tables, *flags)
    rows = json.loads((folder / "marks.json").read_text("utf-8"))
    assert [row["regret"] for row in rows] == [grade(x).regret for x in (tables[0], *tables)]
    assert (tables[2].read_bytes(), rows[0]["pass_mark"]) == (before, 0.035)
    cli("grade", folder / "a.py", *flags)  # The copy of the earlier marks is no input.


def test_a_folder_that_cannot_be_copied_fails_no_student(cli, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "ann.py").write_text("policy = 'basic'", "utf-8")
    with (tmp_path / "lecture.mp4").open("wb") as video:
        video.truncate(501_000_000)
    command = "grade", tmp_path / "ann.py", "--pass-mark", "1%", "--json"
    assert "move its largest file" in cli(*command, status=2)
    (tmp_path / "lecture.mp4").unlink()
    monkeypatch.setattr("shutil.copyfile", refuse)
    (row,) = json.loads(cli(*command, status=130))
    assert (row["status"], row["passed"]) == ("not graded", None)
