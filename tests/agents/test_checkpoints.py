"""No output file, crash, full disk, signal or second process destroys a user's existing data."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bj_agents
from bj_gym.cli import main
from recorded.v0_1a import STORED

QUICK = {"steps": 1000, "grades": 1}

KILLED_AT_THE_NTH_CHANGE = """
import os, shutil, signal, sys
import bj_agents

source, target = sys.argv[1:]
bj_agents.train("tabular", target + "-warm", steps=1000, grades=1)
for moment in range(1, 99):
    folder = shutil.copytree(source, f"{target}-{moment}")
    if not os.fork():
        def count(event, arguments):
            global moment
            changes = event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") or (
                event == "open" and arguments[2] & os.O_CREAT
            )
            moment -= bool(changes)
            if not moment:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(count)
        bj_agents.train("tabular", folder, overwrite=True, steps=1000, grades=1)
        os._exit(0)
    if not os.wait()[1]:
        break
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def steps_of(folder):
    return bj_agents.load(folder).training["settings"]["steps"]


def fill_the_disk(monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate run --out run/run.json",
        "simulate --out run/run.json",
        "chart --out link.json",
        "chart --rules mine.json --out ./mine.json",
        "rules mine.json --set decks=1 --out mine.json",
        "simulate --rules mine.json --out mine.json",
        "compare basic --rules mine.json --out new/r.html --out mine.json",
        "chart --count hi-lo --indices mine.csv --out mine.csv",
        "plan 5000 --count hi-lo --ramp ramp.json --out ramp.json",
        "simulate --env rules=mine.json --out mine.json",
        "grade basic --env rules=mine.json --out mine.json",
        "evaluate run --env rules=mine.json --out mine.json",
        "compare cards=basic,card.json --out card.json",
        "compare basic q=ca*.json --out card.json",
        "grade loads.py --out mine.json",
        "sweep sweep.toml --out .",
    ],
)
def test_no_output_replaces_an_input_or_a_runs_file(cli, run, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("mine.json").write_text('{"decks": 2}', "utf-8")
    Path("mine.csv").write_text("16vT,stand,0", "utf-8")
    Path("ramp.json").write_text("{2: 4, 3: 8}", "utf-8")
    cli("chart", "--out", "card.json")
    Path("link.json").symlink_to("run/run.json")
    Path("loads.py").write_text("open('mine.json').close()\npolicy = 'mimic'", "utf-8")
    Path("report.json").write_text('{"decks": 2}', "utf-8")
    Path("sweep.toml").write_text("casinos = ['report.json']\nalgorithms = ['tabular']", "utf-8")
    before = contents(tmp_path)
    assert "--out" in cli(*command.split(), status=2)
    assert (contents(tmp_path), Path("new").exists()) == (before, False)


@pytest.mark.slow
def test_a_kill_at_any_moment_of_an_overwrite_leaves_the_old_run_or_the_new(tmp_path):
    old = STORED / "ppo"
    subprocess.run(
        [sys.executable, "-c", KILLED_AT_THE_NTH_CHANGE, old, tmp_path / "x"], check=True
    )
    folders = sorted(tmp_path.glob("x-[0-9]*"), key=lambda path: int(path.name[2:]))
    budgets = [steps_of(folder) for folder in folders]
    assert budgets == sorted(budgets, reverse=True)
    assert min(budgets.count(steps_of(old)), budgets.count(1000)) > 3
    halfway = folders[budgets.index(1000)]
    assert bj_agents.train("tabular", halfway, resume=True).training["finished"]
    assert {path.name for path in halfway.iterdir()} - {".lock"} == {
        "model.npz",
        "run.json",
        "tensorboard",
    }


def test_a_full_disk_costs_neither_a_run_nor_a_report(cli, run, tmp_path, monkeypatch):
    (tmp_path / "r.json").write_text("good", "utf-8")
    fill_the_disk(monkeypatch)
    flags = "--steps", 1000, "--out", run, "--overwrite"
    assert "model.npz: No space" in cli("train", "tabular", *flags, status=2)
    assert steps_of(run) == 2_000_000
    assert "r.json: No space" in cli("chart", "--out", tmp_path / "r.json", status=2)
    assert (tmp_path / "r.json").read_text("utf-8") == "good"
    assert not list(tmp_path.rglob("*.partial"))


def test_a_ppo_counter_loads_from_its_first_checkpoint(run):
    def interrupt(status):
        if status.steps:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        bj_agents.train("ppo", run, overwrite=True, progress=interrupt, bets=(1, 2), n_envs=64)
    assert bj_agents.load(run).env_kwargs["bets"] == (1, 2)


def test_saved_is_said_only_when_it_is_true(run, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("bj_agents.tabular.TabularLearner.learn", interrupt)
    assert main(["train", "tabular", "--out", str(run), "--overwrite"]) == 130
    assert "Saved" not in capsys.readouterr().err
    assert steps_of(run) == 2_000_000


def test_another_tools_run_is_not_overwritten(cli, tmp_path):
    (tmp_path / "run.json").write_text('{"experiment": 7}', "utf-8")
    (tmp_path / "model.zip").write_text("theirs", "utf-8")
    before = contents(tmp_path)
    flags = "--steps", 1000, "--out", tmp_path, "--overwrite"
    assert "only a bj-gym run" in cli("train", "tabular", *flags, status=2)
    assert contents(tmp_path) == before


def test_a_second_trainer_is_refused(tmp_path):
    refusals = []

    def intrude(_):
        for how in ("resume", "overwrite"):
            with pytest.raises(ValueError, match="another process is training") as refusal:
                bj_agents.train("tabular", tmp_path, **{how: True}, **QUICK)
            refusals.append(refusal)

    bj_agents.train("tabular", tmp_path, progress=intrude, **QUICK)
    assert refusals


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "compare basic mimic --rounds 1000 --json --out r.json",
        "chart --out r.json",
        "rules --out r.json",
    ],
)
def test_a_closed_pipe_is_quiet_and_the_file_is_written(tmp_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "bj_gym", *command.split()],
        stdout=writer,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
    )
    os.close(writer)
    assert (done.returncode, b"Error" in done.stderr) == (0, False)
    assert json.loads((tmp_path / "r.json").read_text("utf-8"))


def test_weights_that_are_not_finite_are_never_saved(tmp_path, monkeypatch):
    def diverge(model):
        for weights in model.policy.parameters():
            weights.data.fill_(np.nan)

    monkeypatch.setattr("sb3_contrib.MaskablePPO.train", diverge)
    with pytest.raises(ValueError, match="not finite"):
        bj_agents.train("ppo", tmp_path, n_envs=128, **QUICK)
    assert not (tmp_path / "model.zip").exists()
