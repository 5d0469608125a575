"""What SB3 expects of an env, a model and a callback."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN, PPO

import bj_agents
from bj_agents.networks import CentredShares
from bj_gym import Action
from recorded.v0_1a import RUNS, STORED


def test_the_sb3_env_keeps_its_tables_apart():
    env = bj_agents.make_vec_env(2, seed=0, observation="dict")
    env.set_options([{"cards": "T 6 6 T"}, {"cards": "T 6 2 T 2"}])
    assert env.reset()["total"].tolist() == [16, 12]
    before = list(env.reset_infos)
    obs = env.step(np.array([Action.STAND, Action.HIT]))[0]
    assert env.reset_infos[0]["depletion"] == pytest.approx(obs["depletion"][0, 0])
    assert env.reset_infos[1] is before[1]
    env.set_attr("label", "all")
    env.set_attr("label", "second", 1)
    assert env.get_attr("label") == ["all", "second"]
    bare = bj_agents.make_vec_env(2, infos=False)
    bare.reset()
    first, second = bare.step(np.zeros(2, int))[3]
    assert first is not second


def test_the_sb3_env_draws_in_human_mode(capsys):
    bj_agents.make_vec_env(2, seed=0, render_mode="human").reset()
    assert capsys.readouterr().out.count("Dealer") == 2


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.filterwarnings("ignore:Evaluation environment")
def test_sb3_contrib_evaluates_a_loaded_run(name):
    agent = bj_agents.load(STORED / name)
    env = bj_agents.make_vec_env(4, seed=0, on_illegal="raise", **agent.env_kwargs)
    assert len(evaluate_policy(agent, env, 12, return_episode_rewards=True)[0]) == 12


def test_a_plainly_loaded_dqn_does_not_explore(tmp_path):
    bj_agents.train("dqn", tmp_path, steps=2000, n_envs=64, batch_size=64, grades=1)
    assert DQN.load(tmp_path / "model.zip").exploration_rate == 0


def test_the_composition_scaling_follows_a_model_to_its_device():
    scaling = CentredShares(gym.spaces.Box(0, 1, (20,)), 5).to("meta")
    assert scaling(torch.zeros(1, 20, device="meta")).is_meta
    assert not scaling.state_dict()


@pytest.mark.slow
def test_the_regret_callback_grades_a_second_learn_too():
    model = PPO("MlpPolicy", bj_agents.make_vec_env(64, seed=0), n_steps=4, n_epochs=1, seed=0)
    callback = bj_agents.RegretCallback(every=256)
    for _ in range(2):
        model.learn(512, callback)
    assert [steps for steps, _ in callback.history] == [256, 512] * 2


def test_our_ppo_policy_takes_its_scores_off_the_device_first(tmp_path):
    class OnDevice(torch.Tensor):
        def numpy(self):
            raise TypeError("can't convert a cuda tensor to numpy")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    agent = bj_agents.train("ppo", tmp_path, steps=64, n_envs=8, grades=1)
    obs = torch.tensor(bj_agents.make_vec_env(3, seed=0).reset()).as_subclass(OnDevice)
    assert agent._learner.model.policy(obs)[0].shape == (3,)
