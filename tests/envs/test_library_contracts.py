"""What other libraries expect of an env."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from packaging.version import Version

import bj_agents
from bj_gym import Action, table_env
from bj_gym.envs.vector import BlackjackVectorEnv
from playing import PLAY, same


@pytest.mark.parametrize("make", [gym.make, lambda env_id: gym.make_vec(env_id, 20)])
def test_the_reported_seed_replays_an_unseeded_reset(make):
    env = make(PLAY)
    first = env.reset()[0]
    assert same(make(PLAY).reset(seed=env.np_random_seed)[0], first)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_env_does_what_gymnasiums_own_does(mode):
    arguments = {
        "max_episode_steps": 3,
        "episode": "shoe",
        "rules": {"decks": 1, "penetration": 0.2},
    }
    ours = gym.make_vec(PLAY, 4, autoreset_mode=mode, **arguments)
    theirs = gym.make_vec(PLAY, 4, "sync", {"autoreset_mode": mode}, **arguments)
    assert same(*(env.reset(seed=[0, 1, 2, 3])[0] for env in (ours, theirs)))
    seen = np.zeros(2, int)
    for actions in np.random.default_rng(0).integers(2, size=(60, 4)):
        mine, wanted = ours.step(actions), theirs.step(actions)
        assert all(map(same, mine[:4], wanted[:4]))
        assert same(mine[4].get("_final_obs"), wanted[4].get("_final_obs"))
        seen += mine[2].sum(), mine[3].sum()
        if mode == AutoresetMode.DISABLED and (ended := mine[2] | mine[3]).any():
            with pytest.raises(gym.error.ResetNeeded):
                ours.step(actions)
            mine, wanted = (env.reset(options={"reset_mask": ended}) for env in (ours, theirs))
            assert same(mine[0], wanted[0])
            assert same(mine[1]["_true_count"], wanted[1]["_true_count"])
    assert seen.all()


@pytest.mark.parametrize("mode", ["next-step", "same-step"])
def test_episode_statistics_are_right(mode, request):
    if mode == "same-step" and Version(gym.__version__) < Version("1.4"):
        reason = "before 1.4, Gymnasium's wrapper drops the first reward of an episode"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    env = gym.make_vec(PLAY, 8, autoreset_mode=mode)
    env = gym.wrappers.vector.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    paid = recorded = 0
    for _ in range(50):
        _, rewards, done, _, info = env.step(np.zeros(8, int))
        paid += rewards.sum()
        if done.any():
            episodes = info.get("final_info", {}).get("episode", info.get("episode"))
            recorded += episodes["r"][done].sum()
    assert recorded == paid != 0


def test_a_refused_vector_env_can_be_closed():
    env = object.__new__(BlackjackVectorEnv)
    with pytest.raises(ValueError, match="stardust"):
        env.__init__(rules="stardst")
    env.close()
    assert env.closed


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["same-step", "disabled"])
def test_torchrl_wraps_the_vector_env(mode):
    from torchrl.envs import GymWrapper

    env = GymWrapper(gym.make_vec(PLAY, 4, autoreset_mode=mode), categorical_action_encoding=True)
    env.set_seed(0)
    rollout = env.rollout(20, break_when_any_done=False)
    assert rollout["observation"].shape == (4, 20, 51)
    assert rollout["next", "done"].any()


def test_two_threads_take_turns_at_one_vector_env():
    code = f"""
import threading, gymnasium as gym, numpy as np
env = gym.make_vec("bj_gym:{PLAY}", 2048)
env.reset(seed=0)
def play(seed):
    for actions in np.random.default_rng(seed).integers(6, size=(300, 2048)):
        env.step(actions)
threads = [threading.Thread(target=play, args=[seed]) for seed in (0, 1)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
assert (env.unwrapped._batch.tables["unseen"] >= 0).all()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "Error" in done.stderr) == (0, False)


def test_an_envs_rules_cannot_be_set():
    for env in (gym.make(PLAY), gym.make_vec(PLAY, 2), table_env(), bj_agents.make_vec_env(2)):
        with pytest.raises(ValueError, match="keeps its rules"):
            env.unwrapped.rules = "european"
    with pytest.raises(AttributeError, match="keeps its rules"):
        bj_agents.make_vec_env(2).set_attr("rules", "european", 0)


def test_seeding_every_round_gets_one_warning_unless_episodes_are_shoes(recwarn):
    for episode, warnings in (("shoe", 0), ("round", 1)):
        env = gym.make(PLAY, episode=episode)
        for seed in range(50):
            env.reset(seed=seed)
            while not env.step(Action.STAND)[2]:
                pass
        assert sum("nothing to count" in str(each.message) for each in recwarn) == warnings


def test_an_unknown_argument_is_pythons_error_and_ours():
    for kind in (TypeError, ValueError):
        with pytest.raises(kind, match="unexpected keyword argument 'frameskip'"):
            gym.make(PLAY, frameskip=1)
