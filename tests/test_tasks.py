"""The benchmark's tasks."""

import json

import gymnasium as gym
import pytest

from bj_gym import grade, score
from bj_gym._inputs.errors import InputError
from bj_gym.benchmark.tasks import TASKS


@pytest.mark.parametrize("name", TASKS)
def test_each_task_is_an_env(name):
    arguments = TASKS[name].env_kwargs
    env = gym.make(f"CasinoBlackjack{'Betting' * ('bets' in arguments)}-v0", **arguments)
    assert env.reset(seed=0)[0] in env.observation_space


def test_a_score_is_the_grade_with_the_tasks_observations(cli):
    def stand_on_17(seen):
        return (seen[:, 13:18].sum(axis=1) == 0).astype(int)

    found = score("play", stand_on_17)
    assert (found.score, found.notes) == (grade(stand_on_17).regret, [])
    reference = json.loads(cli("score", "play-payout", "basic", "--json"))
    assert reference["score"] == grade("basic").regret
    assert "a reference" in reference["notes"][0]
    assert "must be one of" in cli("score", "poker", "basic", status=2)


def test_an_agent_that_saw_more_than_the_task_shows_is_refused(counter_run):
    with pytest.raises(InputError, match="trained with count"):
        score("memory", counter_run)


def test_ctrl_c_gives_no_score():
    def press(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score("count", "hi-lo", progress=press)
