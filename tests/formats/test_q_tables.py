"""Q tables, as students keep and save them."""

import json
from collections import defaultdict

import numpy as np
import pytest

from bj_gym import Action, grade, policy_values
from bj_gym.formats.q_tables import STATES

HITS_BELOW_17 = -0.075852


@pytest.mark.parametrize(
    "table",
    [
        {s: {"hit": int(s[0] < 17), "stand": int(s[0] >= 17)} for s in STATES},
        {(*s, name): (s[0] < 17) == (name == "Hit") for s in STATES for name in ("Hit", "stick")},
        {s: "hit" if s[0] < 17 else "stand" for s in STATES},
    ],
    ids=range(3),
)
def test_a_table_may_name_its_actions(table):
    assert grade(table).ev == pytest.approx(HITS_BELOW_17, abs=5e-7)


@pytest.mark.parametrize(
    "table",
    [
        {(*s, 7): 1 for s in STATES},
        {s: {"twist": 1, "stand": 0} for s in STATES},
        dict.fromkeys([*STATES, (16, 10, 2)], 1),
    ],
    ids=range(3),
)
def test_a_table_that_is_not_wholly_understood_is_refused(table):
    with pytest.raises(ValueError, match="write a function"):
        grade(table)


TEXTBOOK, BELOW_17 = "TextbookBlackjack-v0", pytest.approx(-0.075852, abs=1e-6)

HITS = (np.arange(32) < 17)[:, None, None] & np.ones((32, 11, 2), bool)

VALUES = np.stack([~HITS, HITS], axis=-1) * 2.0 - 1.5


def keyed(name, entry=lambda state: VALUES[state].tolist()):
    return {name(*state): entry(state) for state in STATES}


ELEVEN = np.concatenate([0 * VALUES[:, :2], VALUES[:, 2:], VALUES[:, 1:2]], axis=1)

NESTED = {
    t: {u: {a: int(t < 17) for a in (False, True)} for u in range(1, 11)} for t in range(4, 22)
}

FILES = {
    "values.npy": VALUES,
    "actions.npy": HITS,
    "probs.npy": (VALUES + 1.5) * 0.4 + 0.1,
    "eleven.npy": ELEVEN,
    "one.npz": {"arr_0": VALUES},
    "named.npz": {"Q": VALUES, "visits": VALUES**2},
    "states.npz": keyed(lambda *state: str(state)),
    "array.json": VALUES.tolist(),
    "tuples.json": keyed(lambda total, up, ace: str((np.int64(total), up, bool(ace)))),
    "eleven.json": keyed(lambda total, up, ace: f"{total}_{11 if up == 1 else up}_{ace}"),
    "nested.json": {"q_table": NESTED, "episodes": 5},
    "named.json": keyed(lambda *s: f"{s}", lambda s: dict(enumerate(VALUES[s].tolist()))),
    "pairs.json": {str((s, a)): VALUES[s][a] for s in STATES for a in (0, 1)},
}


def save(path, content):
    if path.suffix == ".json":
        path.write_text(json.dumps(content), "utf-8")
    elif path.suffix == ".npz":
        np.savez(path, **content)
    else:
        np.save(path, content)
    return path


@pytest.mark.parametrize("name", FILES)
def test_a_saved_table_has_one_value_in_every_form(tmp_path, name):
    assert grade(save(tmp_path / name, FILES[name])).ev == BELOW_17


def test_the_ace_is_found_as_1_or_as_11():
    def hits_against_an_ace(ace):
        return {
            (t, ace if up == 1 else up, a): int(t < (20 if up == 1 else 12)) for t, up, a in STATES
        }

    assert grade(hits_against_an_ace(1)).ev == grade(hits_against_an_ace(11)).ev


class Explodes:
    def __reduce__(self):
        return pytest.fail, ("code from the file was run",)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("book.npy", np.zeros((10, 10, 2, 2)), "several ways"),
        ("both.npy", np.concatenate([VALUES, VALUES[:, 1:2]], axis=1), "ace may be either"),
        ("dict.npy", np.array(Explodes()), "would run code"),
        ("dict.npz", {"q": np.array(Explodes())}, "would run code"),
        ("two.npz", {"first": VALUES, "second": -VALUES}, "may be the table"),
        ("zero.json", keyed(lambda total, up, ace: f"{total},{up - 1},{ace}"), "ace may be either"),
        ("swapped.json", keyed(lambda total, up, ace: f"{up},{total},{ace}"), "keys are"),
        ("ragged.json", [[1], [1, 2]], "neither a chart nor"),
    ],
)
def test_a_table_that_can_be_read_in_two_ways_is_refused(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        grade(save(tmp_path / name, content))


@pytest.mark.parametrize("text", ['{"(4, 1, 0)": [0, 1],}', '// mine\n{"(4, 1, 0)": [0, 1]}'])
def test_broken_json_is_called_that(tmp_path, text):
    (tmp_path / "q.json").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=r"not valid JSON.*line 1"):
        grade(tmp_path / "q.json")


@pytest.mark.parametrize("start", [0.0, 1.5])
def test_totals_below_12_that_are_untrained_hit_and_the_result_says_so(start):
    best = {
        state: [values[0], values[1]]
        for state, values in policy_values("basic", "sutton-barto").q.items()
        if state[0] >= 12 and len(values) == 2
    }
    array = np.full((32, 11, 2, 2), start)
    for state, values in best.items():
        array[state] = values
    full = {state: array[state] for state in STATES if state[0] >= 12}
    for table in (full, array, array.argmax(axis=-1), defaultdict(lambda: [start] * 2, best)):
        result = grade(table)
        assert (result.regret, "untrained" in result.conditions) == (
            pytest.approx(0, abs=1e-12),
            True,
        )
    assert grade(np.zeros((32, 11, 2), int)).collapsed_to == Action.STAND
