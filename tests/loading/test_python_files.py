"""A user's file runs once, in its own folder, with its own helpers."""

import sys

import pytest

from bj_gym import grade, per_state


def hits_below(limit):
    return grade(per_state(lambda state: int(state[0] < limit))).ev


@pytest.mark.parametrize(
    ("helper", "code"),
    [
        ("helper.py", "import helper\npolicy = per_state(lambda s: int(s[0] < helper.LIMIT))"),
        (
            "tools/limits.py",
            "@per_hand\ndef policy(hand):\n"
            "    from tools.limits import LIMIT\n    return int(hand.total < LIMIT)",
        ),
    ],
)
def test_each_file_has_its_own_helpers(tmp_path, helper, code):
    path = list(sys.path)
    for name, limit in (("a", 17), ("b", 14)):
        (tmp_path / name / "tools").mkdir(parents=True)
        (tmp_path / name / helper).write_text(f"LIMIT = {limit}", "utf-8")
        (tmp_path / name / "p.py").write_text(
            f"from bj_gym import per_hand, per_state\n{code}", "utf-8"
        )
        assert grade(tmp_path / name / "p.py", "sutton-barto").ev == pytest.approx(
            hits_below(limit)
        )
    assert (sys.path, sys.modules.keys() & {"helper", "tools"}) == (path, set())


@pytest.mark.parametrize("is_in_both", [True, False])
def test_a_file_runs_once_and_loads_what_lies_beside_it(tmp_path, monkeypatch, is_in_both):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "limit.txt").write_text("15", "utf-8")
    if is_in_both:
        (tmp_path / "limit.txt").write_text("19", "utf-8")
    (tmp_path / "mine" / "p.py").write_text(
        f"import bj_gym, numpy\nopen({str(tmp_path / 'runs.txt')!r}, 'a').write('run')\n"
        "LIMIT = numpy.loadtxt('limit.txt')\n"
        "policy = bj_gym.per_state(lambda s: int(s[0] < LIMIT))",
        "utf-8",
    )
    assert (grade("mine/p.py").ev, (tmp_path / "runs.txt").read_text("utf-8")) == (
        hits_below(15),
        "run",
    )
