"""Each kind of policy is played as its author intended."""

import json
import pickle
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import bj_agents
from bj_gym import (
    Action,
    basic_strategy,
    compare,
    composition_strategy,
    count_strategy,
    grade,
    load_policy,
    load_rules,
    per_hand,
    policy_values,
    simulate,
)
from bj_gym.formats.q_tables import STATES
from bj_gym.game.env_config import FORMS
from playing import BETTING, PLAY

ZEN = {"rules": "caesars", "count": "zen"}

MIMIC = """import bj_gym
@bj_gym.per_hand
def policy(hand):
    print(end=".")
    return "hit" if hand.total < 17 and "hit" in hand.legal else "stand"
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [lambda: bj_agents.make_vec_env(8, **ZEN), lambda: make_vec_env(PLAY, 8, env_kwargs=ZEN)],
)
def test_a_live_model_is_graded_in_its_own_env_through_vec_normalize(make, tmp_path):
    env = VecNormalize(make())
    model = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(256)

    def by_hand(obs):
        scaled = (obs - env.obs_rms.mean) / np.sqrt(env.obs_rms.var + env.epsilon)
        return model.predict(scaled.clip(-10, 10).astype(np.float32), deterministic=True)

    result = grade(model)
    unscaled = grade(lambda obs: model.predict(obs, deterministic=True), env_kwargs=ZEN)
    assert result.ev == grade(by_hand, env_kwargs=ZEN).ev != unscaled.ev
    assert grade(model.policy, env_kwargs=ZEN).ev == unscaled.ev  # No env is attached to it.
    assert (result.rules, result.env_kwargs["count"]) == (load_rules("caesars"), "zen")
    assert grade(model, "european").rules.peek == "never"
    model.save(tmp_path / "m.zip")
    with pytest.raises(ValueError, match="VecNormalize"):
        grade(tmp_path / "m.zip", env_kwargs=ZEN)


def test_a_wrapper_that_cannot_be_followed_is_refused():
    env = gym.wrappers.TransformObservation(gym.make(PLAY), lambda obs: 1 - obs, None)
    with pytest.raises(ValueError, match=r"TransformObservation.*changes its observations"):
        grade(PPO("MlpPolicy", env))


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_zip_grades_as_its_model_does(cli, tmp_path, algorithm):
    model = algorithm("MlpPolicy", gym.make(PLAY, count=None), seed=0)
    del model.observation_space.bj_gym_env  # as before models carried their env
    model.save(tmp_path / "m.zip")
    assert "env_kwargs" in cli("grade", tmp_path / "m.zip", status=2)
    printed = json.loads(cli("grade", tmp_path / "m.zip", "--env", "count=none", "--json"))
    assert (printed["ev"], printed["env_kwargs"]["count"]) == (grade(model).ev, None)


@pytest.mark.slow
def test_recurrent_ppo_is_simulated_with_its_state_and_not_graded():
    model = RecurrentPPO(
        "MlpLstmPolicy",
        gym.make(PLAY, episode="shoe"),
        seed=0,
        policy_kwargs={"lstm_hidden_size": 8},
    )

    def forgetful(obs):
        return model.predict(obs, deterministic=True)[0]

    assert simulate(model, rounds=3000).ev != simulate(forgetful, rounds=3000).ev
    with pytest.raises(ValueError, match=r"has a memory.*simulate"):
        grade(model)
    with pytest.raises(ValueError, match="returns a state"):
        simulate(lambda obs: model.predict(obs), rounds=10)
    second = compare(["basic", model], rounds=500).entries[1]
    first = compare([model, "basic"], rounds=500).entries[0]
    assert first.grade is second.grade is None
    assert first.over_basic.ev == second.over_basic.ev


class Witness:
    """Remembers the last depletion at each table, and checks each step against it."""

    def __init__(self, episode):
        self.env_kwargs, self.depths = {"episode": episode}, []

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        depth = observation[:, 48]
        if state is not None:
            assert (depth >= state[0][0, :, 0])[~episode_start].all()
            self.depths += depth[episode_start].tolist()
        hits = observation[:, :13].any(axis=1)
        return hits.astype(int), (depth[None, :, None],)


def test_a_policy_with_memory_meets_each_shoe_from_its_first_card():
    by_shoe, by_round = Witness("shoe"), Witness("round")
    played = simulate(by_shoe, rounds=20_001)
    simulate(by_round, rounds=20_001)
    assert by_shoe.depths == pytest.approx([5 / 312] * len(by_shoe.depths))
    assert 400 < len(by_shoe.depths) < 1000 < 20_000 < len(by_round.depths)
    level = [
        next(r.frequency for r in s.by_count if r.true_count == 0)
        for s in (played, simulate("mimic", rounds=10**6))
    ]
    assert (played.rounds, level[0]) == (20_001, pytest.approx(level[1], abs=0.03))


def test_a_per_hand_function_in_a_file_is_a_policy_everywhere(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_mimic.py").write_text(MIMIC, "utf-8")
    for source in ("my_mimic.py", "my_mimic.py:policy"):
        assert json.loads(cli("grade", source, "--json"))["ev"] == grade("mimic").ev
    printed = json.loads(cli("compare", "mimic", "my_mimic:policy", "--rounds", 2000, "--json"))
    assert printed["entries"][1]["lead"]["ev"] == 0
    flags = ("--cards", "T 9 8 T", "--rounds", 1, "--env", "count=zen")
    assert "my_mimic: stand" in cli("play", "--agent", "my_mimic.py", *flags)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("policy = {}[1]", "mine.py, line 1: KeyError: 1"),
        ("\ndef policy(seen): return {}[2]", "mine.py, line 2: KeyError: 2"),
        ("def policy(:", "SyntaxError"),
        ("import sys; sys.exit(3)", "SystemExit"),
        ("other = 1", "nothing named 'policy'"),
        ("import bj_gym; policy = bj_gym.per_hand(lambda hand: 'hti')", "did you mean 'hit'"),
    ],
)
def test_a_fault_in_a_users_file_gets_one_line(cli, tmp_path, code, message):
    (tmp_path / "mine.py").write_text(code, "utf-8")
    assert message in cli("grade", tmp_path / "mine.py", status=2)


@pytest.mark.slow
def test_per_hand_takes_probabilities_and_sees_the_shoe():
    hands = []

    @per_hand
    def uniform(hand):
        hands.append(hand)
        return dict.fromkeys(hand.legal, 1 / len(hand.legal))

    assert grade(uniform, {"max_hands": 2}, deterministic=False).ev == pytest.approx(
        grade("random", {"max_hands": 2}).ev, abs=1e-12
    )
    hand = next(h for h in hands if (h.pair, h.up_card) == (5, 6))
    assert (hand.total, hand.running_count, sum(hand.unseen), hand.unseen[4]) == (10, 3, 309, 22)
    assert hand.true_count == pytest.approx(3 * 52 / 309)


def test_grade_refuses_samples_and_tells_of_illegal_actions_and_collapse():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="in two ways"):
        grade(lambda obs: rng.integers(2, size=len(obs)))
    result = grade(lambda obs: np.full(len(obs), Action.INSURANCE), {"insurance": False})
    assert (result.illegal_rate, result.collapsed_to) == (pytest.approx(1), Action.STAND)
    assert "collapsed: it nearly always stands" in repr(result)
    assert grade("never-bust").warnings == []


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("env_id", [PLAY, BETTING])
def test_a_strategy_labels_stored_observations_as_it_plays(form, env_id):
    env = gym.make(env_id, rules={"decks": 4, "penetration": 0.6}, observation=form)
    bets = (1, 2, 4, 8) if env_id == BETTING else None
    strategies = [basic_strategy(), count_strategy(bets=bets)]
    bound = [load_policy(strategy, env.unwrapped.env_kwargs) for strategy in strategies]
    obs, _ = env.reset(seed=0)
    for _ in range(600):
        wanted = [strategy.act(env) for strategy in strategies]
        assert [
            policy.predict(obs)[0] for policy in (bound if wanted[0] >= 6 else strategies)
        ] == wanted
        obs, _, done, _, _ = env.step(wanted[1])
        obs = env.reset()[0] if done else obs
    with pytest.raises(ValueError, match="do not show the count"):
        load_policy("zen", {"count": "hi-lo"}).predict(gym.make(PLAY).reset()[0])


QUICK = {"max_hands": 1}


def make(env_id=PLAY, **arguments):
    return gym.make(f"bj_gym:{env_id}", **{"rules": QUICK} | arguments)


def test_a_state_that_grows_is_explained():
    class Diarist:
        def predict(self, obs, state=None, episode_start=None, deterministic=True):
            length = 1 if state is None else state[0].shape[2] + 1
            return np.zeros(len(obs), int), (np.zeros((1, len(obs), length)),)

    with pytest.raises(ValueError, match=r"keep its size.*fixed length"):
        simulate(Diarist(), rounds=1000)


@pytest.mark.parametrize("env_id", [PLAY, BETTING])
def test_a_strategy_acts_in_a_vector_env_as_in_each_single_one(env_id):
    many, strategy = gym.make_vec(env_id, 20), composition_strategy()
    many.reset(seed=list(range(20)))
    singles = [gym.make(env_id) for _ in range(20)]
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    assert strategy.act(many).tolist() == [strategy.act(env) for env in singles]


def test_a_table_of_probabilities_is_sampled():
    even = {state: [0.5, 0.5] for state in STATES}
    assert policy_values(even, deterministic=False).v[13, 2, 1] == pytest.approx(-0.25283, abs=1e-5)
    skewed = per_hand(lambda hand: {"stand": 0.2, "hit": 0.8})
    assert grade({state: [0.2, 0.8] for state in STATES}, deterministic=False).ev == pytest.approx(
        grade(skewed, "sutton-barto", deterministic=False).ev, abs=1e-12
    )
    with pytest.warns(UserWarning, match="deterministic=False"):
        grade(even)


def test_a_loaded_policy_can_be_pickled_and_bound_again():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        unpickled = pickle.loads(pickle.dumps(load_policy("mimic")))
    assert grade(unpickled, "european").ev == grade("mimic", "european").ev
