"""Figures over an algorithm's seeds."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import DQN, PPO

import bj_agents
from bj_gym import compare, grade, plot_regret, score
from bj_gym.evaluation.seeds import over_seeds
from bj_gym.report.plots.results import runs_by_settings


def test_the_interval_over_seeds_is_students():
    for count, t in ((2, 12.706), (3, 4.303), (10, 2.262)):
        found = over_seeds(range(count))
        assert found.interval[1] - found.mean == pytest.approx(
            t * np.std(range(count), ddof=1) / count**0.5, rel=1e-3
        )


@pytest.mark.slow
def test_a_list_is_one_learners_seeds(cli, tables):
    result = compare({"basic": "basic", "naive": tables}, rounds=2000)
    (seeds,) = result.seeds
    assert seeds.entries == ("naive 0", "naive 1", "naive 2")
    assert seeds.regret.each == tuple(grade(table).regret for table in tables)
    assert seeds.regret.interval[0] < min(seeds.regret.each)
    listed = ",".join(map(str, tables))
    assert "naive, 3 seeds" in cli("compare", "basic", f"naive={listed}", "--rounds", 2000)


def copy_with(run, folder, finished=True, **settings):
    record = json.loads((run / "run.json").read_text("utf-8"))
    record["finished"], record["settings"] = finished, record["settings"] | settings
    (shutil.copytree(run, folder) / "run.json").write_text(json.dumps(record), "utf-8")
    return folder


def test_only_real_seeds_are_averaged(tabular_run, tables, tmp_path):
    def stands(obs):
        return np.zeros(len(obs), int)

    run, env = tabular_run, gym.make("CasinoBlackjack-v0")
    (tmp_path / "link.npy").symlink_to(tables[0])
    (tmp_path / "mine.py").write_text("def policy(seen): return 0 * seen[:, 0]", "utf-8")
    PPO("MlpPolicy", env).save(tmp_path / "m.zip")
    for policies, cause in [
        ([run, copy_with(run, tmp_path / "a", seed=1, epsilon=0.1)], "differ in their epsilon"),
        ([run, copy_with(run, tmp_path / "b", finished=False, seed=1)], "b is unfinished"),
        ([run, copy_with(run, tmp_path / "c", grades=9)], "c repeats a seed"),
        (["pretrained-ppo", "pretrained-dqn"], "differ in their algorithm"),
        ([run, stands], "differ in their kind"),
        ([stands, stands], "repeats"),
        ([tables[0], tmp_path / "link.npy"], "repeats"),
        ([tmp_path / "mine.py", f"{tmp_path}/./mine.py:policy"], "repeats"),
        ([tmp_path / "m.zip", PPO.load(tmp_path / "m.zip")], "repeats"),
        ([PPO("MlpPolicy", env, seed=0), DQN("MlpPolicy", env, seed=1)], "differ"),
        (["mimic", "never-bust"], "has no seeds"),
    ]:
        with pytest.raises(ValueError, match=cause):
            score("play", policies)
        with pytest.raises(ValueError, match=cause):
            compare({"mine": policies}, "stardust", 100)
    seeds = [bj_agents.load(each) for each in (run, copy_with(run, tmp_path / "d", seed=1))]
    assert len(score("play", seeds).each) == 2
    with pytest.raises(ValueError, match="repeats"):
        plot_regret({"twice": [seeds[0], seeds[0]]})
    named = [(agent.name, agent.training) for agent in (*seeds, seeds[0])]
    named.append(("b", bj_agents.load(tmp_path / "b").training))
    assert sorted(map(len, runs_by_settings(named).values())) == [1, 2]
