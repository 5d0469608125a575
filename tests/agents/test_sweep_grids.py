"""Sweeps that vary settings, or that use a task."""

import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest

import bj_agents
import bj_gym
from bj_agents.sweeps.plan import Sweep

GRID = """
algorithms = ["ppo", "dqn"]
seeds = [0, 1]
[settings]
steps = 2e4
grades = 1
[grid]
learning_rate = [0.001, 1e-2]
"""


def written(tmp_path, text):
    (tmp_path / "s.toml").write_text(text, "utf-8")
    return tmp_path / "s.toml"


def rows_in(folder):
    return list(csv.DictReader((folder / "results.csv").read_text("utf-8").splitlines()))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_grid_survives_a_kill_and_reports_a_row_for_each_combination(cli, tmp_path):
    out, config = tmp_path / "out", written(tmp_path, f"casinos = ['horseshoe']{GRID}")
    command = [sys.executable, "-m", "bj_gym", "sweep", config, "--out", out]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while len(list(out.glob("*/run.json"))) < 3:
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (out / "results.csv").exists()
    printed = " ".join(cli("sweep", config, "--out", out).split())
    rows = rows_in(out)
    assert [(row["algorithm"], row["learning_rate"], row["seeds"]) for row in rows] == [
        (algorithm, rate, "2") for algorithm in ("ppo", "dqn") for rate in ("0.001", "0.01")
    ]
    assert "dqn learning_rate=0.01" in printed
    runs = [bj_agents.load(out / f"horseshoe-dqn-learning_rate=0.01-{seed}") for seed in (0, 1)]
    assert {run.training["settings"]["learning_rate"] for run in runs} == {0.01}
    leads = [entry.over_basic.ev for entry in bj_gym.evaluate(runs).entries[1:]]
    found = [float(rows[3][name]) for name in ("lowest_seed", "mean", "highest_seed")]
    assert found == pytest.approx([min(leads), sum(leads) / 2, max(leads)])


@pytest.mark.slow
def test_a_sweep_on_a_task_reports_the_tasks_score(cli, tmp_path):
    text = (
        "task = 'play'\nalgorithms = ['dqn']\n[dqn]\nsteps = 1e4\n[grid]\nnet_arch = [[8], '8, 8']"
    )
    result = json.loads(cli("sweep", written(tmp_path, text), "--out", tmp_path / "out", "--json"))
    rows = rows_in(tmp_path / "out")
    assert [(row["task"], row["net_arch"], row["measure"]) for row in rows] == [
        ("play", "8", "regret"),
        ("play", "8,8", "regret"),
    ]
    alone = bj_gym.score("play", tmp_path / "out" / "play-dqn-net_arch=8,8-0")
    assert float(rows[1]["mean"]) == result["rows"][1]["mean"] == alone.score
    assert "dqn net_arch=8,8" in cli("sweep", tmp_path / "s.toml", "--out", tmp_path / "out")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRID.replace("1e-2", "-1"), "learning_rate must be"),
        (GRID + "n_epochs = [1, 2]", "unknown dqn setting 'n_epochs'"),
        (GRID + "steps = [1e5]", "steps is in [grid] and in another table"),
        (GRID + "batch_size = 64", "needs a list of values for batch_size"),
        (GRID + "seed = [1]", "list casinos and seeds"),
        (GRID + "".join(f"x{n} = {[*range(1000)]}\n" for n in range(4)), "from 1 to 10,000"),
        (f"task = 'play'\ncasinos = ['european']{GRID}", "leave out casinos"),
        (f"task = 'count'{GRID}", "dqn does not suit the task"),
    ],
    ids=range(8),
)
def test_a_bad_grid_is_refused_before_any_training(cli, tmp_path, text, message):
    assert message in cli("sweep", written(tmp_path, text), "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_a_value_has_one_folder_however_it_is_written(tmp_path):
    text = "[grid]\nLearning-Rate = [0.001, '1e-3']\nshuffle = ['round', 'cut-card']"
    assert list(Sweep.read(written(tmp_path, text)).jobs) == [
        f"stardust-ppo-learning_rate=0.001-shuffle={shuffle}-0" for shuffle in ("round", "cut-card")
    ]
