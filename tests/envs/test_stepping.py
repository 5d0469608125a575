"""The single and vector envs, step by step."""

import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env as sb3_check_env

import bj_agents
from bj_gym import Action, Rules
from bj_gym.game.env_config import FORMS
from bj_gym.game.rule_loading import casinos
from bj_gym.observation.encoding import row_of_batch
from playing import BETTING, PLAY, any_rules, play, random_legal, same, seeds

views = st.fixed_dictionaries(
    {
        "observation": st.sampled_from(FORMS),
        "count": st.sampled_from(["hi-lo", "ko", "halves", None, [20] * 9 + [-20]]),
        "composition": st.booleans(),
        "episode": st.sampled_from(["round", "shoe"]),
    }
)

ids = st.sampled_from([PLAY, BETTING])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", [PLAY, BETTING])
@pytest.mark.parametrize(
    "arguments",
    [{"rules": name} for name in casinos() if name != "sutton-barto"]
    + [{"rules": "sutton-barto", "episode": "round"}]
    + [{"observation": form, "composition": True, "other_players": 2} for form in FORMS]
    + [{"render_mode": mode, "count": None} for mode in ("ansi", "rgb_array")],
    ids=str,
)
def test_both_checkers_pass_without_warnings(env_id, arguments):
    if env_id == BETTING and "observation" in arguments:
        arguments = arguments | {"bankroll": 30, "utility": "log"}
    check_env(gym.make(env_id, **arguments).unwrapped)
    sb3_check_env(gym.make(env_id, **arguments))


def test_the_id_works_without_an_import_which_loads_neither_numba_nor_torch():
    code = (
        "import sys, bj_gym, gymnasium; assert 'numba' not in sys.modules;"
        "gymnasium.make('bj_gym:CasinoBlackjack-v0').reset(); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(ids, any_rules, views, seeds)
def test_observations_and_info_keep_their_shape(env_id, rules, arguments, seed):
    env, rng = gym.make(env_id, rules=rules, **arguments), np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    types = {key: type(value) for key, value in info.items()}
    assert (info["action"], info["action_mask"].dtype) == (-1, np.int8)
    advanced = 0
    for _ in range(100):
        assert observation in env.observation_space
        assert {key: type(value) for key, value in info.items()} == types
        assert same(env.unwrapped.action_masks(), info["action_mask"])
        action, mask = rng.integers(env.action_space.n), info["action_mask"]
        observation, reward, done, truncated, info = env.step(action)
        assert (type(reward), type(done), truncated) == (float, bool, False)
        assert info["illegal_action"] == (not mask[action])
        advanced += reward - info["payout"]
        if done:
            assert advanced == pytest.approx(0, abs=1e-9)
            assert observation in env.observation_space
            observation, info = env.reset()


@given(ids, any_rules, views, st.sampled_from(["payout", "expected"]), seeds)
def test_single_and_vector_envs_play_the_same_cards_the_same_way(
    env_id, rules, arguments, reward, seed
):
    arguments |= {"rules": rules, "reward": reward}
    singles, rng = [gym.make(env_id, **arguments) for _ in range(3)], np.random.default_rng(seed)
    vector = gym.make_vec(env_id, 3, **arguments)
    observations, infos = vector.reset(seed=[seed, seed + 1, seed + 2])
    outcomes = [
        (env.reset(seed=seed + i)[0], 0, False, False, None) for i, env in enumerate(singles)
    ]
    rewards = dones = np.zeros(3)
    for _ in range(60):
        actions = rng.integers(vector.single_action_space.n, size=3)
        assert observations in vector.observation_space
        for i, (observation, paid, done, _, info) in enumerate(outcomes):
            assert same(observation, row_of_batch(observations, i))
            assert (paid, done) == (rewards[i], dones[i])
            assert info is None or same(info, {key: infos[key][i] for key in info})
            outcomes[i] = (
                (singles[i].reset()[0], 0, False, False, None)
                if done
                else singles[i].step(actions[i])
            )
        observations, rewards, dones, _, infos = vector.step(actions)


@pytest.mark.parametrize("form", FORMS)
def test_same_step_autoreset_and_the_sb3_env_match_a_single_env(form):
    single = gym.make(PLAY, observation=form)
    vector = gym.make_vec(
        PLAY, 4, observation=form, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP
    )
    sb3 = bj_agents.make_vec_env(4, seed=5, observation=form)
    assert same(single.reset(seed=5)[0], row_of_batch(vector.reset(seed=5)[0], 0))
    sb3.reset()
    for actions in np.random.default_rng(0).integers(6, size=(200, 4)):
        observation, reward, done, _, info = single.step(actions[0])
        observations, rewards, dones, _, infos = vector.step(actions)
        theirs, their_rewards, their_dones, their_infos = sb3.step(actions)
        assert (reward, done) == (rewards[0], dones[0]) == (their_rewards[0], their_dones[0])
        if done:
            assert same(observation, infos["final_obs"][0])
            assert same(observation, their_infos[0]["terminal_observation"])
            assert info["action"] == infos["final_info"]["action"][0]
            observation, info = single.reset()
        assert same(observation, row_of_batch(observations, 0))
        assert same(observations, theirs)
        assert same(info, {key: infos[key][0] for key in info})
        assert same(sb3.env_method("action_masks"), infos["action_mask"])


@given(any_rules, views, st.sampled_from(["payout", "expected"]), seeds)
def test_hidden_cards_change_no_observation(rules, arguments, reward, seed):
    """Two shoes differ in the hole card and the burn, and in nothing that is dealt face up."""
    rules = vars(rules) | {"show_burn": False}
    rng = np.random.default_rng(seed)
    cards = list(rng.permutation(list("A23456789TJQK" * 3))[:36])
    envs = [
        gym.make(PLAY, rules=rules, reward=reward, **arguments | {"episode": "round"})
        for _ in range(2)
    ]
    seen = [
        env.reset(seed=seed + i, options={"cards": [*cards[:3], "59"[i], *cards[3:]]})
        for i, env in enumerate(envs)
    ]
    while True:
        assert same(seen[0][0], seen[1][0])
        assert same(seen[0][-1], seen[1][-1])
        action = random_legal(seen[0][-1]["action_mask"], rng, eager=True)
        seen = [env.step(action) for env in envs]
        if seen[0][2]:
            break
        assert seen[0][1] == seen[1][1]


def test_the_vector_observation_has_its_documented_layout():
    result = play("8 6 8 T 3", "split", gym.make(PLAY, composition=True))
    hand, count, shares = np.split(result.observation, [48, 51])
    expected = {11 - 4: 1, 20 + 5: 1, 30: 1, 31: 1, 32: 1, 36: 0.2, 37: 1 / 3, 38 + 7: 1}
    assert {int(i): hand[i] for i in np.flatnonzero(hand)} == pytest.approx(expected)
    assert count == pytest.approx([6 / 312, 2 / 20, 2 * 52 / 308 / 5])
    assert shares * 308 == pytest.approx([24, 24, 23, 24, 24, 23, 24, 22, 24, 96])
    discrete = play("8 6 8 T 3", "split", gym.make(PLAY, observation="discrete")).observation
    assert discrete.tolist() == [11, 0, 0, 6, 1, 1, 1, 1, 0, 0, 0, 10]


def test_counting_systems():
    assert play("7 8 9 T", env=gym.make(PLAY, count="KO")).info["running_count"] == -20 + 1
    assert play("2 5 9 T", env=gym.make(PLAY, count="halves")).info["running_count"] == 1.5
    assert play("A 2 T 9", env=gym.make(PLAY, count=range(10))).info["running_count"] == 10
    assert gym.make(PLAY, count=None).observation_space.shape == (48,)


def test_the_shoe_lasts_across_episodes_and_a_seed_starts_a_new_one():
    env = gym.make(PLAY)
    first, info = env.reset(seed=1)
    assert env.reset()[1]["depletion"] == pytest.approx(info["depletion"] + 4 / 312)
    with pytest.warns(match="unknown reset option 'hands'; did you mean 'hand'"):
        assert same(env.reset(seed=1, options={"hands": 1})[0], first)
    rows = [gym.make_vec(PLAY, 50).reset(seed=seed)[0] for seed in (0, 1)]
    assert (rows[0][1:] == rows[1][:-1]).all(axis=1).sum() < 5


def test_a_shoe_episode_runs_to_the_cut_card():
    env = gym.make(PLAY, episode="shoe")
    env.reset(seed=0)
    while not (outcome := env.step(Action.STAND))[2]:
        pass
    assert 0.75 <= outcome[4]["depletion"] < 0.8
    assert env.reset()[1]["depletion"] == 5 / 312


def test_other_players_use_up_cards_and_face_down_ones_are_not_counted():
    for face_up, count in ((True, -2), (False, 0)):
        env = gym.make(PLAY, rules={"face_up": face_up}, other_players=1, observation="dict")
        result = play("T 9 7 T 9 T", env=env)
        assert (result.observation["total"], result.info["running_count"]) == (18, count)
        assert env.step(Action.STAND)[4]["running_count"] == -3


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_shoe(clone):
    for env, action in ((gym.make(PLAY, episode="shoe"), 0), (gym.make_vec(PLAY, 2), [0, 1])):
        env.reset(seed=3)
        env.step(action)
        twin = clone(env)
        assert same(
            [env.step(action)[0] for _ in range(20)], [twin.step(action)[0] for _ in range(20)]
        )


def test_a_spec_survives_json():
    spec = EnvSpec.from_json(gym.make(PLAY, rules=Rules(decks=2)).spec.to_json())
    assert gym.make(spec).unwrapped.rules == Rules(decks=2)


def test_returned_arrays_are_never_reused():
    for env, action in ((gym.make(PLAY, episode="shoe"), 1), (gym.make_vec(PLAY, 4), [1] * 4)):
        env.reset(seed=0)
        first, second = env.step(action), env.step(action)
        assert not np.shares_memory(first[0], second[0])
        assert not np.shares_memory(first[4]["action_mask"], second[4]["action_mask"])


def test_bad_steps_name_the_cause():
    env = gym.make(PLAY, on_illegal="raise")
    play("T 6 6 T", env=env)
    for action, message in (
        (9, "from 0 to 5, not 9"),
        (-1, "not -1"),
        (1.5, "not 1.5"),
        (3, "SPLIT .3. is illegal"),
    ):
        with pytest.raises(ValueError, match=message):
            env.step(action)
        vector = gym.make_vec(PLAY, 2, on_illegal="raise")
        vector.reset(options={"cards": "T 6 6 T"})
        with pytest.raises(ValueError, match=message):
            vector.step([action, action])
    assert env.step(Action.STAND)[2]
    with pytest.raises(gym.error.ResetNeeded):
        env.step(Action.STAND)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: play("A A A A A", decks=1), "cannot stack 5 cards of rank A: 1 deck holds 4"),
        (lambda: play("A " * 10**6), "cards is too long"),
        (lambda: play("As as", decks=1), "cannot stack 2 of As"),
        (lambda: gym.make(PLAY, observation="image"), "'vector', 'dict', 'discrete'"),
        (lambda: gym.make(PLAY, count="hilow"), "did you mean 'hi-lo'"),
        (lambda: gym.make(PLAY, count=[1, 2]), "ten tags"),
        (lambda: gym.make(PLAY, rewards="expected"), "did you mean 'reward'"),
        (lambda: gym.make(PLAY, other_players=7), "from 0 to 6"),
        (lambda: gym.make_vec(PLAY, 10**9), "from 1 to 262,144"),
    ],
)
def test_bad_arguments_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_rendering_hides_the_hole_card_until_the_end(capsys):
    text, picture = (gym.make(PLAY, render_mode=mode) for mode in ("ansi", "rgb_array"))
    play("Th 9s 10d Kc", env=text)
    assert "9s ##" in text.render()
    text.step(Action.STAND)
    assert "9s Kc" in text.render()
    frames = [(play(f"Th 9s Td {hole}", env=picture), picture.render())[1] for hole in ("Kc", "5d")]
    assert same(*frames)
    picture.step(Action.STAND)
    assert not same(picture.render(), frames[0])
    play("Th 9s Td Kc", env=gym.make(PLAY, render_mode="human"))
    assert "20, bet 1, to play" in capsys.readouterr().out


@pytest.mark.parametrize("env_id", [PLAY, "TextbookBlackjack-v0", "vector"])
def test_a_new_generator_changes_the_cards(env_id):
    def cards(first_seed, generator_seed):
        env = gym.make_vec(PLAY, 2) if env_id == "vector" else gym.make(env_id)
        env.reset(seed=first_seed)
        env.np_random = np.random.default_rng(generator_seed)
        return np.array([env.reset()[0] for _ in range(10)]).tolist()

    assert cards(0, 5) == cards(1, 5) != cards(0, 6)
