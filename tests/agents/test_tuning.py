"""Every run takes its hyperparameters from one table, and keeps within its budget."""

import json
import re
from dataclasses import MISSING, fields

import gymnasium as gym
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import bj_agents
from bj_agents.base.torch_tools import torch_threads
from bj_agents.runs.algorithms import (
    ALGORITHMS,
    algorithms_for,
    make_settings,
    new_learners,
    settings_class,
)
from bj_agents.runs.tuning import TUNED
from bj_agents.sweeps.plan import Sweep
from bj_gym import grade
from bj_gym.game.tasks import TASKS


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_table_has_each_tuned_field_and_nothing_else(algorithm):
    names = {field.name for field in fields(settings_class(algorithm)) if field.default is MISSING}
    kinds = [row for row in TUNED[algorithm].values() if isinstance(row, dict)]
    defaults = {
        name: row for name, row in (TUNED["all"] | TUNED[algorithm]).items() if row not in kinds
    }
    assert defaults.keys() == names
    for table in (defaults, *kinds):
        assert table.keys() <= names
        assert all(len(x) == len(TUNED["budgets"]) for x in table.values() if isinstance(x, list))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("steps", [1e5, 1e7])
def test_a_task_is_only_a_preset_of_the_env(task, steps):
    for algorithm in algorithms_for(task):
        env = {k: v for k, v in TASKS[task].env_kwargs.items() if k != "show_cards"}
        preset = make_settings(algorithm, {"task": task, "steps": steps})
        by_hand = make_settings(algorithm, {"reward": "payout"} | env | {"steps": steps})
        assert preset.to_dict() == by_hand.to_dict() | {"task": task}
        assert preset.env_config == gym.make(f"bj_gym/{task}-v0").unwrapped.config


def test_a_run_takes_the_nearest_budgets_values_and_the_users_over_them():
    sizes = [make_settings("ppo", {"steps": steps}).n_envs for steps in (1e5, 7e5, 1e6, 1e9)]
    assert sizes == [TUNED["ppo"]["n_envs"][column] for column in (0, 2, 2, -1)]
    settings = make_settings("dqn", {"steps": 1e6, "learning_rate": 0.5})
    assert (settings.learning_rate, settings.target_update_interval) == (0.5, 8000)


def test_a_config_a_sweep_and_the_flags_get_the_same_values(cli, tmp_path):
    expected = make_settings("dqn", {"steps": 300, "grades": 1})
    (tmp_path / "sweep.toml").write_text(
        'algorithms = ["dqn"]\n[dqn]\nsteps = 300\ngrades = 1', "utf-8"
    )
    assert [*Sweep.read(tmp_path / "sweep.toml").jobs.values()] == [expected]
    (tmp_path / "c.toml").write_text('Algorithm = "dqn"\ngrades = 1', "utf-8")
    cli("train", "--config", tmp_path / "c.toml", "--steps", 300, "--out", tmp_path / "run")
    assert bj_agents.load(tmp_path / "run").training["settings"] == expected.to_dict()


@given(
    steps=st.integers(200, 10**9),
    overrides=st.fixed_dictionaries(
        {},
        optional={
            "n_steps": st.integers(2, 7),
            "batch_size": st.integers(4, 5000),
            "bets": st.just((1, 4)),
        },
    ),
)
def test_tuned_sizes_give_way_to_the_users_and_to_the_budget(steps, overrides):
    settings = make_settings("ppo", overrides | {"steps": steps})
    assert {name: vars(settings)[name] for name in overrides} == overrides
    assert settings.n_envs * settings.n_steps <= steps


@pytest.mark.parametrize(
    ("algorithm", "settings", "cause"),
    [
        ("ppo", {"steps": 100, "n_envs": 64}, "takes 128 steps, but the budget has 100"),
        ("ppo", {"steps": 1e5, "bets": (1, 8), "bet_steps": 1e5}, "a part of steps"),
        ("ppo", {"bankroll": 20, "bets": (1, 8)}, "a session needs"),
        ("ppo", {"rules": {"decks": "inf"}, "bets": (1, 8)}, "learning to bet needs a real shoe"),
        ("dqn", {"bets": (1, 8)}, "dqn takes no bets"),
        ("dqn", {"n_envs": 65_536, "net_arch": (4096, 4096)}, "n_envs x the widths"),
        ("tabular", {"composition": True}, "takes no composition"),
        ("tabular", {"rules": ["caesars", "european"]}, "learns one casino"),
        ("counter", {"bets": None}, "needs bets"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(tmp_path, algorithm, settings, cause):
    with pytest.raises(ValueError, match=cause):
        bj_agents.train(algorithm, tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_a_learner_may_be_told_to_leave_off_what_it_never_has():
    off = {"count": "none", "composition": False}
    assert make_settings("counter", off) == make_settings("counter", {})


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [("ppo", {}), ("ppo", {"bets": (1, 8)}), ("dqn", {}), ("recurrent", {}), ("counter", {})],
)
def test_without_a_task_too_each_env_step_counts_and_none_passes_the_budget(
    algorithm, settings, tmp_path, env_steps
):
    agent = bj_agents.train(algorithm, tmp_path, steps=3001, **settings)
    fewest = min(2800, 3001 - agent.training["settings"]["n_envs"])  # All tables step together.
    assert fewest < sum(size for _, size in env_steps) == agent.training["env_steps"] <= 3001


def test_a_table_counts_steps_as_the_env_does(tmp_path):
    """The visits to bet cells count the rounds, which must match the env's for as many steps."""
    settings = {"bets": (1, 2), "epsilon": 1, "grades": 1}
    agent = bj_agents.train("tabular", tmp_path, steps=300_001, **settings)
    assert agent.training["env_steps"] == 300_001
    env = bj_agents.make_vec_env(1000, seed=0, infos=False, bets=(1, 2))
    env.reset()
    rounds, rng = 0, env.action_space.np_random
    for _ in range(300):
        masks = env.action_masks()
        rounds += (masks[:, 0] == 0).sum()
        env.step((rng.random(masks.shape) * masks).argmax(axis=1))
    assert agent._learner._wagers[..., 1].sum() == pytest.approx(rounds, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_short_run_at_the_defaults_plays_well(algorithm, tmp_path):
    agent = bj_agents.train(algorithm, tmp_path, rules="caesars", steps=1e5, seed=5, grades=1)
    assert grade(agent).regret < 0.015


def test_changed_rules_get_their_own_folder_and_keep_their_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick = "train", "tabular", "--steps", 1000, "--set", "grades=1", "--json"
    changes = [], ["h17"], ["h17", "rsa"], ["h17", "rsa", "ndas", "decks=2", "max_hands=2"]
    runs = [json.loads(cli(*quick, *(f"--set={x}" for x in each)))["run"] for each in changes]
    assert len(set(runs)) == 4
    assert runs[1].endswith("stardust-hit_soft_17-true-tabular-0")
    # These rules are nearer to modern-strip's than to those that were named.
    title = "stardust, hit_soft_17=true, resplit_aces=true"
    assert title in cli("evaluate", runs[2], "--rounds", 100)


@pytest.mark.slow
def test_the_demo_gives_the_agents_of_two_train_commands(cli, tmp_path):
    flags = "--rules", "european", "--steps", 20_000, "--seed", 3
    entries = json.loads(cli("demo", *flags, "--out", tmp_path, "--json"))["entries"]
    assert [entry["name"] for entry in entries] == ["basic", "ppo", "dqn"]
    assert re.search("<h1>[^<]*european", (tmp_path / "report.html").read_text("utf-8"))
    for entry in entries[1:]:
        cli("train", entry["name"], *flags, "--out", tmp_path / "again", "--overwrite")
        assert grade(tmp_path / "again").ev == entry["grade"]["ev"]


def test_ppos_first_weights_do_not_depend_on_the_number_of_cores():
    weights = []
    for cores in (1, 2, 4):
        with torch_threads(cores):
            (learner,) = new_learners(make_settings("ppo", {"steps": 1e5}))
        weights.append(torch.nn.utils.parameters_to_vector(learner.model.policy.parameters()))
    assert all(torch.equal(each, weights[0]) for each in weights)
