"""A full disk or a signal in `record`, marking or a drill: one line, and nothing left half done."""

import csv
import json
import os
import resource
import signal
import subprocess
import sys
import time

import minari
import numpy as np
import pytest
import torch

import bj_agents
from bj_gym.classroom import marking
from bj_gym.terminal.drills import Progress

COMMAND = [sys.executable, "-m", "bj_gym"]
LOOPS = "import os, pathlib\npathlib.Path('pid').write_text(str(os.getpid()))\nwhile True: pass"


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    return tmp_path / "minari"


def messages(stderr):
    return [line for line in stderr.splitlines() if "compiling" not in line and "%" not in line]


def wait_for(is_so):
    for _ in range(3000):
        if is_so():
            return
        time.sleep(0.02)
    raise TimeoutError


def test_a_full_disk_leaves_no_dataset_and_the_command_can_be_run_again(cli, datasets):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    arguments = ["record", "mimic", "--shoes", "40"]
    done = subprocess.run([*COMMAND, *arguments], preexec_fn=limit, capture_output=True, text=True)
    (line,) = messages(done.stderr)
    assert (done.returncode, list(datasets.iterdir())) == (2, [])
    assert "cannot write the dataset" in line
    assert "Recorded 40 shoes" in cli(*arguments)
    assert "two letters" in cli(*arguments, "--dataset", "a/x-v0", status=2)
    assert list(minari.list_local_datasets()) == ["blackjack/mimic-v0"]


def test_a_signal_while_a_dataset_is_written_leaves_none(datasets):
    with subprocess.Popen([*COMMAND, "record", "mimic"], stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: list(datasets.glob(".*/**/*.hdf5")))
        run.send_signal(signal.SIGTERM)
        assert messages(run.stderr.read()) == ["bj-gym: stopped; nothing was recorded"]
    assert (run.returncode, list(datasets.iterdir())) == (130, [])


def test_a_record_uses_every_env_argument(cli, datasets):
    def recorded(name, *flags):
        cli("record", "hi-lo", "--shoes", 3, "--dataset", f"{name}-v0", *flags)
        return minari.load_dataset(f"{name}-v0")

    plain = recorded("plain")
    rounds = recorded("rounds", "--env", "episode=round", "--env", "reward=expected")
    assert (plain.total_episodes, rounds.total_steps) == (3, plain.total_steps)
    assert rounds.total_episodes > 100
    assert any((episode.rewards % 0.5).any() for episode in rounds)
    assert recorded("crowd", "--env", "other_players=3").total_steps < plain.total_steps / 2


def test_a_recorded_policy_is_shown_its_bankroll(cli, datasets, tmp_path):
    (tmp_path / "bold.py").write_text("def policy(seen): return 6 + (seen[:, -1] < 1)")
    flags = "--env", "bankroll=50", "--env", "bets=1,2", "--shoes", 4
    cli("record", tmp_path / "bold.py", *flags)
    for episode in minari.load_dataset("blackjack/bold-v0"):
        seen, bets = episode.observations[:-1], episode.actions >= 6
        meant = 6 + ((seen[:, -1] < 1) & (seen[:, -2] > 0))
        assert np.array_equal(episode.actions[bets], meant[bets])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_stopping_a_class_keeps_the_finished_marks_and_leaves_no_child(tmp_path, stop):
    (tmp_path / "loops.py").write_text(LOOPS)
    arguments = "grade", "mimic", "loops.py", "basic", "--threads", "1", "--out", "marks.csv"
    with subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # The tests may run under nohup.
    ) as run:
        wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        run.send_signal(stop)
        assert b"1 marks are kept" in run.stderr.read()
    with (tmp_path / "marks.csv").open() as file:
        statuses = [row["status"] for row in csv.DictReader(file)]
    assert (run.returncode, statuses) == (130, ["graded", "not graded", "not graded"])
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_group_that_has_ended_is_no_error_on_macos(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    with subprocess.Popen([sys.executable, "-c", ""]) as child:
        marking._kill(child)
    assert child.returncode == 0


def test_two_drills_on_one_file_keep_each_others_misses(tmp_path):
    first, second = Progress(tmp_path / "p.json"), Progress(tmp_path / "p.json")
    first.note("a?", False)
    second.note("b?", False)
    first.note("b?", False)
    assert json.loads((tmp_path / "p.json").read_text())["misses"] == {"a?": 2, "b?": 4}


def test_our_ppo_policy_takes_its_scores_off_the_device_first(tmp_path):
    class OnDevice(torch.Tensor):
        def numpy(self):
            raise TypeError("can't convert a cuda tensor to numpy")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    agent = bj_agents.train("ppo", tmp_path, steps=64, n_envs=8, grades=1)
    seen = torch.tensor(bj_agents.make_vec_env(3, seed=0).reset()).as_subclass(OnDevice)
    assert agent._learner.model.policy(seen)[0].shape == (3,)


def test_the_datasets_folder_may_be_relative(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "logs")
    assert "Recorded 2 shoes" in cli("record", "basic", "--shoes", 2)
    assert minari.load_dataset("blackjack/basic-v0").total_episodes == 2
