"""A vector env with threads gives the same results as one without, and leaves none running."""

import copy
import multiprocessing
import pickle
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest

from playing import BETTING, PLAY, same


def play(envs, steps=60):
    rng, found = np.random.default_rng(0), []
    for _ in range(steps):
        obs, rewards, done, _, info = envs.step(rng.integers(envs.single_action_space.n, size=37))
        found += [obs, rewards, done, info["action_mask"], info["true_count"], info["action"]]
        if envs.metadata["autoreset_mode"].value == "Disabled" and done.any():
            found.append(envs.reset(options={"reset_mask": done})[0])
    return found


def made(threads, env_id=PLAY, **arguments):
    envs = gym.make_vec(env_id, 37, threads=threads, **arguments)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize("mode", ["next-step", "same-step", "disabled"])
@pytest.mark.parametrize(
    "arguments", [{}, {"env_id": BETTING, "show_cards": True, "rules": ["stardust", "horseshoe"]}]
)
def test_any_number_of_threads_gives_the_same_results(mode, arguments):
    one, three, many = (play(made(n, autoreset_mode=mode, **arguments)) for n in (1, 3, 50))
    assert all(map(same, one, three)) and all(map(same, one, many))


def test_a_wrong_action_steps_no_table():
    envs = made(2)
    with pytest.raises(ValueError, match="not 9"):
        envs.step([0] * 36 + [9])
    assert all(map(same, play(envs), play(made(1))))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_can_be_forked():
    envs = made(2)
    child = multiprocessing.get_context("fork").Process(target=play, args=(envs,))
    child.start()
    child.join(60)
    envs.close()
    assert child.exitcode == 0


def test_it_can_be_copied_and_closed():
    before = set(threading.enumerate())
    envs, wanted = made(2), play(made(1))
    for each in (copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), envs):
        assert all(map(same, play(each), wanted))
        each.close()
    assert set(threading.enumerate()) <= before
