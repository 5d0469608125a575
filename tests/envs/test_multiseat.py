"""The PettingZoo env."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test

from bj_gym import Action, table_env
from playing import all_rules, random_legal, same, seeds


@pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo warns of any dict observation.
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"rules": "horseshoe", "seats": 7, "episode": "shoe"},
        {"seats": 1, "render_mode": "ansi"},
    ],
    ids=str,
)
def test_pettingzoo_checks_pass(arguments):
    api_test(table_env(**arguments), num_cycles=200)
    seed_test(lambda: table_env(**arguments), num_cycles=100)


def run(env, actions):
    totals, actions = dict.fromkeys(env.possible_agents, 0), iter(actions)
    for agent in env.agent_iter():
        _, reward, done, _, _ = env.last()
        totals[agent] += reward
        env.step(None if done else next(actions))
    return list(totals.values())


def test_each_seat_plays_in_turn_and_is_paid_for_its_own_hands():
    env = table_env(seats=3)
    env.reset(options={"cards": "A 6 T  9  K 5 6  T  T 9"})
    assert run(env, [Action.STAND, Action.DOUBLE, Action.HIT]) == [1.5, 2, -1]


def test_all_seats_decide_on_insurance_before_the_peek():
    env = table_env(seats=2)
    env.reset(options={"cards": "T T  A  9 9  K"})
    assert run(env, [Action.INSURANCE, Action.STAND]) == [0, -1]


@pytest.mark.parametrize("face_up", [False, True])
def test_a_face_down_card_changes_no_other_seats_observation(face_up):
    envs = [table_env({"face_up": face_up}, 3, composition=True) for _ in range(2)]
    for env, hidden in zip(envs, "2T", strict=True):
        env.reset(seed=0, options={"cards": f"{hidden} 9 8  7  5 9 8  T  3"})
    assert not same(envs[0].observe("seat_0"), envs[1].observe("seat_0"))
    for action in (Action.HIT, Action.STAND, Action.STAND, Action.STAND):
        for agent in ("seat_1", "seat_2"):
            assert same(*(env.observe(agent) for env in envs)) != face_up
            assert same(*(env.infos[agent] for env in envs)) != face_up
        for env in envs:
            env.step(action)
    assert not same(*(env.observe("seat_1") for env in envs))


@given(all_rules, st.integers(1, 7), seeds)
def test_observations_stay_in_their_space_and_all_counts_agree_at_the_end(rules, seats, seed):
    env, rng = table_env(rules, seats, on_illegal="raise"), np.random.default_rng(seed)
    env.reset(seed=seed)
    for _ in range(5):
        while not env.terminations[env.agent_selection]:
            obs = env.observe(env.agent_selection)
            assert obs in env.observation_space(env.agent_selection)
            env.step(random_legal(obs["action_mask"], rng, eager=True))
        assert len({info["running_count"] for info in env.infos.values()}) == 1
        env.reset()


def test_pettingzoo_seats_get_their_payouts_and_can_be_truncated():
    env = table_env(seats=2, reward="expected")
    env.reset(options={"cards": "T T 9 T 7 9"})
    env.step(Action.STAND)
    env.step(Action.STAND)
    assert [info["payout"] for info in env.infos.values()] == [1, -1]
    for truncated in (["seat_0", "seat_1"], ["seat_0"], ["seat_1"]):
        env.reset(options={"cards": "T T 9 T 7 9"})
        env.truncations.update(dict.fromkeys(truncated, True))
        for _ in env.agent_iter(10):
            env.step(None if any(env.last()[2:4]) else Action.STAND)
        assert not env.agents
