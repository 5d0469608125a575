"""`task=`: a learner trains in the task's env, and within the task's budget."""

import gymnasium as gym
import numpy as np
import pytest

import bj_agents
from bj_agents.runs.algorithms import ALGORITHMS, algorithms_for, make_settings
from bj_agents.runs.training import SavedAndStopped
from bj_gym import load_policy
from bj_gym._inputs.errors import InputError
from bj_gym.benchmark.fairness import check_fit, fairness_notes
from bj_gym.game.tasks import TASKS

LEARNERS = {task: algorithms_for(task) for task in TASKS}
PAIRS = [(task, learner) for task, learners in LEARNERS.items() for learner in learners]


@pytest.mark.slow
@pytest.mark.parametrize(("task", "learner"), PAIRS)
def test_each_step_is_in_the_tasks_env_and_counts(task, learner, tmp_path, env_steps):
    task_config = gym.make(f"bj_gym/{task}-v0").unwrapped.config
    agent = bj_agents.train(learner, tmp_path, task=task, steps=9001, n_envs=32)
    assert all(config == task_config for config, _ in env_steps)
    assert 8900 < sum(size for _, size in env_steps) == agent.training["env_steps"] <= 9001
    loaded = bj_agents.load(tmp_path)
    assert loaded.training == agent.training
    player = load_policy(loaded, {"rules": task_config.rules})
    check_fit(player, task_config)
    assert list(fairness_notes(player, TASKS[task])) == []


@pytest.mark.slow
def test_a_stopped_run_of_two_stages_goes_on_within_its_budget(tmp_path):
    def stop(status):
        if status.steps > 7000:
            raise SavedAndStopped

    settings = {"task": "count", "steps": 9000, "n_envs": 32, "grades": 1, "checkpoint_seconds": 0}
    with pytest.raises(SavedAndStopped):
        bj_agents.train("ppo", tmp_path, progress=stop, **settings)
    assert 8900 < bj_agents.train("ppo", tmp_path, resume=True).training["env_steps"] <= 9000


@pytest.mark.slow
def test_in_a_session_the_net_itself_places_only_bets_that_it_can_pay(tmp_path):
    agent = bj_agents.train("ppo", tmp_path, task="goal", steps=1024, n_envs=16, grades=1)
    envs = bj_agents.make_vec_env(64, seed=0, **TASKS["goal"].env_kwargs)
    obs, refused = envs.reset(), 0
    for _ in range(60):
        actions, _ = agent._learner.model.predict(obs)
        masks = envs.action_masks()
        assert masks[np.arange(64), actions].all()
        refused += (masks[:, 6] > masks[:, 9]).sum()
        obs = envs.step(actions)[0]
    assert refused > 0


@pytest.mark.parametrize("task", TASKS)
def test_a_learner_that_does_not_suit_is_refused_with_one_that_does(task):
    for learner in ALGORITHMS.keys() - LEARNERS[task]:
        with pytest.raises(InputError, match=f"does not suit.*train {LEARNERS[task][0]}"):
            make_settings(learner, {"task": task})
    make_settings(LEARNERS[task][0], {"task": f"bj_gym/{task}-v0"})


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--task play --reward payout", "sets reward itself"),
        ("--task play --rules caesars", "sets rules itself"),
        ("--task play --set decks=2", "sets rules itself"),
        ("--task play --bets 1,2", "sets bets itself"),
        ("--task casinos --count zen", "sets count itself"),
        ("--task play --steps 2e8", "on the task play"),
        ("--task play --steps 100 --set n_envs=99", "the budget has 100"),
        ("--task goal --no-mask", "needs masks"),
        ("--task pley", "did you mean 'play'"),
        ("--memory gru", "memory"),
    ],
)
def test_what_would_change_the_task_is_refused(cli, tmp_path, flags, cause):
    assert cause in cli("train", "ppo", *flags.split(), "--out", tmp_path / "run", status=2)
    assert not (tmp_path / "run").exists()
