"""Run folders: overwriting, interruptions, damage and versions."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

import bj_agents
from bj_gym import grade
from bj_gym._inputs.files import write_file
from playing import PLAY

TINY = {"ppo": {"n_envs": 256}, "dqn": {"n_envs": 256, "batch_size": 64}, "tabular": {}}

DIES_WHILE_SAVING = """
import os, signal, sys
import bj_agents

def replace(source, target, real=os.replace):
    if str(target).endswith("model.npz") and os.path.exists(target):
        os.kill(os.getpid(), signal.SIGKILL)
    real(source, target)

os.replace = replace
bj_agents.train("tabular", sys.argv[1], steps=1_000_000, checkpoint_seconds=0, grades=2)
"""


def test_a_run_records_how_it_was_made(run):
    stored = json.loads((run / "run.json").read_text("utf-8"))
    assert (stored["format"], stored["settings"]["seed"], stored["settings"]["rules"]["decks"]) == (
        2,
        0,
        6,
    )
    assert {"python", "numba", "bj-gym"} <= stored["versions"].keys()


def test_nothing_is_overwritten_unasked(run, tmp_path):
    (run / "notes.txt").write_text("mine", "utf-8")
    with pytest.raises(ValueError, match="already holds a run"):
        bj_agents.train("tabular", run)
    with pytest.raises(ValueError, match="is not a run"):
        bj_agents.train("tabular", tmp_path, overwrite=True)
    with pytest.raises(ValueError, match="steps must be"):
        bj_agents.train("tabular", run, overwrite=True, steps=0)
    with pytest.raises(ValueError, match="seed=0, not 5"):
        bj_agents.train("tabular", run, resume=True, seed=5)
    with pytest.raises(ValueError, match="algorithm=tabular, not dqn"):
        bj_agents.train("dqn", run, resume=True)
    assert bj_agents.load(run).training["settings"]["steps"] == 2_000_000
    assert (
        bj_agents.train("tabular", run, overwrite=True, steps=1000).training["settings"]["steps"]
        == 1000
    )
    assert (run / "notes.txt").read_text("utf-8") == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", TINY)
def test_ctrl_c_saves_and_a_resumed_run_goes_on_from_there(tmp_path, algorithm):
    steps, reported = 1_000_000 if algorithm == "tabular" else 20_480, []

    def interrupt(status):
        reported.append(status.steps)
        if status.steps >= steps / 4:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        bj_agents.train(
            algorithm, tmp_path, progress=interrupt, steps=steps, grades=1, **TINY[algorithm]
        )
    assert not bj_agents.load(tmp_path).training["finished"]
    resumed = []
    agent = bj_agents.train(
        algorithm, tmp_path, resume=True, progress=lambda s: resumed.append(s.steps)
    )
    assert reported[-1] < resumed[0] < resumed[-1] == steps
    assert agent.training["finished"]


@pytest.mark.slow
def test_a_run_killed_in_mid_checkpoint_resumes(tmp_path):
    assert (
        subprocess.run([sys.executable, "-c", DIES_WHILE_SAVING, tmp_path]).returncode
        == -signal.SIGKILL
    )
    assert list(tmp_path.glob("*.partial"))
    resumed = []
    agent = bj_agents.train(
        "tabular", tmp_path, resume=True, progress=lambda s: resumed.append(s.steps)
    )
    assert 50_000 <= resumed[0] < 400_000
    assert grade(agent).regret < 0.005
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: shutil.rmtree(run), "there is no run folder"),
        (lambda run: (run / "run.json").unlink(), "not a run folder"),
        (lambda run: (run / "run.json").write_text("{", "utf-8"), "damaged: cannot read run.json"),
        (lambda run: (run / "run.json").write_text("[]", "utf-8"), "damaged: cannot read run.json"),
        (lambda run: (run / "run.json").write_text('{"format": 1}', "utf-8"), "lacks 'settings'"),
        (lambda run: (run / "run.json").write_text('{"format": 3}', "utf-8"), "format 3.*upgrade"),
        (lambda run: (run / "model.npz").unlink(), "model.npz is missing"),
        (lambda run: (run / "model.npz").write_bytes(b"PK\3\4"), "damaged: cannot read model.npz"),
    ],
    ids=range(8),
)
def test_a_damaged_run_gets_one_clear_line(run, cli, damage, message):
    damage(run)
    with pytest.raises(ValueError, match=message) as error:
        bj_agents.load(run)
    assert cli("evaluate", run, status=2) == f"bj-gym: {error.value}"


def test_the_wrong_observation_gets_a_clear_message(run):
    agent = bj_agents.load(run)
    for form in ("vector", "dict"):
        with pytest.raises(ValueError, match=r"reads 'discrete' observations.*agent.env_kwargs"):
            agent.predict(gym.make(PLAY, observation=form).reset()[0])
    with pytest.raises(ValueError, match="trained with count=None, not 'zen'"):
        grade(agent, env_kwargs={"count": "zen"})


def test_a_finished_run_with_no_curve_resumes(run, cli):
    stored = json.loads((run / "run.json").read_text("utf-8"))
    (run / "run.json").write_text(json.dumps(stored | {"curve": []}), "utf-8")
    assert "Trained in" in cli("train", "--resume", "--out", run)


def test_on_windows_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path, monkeypatch):
    refusals, replace = [PermissionError] * 2, Path.replace

    def replace_when_free(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(Path, "replace", replace_when_free)
        write_file(tmp_path / "run.json", "new")
    assert ((tmp_path / "run.json").read_text("utf-8"), refusals) == ("new", [])


@pytest.mark.slow
def test_loading_an_agent_does_not_import_torchs_compiler():
    loads = "[bj_agents.load(f'pretrained-{x}') for x in ('ppo', 'dqn', 'counter')]"
    code = f"import bj_agents, sys; {loads}; assert 'torch._dynamo' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
