"""The assignment's mark passes correct programs, and a table's mistakes name its states."""

import csv
import runpy

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import grade, policy_values
from bj_gym._inputs.errors import InputError
from places import ROOT

STARTER = ROOT / "docs" / "assignment" / "starter.py"
MARK = 0.008


def regret_of(method, seed, rounds):
    """The starter, completed as the hand-out says."""
    main = runpy.run_path(STARTER)["main"]
    names, rng = main.__globals__, np.random.default_rng(seed)
    q, visits = names["q"], names["visits"]

    def update(steps, reward):
        for place, (state, action) in enumerate(steps, 1):
            is_money = method == "monte-carlo" or place == len(steps)
            target, cell = reward if is_money else max(q[steps[place][0]]), (*state, action)
            visits[cell] += 1
            q[cell] += (target - q[cell]) / visits[cell]

    def choose(state):
        return int(rng.random() < 0.5 if rng.random() < 0.2 else q[state].argmax())

    names.update({"SEED": seed} | ({"update": update, "choose": choose} if method else {}))
    main(rounds)
    return grade("q.npy").regret


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_starter_does_not_pass_and_all_pages_name_one_mark():
    assert regret_of(None, 0, 100) > 0.1
    for page in ("assignment.md", "classroom.md"):
        assert f" {MARK:.1%} " in (ROOT / "docs" / page).read_text("utf-8")


@pytest.mark.parametrize("method", ["monte-carlo", "q-learning"])
@pytest.mark.parametrize(
    "seeds", [pytest.param(1, marks=pytest.mark.slow), pytest.param(20, marks=pytest.mark.full)]
)
def test_a_correct_program_passes(method, seeds):
    print(regrets := sorted(regret_of(method, 100 + seed, 10**6) for seed in range(seeds)))
    assert sum(regret <= MARK for regret in regrets) >= 0.95 * seeds


def best_actions():
    return {s: max(v, key=v.get) for s, v in policy_values("basic", "sutton-barto").q.items()}


@pytest.mark.parametrize("ace", [1, 11])
def test_mistakes_are_summed_by_state_and_named_as_the_student_names_them(ace):
    table = best_actions() | {(11, 10, 0): 0, (17, 1, 1): 0}
    found = grade(
        {(total, ace if up == 1 else up, soft): a for (total, up, soft), a in table.items()}
    )
    assert [mistake.state for mistake in found.mistakes] == [(11, 10, 0), (17, ace, 1)]
    assert str(found.mistakes[0]).startswith("(11, 10, 0): stands, should hit")
    assert sum(mistake.cost for mistake in found.mistakes) == pytest.approx(found.regret)
    assert gym.make(found.env_id, **found.env_kwargs).action_space.n == 2


def test_nan_in_a_table_is_named():
    table = np.zeros((32, 11, 2, 2))
    table[13, 2, 0, 1] = np.nan
    with pytest.raises(InputError, match=r"NaN for the state \(13, 2, 0\).*0 visits"):
        grade(table)


@pytest.mark.slow
def test_the_spreadsheet_says_what_the_screen_says(cli):
    table = np.zeros((32, 11, 2), int)
    table[:17] = 1
    np.save("ann.npy", table)
    screen = cli("grade", "ann.npy", "--pass-mark", "0.8%", "--out", "marks.csv")
    with open("marks.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        (row,) = csv.DictReader(file)
    assert row["regret"] == f"{grade(table).regret:.4%}"
    assert {row["regret"], row["status"]} <= set(screen.split())
    assert (row["status"], row["env_id"]) == ("failed", "TextbookBlackjack-v0")
    assert row["ev"].startswith("-")
