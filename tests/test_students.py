"""Programs, tables and models that were made for Gymnasium's `Blackjack-v1`."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TransformAction
from stable_baselines3 import PPO

from bj_gym import grade, per_state, policy_values, solve
from bj_gym.formats.q_tables import STATES

TEXTBOOK, BELOW_17 = "TextbookBlackjack-v0", pytest.approx(-0.075852, abs=1e-6)
HITS = (np.arange(32) < 17)[:, None, None] & np.ones((32, 11, 2), bool)
VALUES = np.stack([~HITS, HITS], axis=-1) * 2.0 - 1.5


@pytest.mark.parametrize(
    ("arguments", "best"),
    [
        ({"sab": True, "natural": True}, -0.04311311),
        ({"sab": False}, -0.04655598),
        ({"sab": False, "natural": True}, -0.02572918),
    ],
)
def test_solve_and_value_iteration_give_the_best_value_of_each_game(arguments, best):
    env = gym.make(TEXTBOOK, **arguments).unwrapped
    values = np.zeros(len(env.P))
    for _ in range(25):
        for state, actions in env.P.items():
            values[state] = max(
                sum(p * (reward + values[after]) for p, after, reward, _ in outcomes)
                for outcomes in actions.values()
            )
    assert (solve(env.rules).ev, env.initial_state_distrib @ values) == pytest.approx(
        [best] * 2, abs=1e-8
    )
    assert all(
        sum(p for p, *_ in o) == pytest.approx(1) for a in env.P.values() for o in a.values()
    )
    assert [env.states[state] for state in env.natural_states] == [(21, u, 1) for u in range(1, 11)]


@pytest.mark.parametrize("natural", [False, True])
@pytest.mark.parametrize("env_id", [TEXTBOOK, "Blackjack-v1"])
def test_one_program_wins_the_exact_value_in_either_env(env_id, natural):
    env, rewards, naturals = gym.make(env_id, sab=False, natural=natural), [], []
    env.reset(seed=0)
    for _ in range(20_000):
        (state, _), done = env.reset(), False
        while not done:
            state, reward, done, _, _ = env.step(int(state[0] < 17))
        rewards.append(reward)
        naturals += [reward] if sorted(env.unwrapped.player) == [1, 10] else []
    exact = grade(HITS, gym.make(TEXTBOOK, sab=False, natural=natural).unwrapped.rules).ev
    assert np.mean(rewards) == pytest.approx(exact, abs=3.5 / math.sqrt(20_000))
    assert np.mean(np.equal(naturals, 0)) == pytest.approx(0.12, abs=0.035)
    assert max(naturals) == (1.5 if natural else 1)


def test_transitions_are_refused_where_the_state_is_not_markov():
    with pytest.raises(ValueError, match="infinite decks"):
        gym.make(TEXTBOOK, rules="stardust").unwrapped.P  # noqa: B018


def test_per_state_takes_actions_and_chances():
    assert grade(per_state(lambda state: state[0] < 17)).ev == BELOW_17
    assert grade(per_state(lambda state: (0.0, 1.0) if state[0] < 17 else (1, 0))).ev == BELOW_17
    coin = policy_values(per_state(lambda state: [0.5, 0.5]))
    assert coin.v[13, 2, 1] == pytest.approx(-0.25283, abs=1e-5)
    rng = np.random.default_rng(0)
    for function, message in (
        (lambda state: rng.integers(2), "in two ways"),
        (lambda state: (-0.3, 1.0), "add up to 1"),
        (lambda state: None, "returned None"),
    ):
        with pytest.raises(ValueError, match=message):
            grade(per_state(function))


def keyed(name, entry=lambda state: VALUES[state].tolist()):
    return {name(*state): entry(state) for state in STATES}


ELEVEN = np.concatenate([0 * VALUES[:, :2], VALUES[:, 2:], VALUES[:, 1:2]], axis=1)
NESTED = {
    t: {u: {a: int(t < 17) for a in (False, True)} for u in range(1, 11)} for t in range(4, 22)
}
FILES = {
    "values.npy": VALUES,
    "actions.npy": HITS,
    "chances.npy": (VALUES + 1.5) * 0.4 + 0.1,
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
        path.write_text(json.dumps(content))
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


@pytest.mark.parametrize("env_id", [TEXTBOOK, "Blackjack-v1"])
def test_a_model_of_the_flattened_env_is_graded_live_and_saved(env_id, tmp_path):
    def model(env):
        made = PPO("MlpPolicy", FlattenObservation(env), policy_kwargs={"net_arch": []})
        with torch.no_grad():
            made.policy.action_net.weight.zero_()[1, :32] = torch.tensor(50.0 * HITS[:, 0, 0] - 25)
        return made

    model(gym.make(env_id)).save(tmp_path / "m.zip")
    assert grade(model(gym.make(env_id))).ev == grade(tmp_path / "m.zip").ev == BELOW_17
    assert grade(tmp_path / "m.zip", deterministic=False).ev == BELOW_17
    assert not grade(model(gym.make(env_id, sab=False))).rules.player_natural_beats_21
    with pytest.raises(ValueError, match=r"TransformAction.*changes its actions"):
        grade(model(TransformAction(gym.make(env_id), lambda action: 1 - action, None)))


@pytest.mark.parametrize("text", ['{"(4, 1, 0)": [0, 1],}', '// mine\n{"(4, 1, 0)": [0, 1]}'])
def test_broken_json_is_called_that(tmp_path, text):
    (tmp_path / "q.json").write_text(text)
    with pytest.raises(ValueError, match=r"not valid JSON.*line 1"):
        grade(tmp_path / "q.json")
