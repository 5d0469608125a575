"""A resumed run continues what was begun, and nothing else."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

import bj_agents
import bj_gym
from bj_agents.runs.algorithms import make_settings, new_learners
from bj_agents.runs.folder import Run
from bj_agents.runs.tuning import TUNED
from bj_agents.sb3.replay import pack_replay, unpack_replay
from bj_agents.sweeps.plan import Sweep
from places import ROOT

DATA = ROOT / "tests" / "data"
SMALL = {"decks": 1, "max_hands": 1}


def stopped(algorithm, folder, share, **settings):
    def stop(status):
        if status.steps >= share * status.total_steps:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        bj_agents.train(algorithm, folder, progress=stop, grades=1, **settings)
    return folder


def swept(tmp_path, settings, algorithm="tabular"):
    """What a sweep says of the runs that are already in its folder."""
    (tmp_path / "sweep.toml").write_text(
        f"algorithms = ['{algorithm}']\n[settings]\n{settings}", "utf-8"
    )
    said = []
    Sweep.read(tmp_path / "sweep.toml").train(tmp_path, 1, None, said.append)
    return said


@pytest.mark.parametrize("deleted", ["steps", "reward", "epsilon"])
def test_a_sweep_refuses_a_run_of_a_setting_that_was_deleted(tmp_path, deleted):
    settings = {"steps": 2000, "reward": "payout", "epsilon": 0.9, "grades": 1}
    bj_agents.train("tabular", tmp_path / "stardust-tabular-0", **settings)
    lines = {name: f"{name} = {value!r}" for name, value in settings.items()}
    assert swept(tmp_path, "\n".join(lines.values())) == ["stardust-tabular-0: already finished"]
    del lines[deleted]
    with pytest.raises(ValueError, match=f"started with {deleted}={settings[deleted]}, not"):
        swept(tmp_path, "\n".join(lines.values()))


def test_a_sweep_keeps_the_tuned_values_that_its_runs_began_with(tmp_path, monkeypatch):
    bj_agents.train("tabular", tmp_path / "stardust-tabular-0", steps=2000, grades=1)
    monkeypatch.setitem(TUNED["tabular"], "epsilon", 0.25)
    assert swept(tmp_path, "steps = 2000\ngrades = 1") == ["stardust-tabular-0: already finished"]
    with pytest.raises(ValueError, match=r"epsilon=0\.5, not 0\.25"):
        swept(tmp_path, "steps = 2000\ngrades = 1\nepsilon = 0.25")


def test_a_run_of_format_1_keeps_its_hyperparameters_but_not_its_budget():
    run = Run.open(DATA / "v0_1a" / "dqn")
    env = {name: vars(run.settings)[name] for name in ("rules", "seed", "reward", "count", "steps")}
    assert make_settings("dqn", env).learning_rate != run.settings.learning_rate
    run.check_is_run_of(make_settings("dqn", env), env)
    del env["steps"]
    with pytest.raises(ValueError, match="started with steps="):
        run.check_is_run_of(make_settings("dqn", env), env)


def test_the_demo_and_a_config_refuse_a_run_with_another_learning_rate(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("bj_gym.cli.demo.note", lambda _: None)
    settings = make_settings("dqn", {"steps": 2000, "learning_rate": 0.5})
    Run.create(tmp_path / "dqn", settings, overwrite=False)
    (tmp_path / "c.toml").write_text("algorithm = 'dqn'\nsteps = 2000", "utf-8")
    for command in (
        ["demo", "--steps", 2000, "--out", tmp_path],
        ["train", "--config", tmp_path / "c.toml", "--resume", "--out", tmp_path / "dqn"],
    ):
        assert "started with learning_rate=0.5" in cli(*command, status=2)
    assert not (tmp_path / "ppo").exists()


@pytest.mark.parametrize("setting", ["shuffle = 'round'", "other_players = 2"])
def test_a_sweep_at_two_tables_is_refused_before_training(cli, tmp_path, setting):
    (tmp_path / "s.toml").write_text(f"algorithms = ['tabular', 'dqn']\n[dqn]\n{setting}", "utf-8")
    line = cli("sweep", tmp_path / "s.toml", "--out", tmp_path / "out", status=2)
    assert f"dqn has {setting.split()[0]}=" in line and not (tmp_path / "out").exists()


def test_resuming_says_when_there_is_no_run_or_nothing_left_to_do(tmp_path, caplog):
    caplog.set_level("INFO", "bj_gym")
    for _ in range(2):
        bj_agents.train("tabular", tmp_path, steps=1000, grades=1, resume=True)
    new, finished = (message for message in caplog.messages if str(tmp_path) in message)
    assert "no run in" in new and "a new one is starting" in new and "already finished" in finished


@pytest.mark.parametrize("buffer_size", [640, 10**5])
def test_a_resumed_dqn_has_the_replay_buffer_that_it_stopped_with(tmp_path, buffer_size):
    settings = {"rules": SMALL, "steps": 4000, "buffer_size": buffer_size, "composition": True}
    run = Run.open(stopped("dqn", tmp_path, 0.5, **settings))
    (learner,), sizes = new_learners(run.settings), []
    run.restore(learner)
    steps, buffer = learner.steps, learner.model.replay_buffer
    learner.learn(lambda: sizes.append(buffer.size() * buffer.n_envs), tmp_path / "logs")
    assert sizes[0] == min(steps, buffer_size)

    copy = new_learners(run.settings)[0].model.replay_buffer
    unpack_replay(pack_replay(buffer), copy)
    assert (copy.pos, copy.full) == (buffer.pos, buffer.full)
    for name in ("observations", "actions", "rewards", "dones"):
        assert np.array_equal(getattr(copy, name), getattr(buffer, name))
    continues = buffer.dones == 0
    assert np.array_equal(copy.next_observations[continues], buffer.next_observations[continues])

    bj_agents.train("dqn", tmp_path, resume=True)
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert "replay.npz" not in archive.namelist()


@pytest.mark.slow
def test_an_unfinished_run_is_named_wherever_its_figures_appear(cli, tmp_path):
    run = stopped("tabular", tmp_path / "run", 0.1, rules=SMALL, steps=1e5)
    page, session = tmp_path / "report.html", ["--bankroll", 3, "--goal", 4, "--rounds", 2]
    for command in (
        ["grade", run],
        ["grade", run, "--whole-shoe", "--shoes", 40],
        ["grade", run, "mimic"],
        ["simulate", run, "--rounds", 100],
        ["distribution", run, "--hand", "T 6", "--up", 9],
        ["session", run, *session],
        ["score", "play", run],
        ["compare", run, "--rounds", 100],
        ["evaluate", run, "--rounds", 100, "--out", page],
    ):
        assert "unfinished" in cli(*command), command
    assert "unfinished" in page.read_text("utf-8")
    for result in (
        bj_gym.grade(run, [SMALL, SMALL]),
        bj_gym.probe(run, "T 6", 9),
        bj_gym.ground_truth(run),
    ):
        assert "unfinished run, stopped at 25," in repr(result)
    assert "unfinished" in bj_gym.plot_chart(bj_gym.grade(run)).get_suptitle()
    assert "unfinished" not in repr(bj_gym.grade(bj_agents.train("tabular", run, resume=True)))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["demo", "sweep"])
def test_ctrl_c_while_the_workers_start_is_quiet_and_says_how_to_continue(tmp_path, command):
    (tmp_path / "s.toml").write_text("algorithms = ['ppo', 'dqn']", "utf-8")
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif '--multiprocessing-fork' in sys.argv: open('started', 'w').close()", "utf-8"
    )
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with subprocess.Popen(
        [sys.executable, "-m", "bj_gym", command, *["s.toml"] * (command == "sweep"), "--out", "x"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        while not (tmp_path / "started").exists():
            assert process.poll() is None
            time.sleep(0.1)
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGINT)
        said = process.stderr.read().decode()
    assert process.returncode == 130
    assert "Traceback" not in said and "stopped; to continue" in said


@pytest.mark.slow
def test_the_next_command_after_a_session_works(cli, tmp_path):
    session = "rounds=3", "bankroll=4", "goal=6", "utility=goal", "decks=inf", "max_hands=1"
    flags = "--steps", 2000, "--bets", "1,2", "--reward", "payout", "--out", tmp_path
    printed = cli("train", "ppo", *flags, *(f"--set={each}" for each in session))
    assert "the best bets" in cli(*printed.split("Next: bj-gym ")[1].split())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["v0_3/ppo-bets", "v0_1a/ppo", "v0_1a/dqn"])
def test_an_earlier_runs_record_is_a_config_that_repeats_it(cli, tmp_path, name):
    old = Run.open(shutil.copytree(DATA / name, tmp_path / "old"))
    flags = "--config", old.folder / "run.json", "--out", tmp_path / "new", "--json"
    new, stored = json.loads(cli("train", *flags))["settings"], old.settings.to_dict()
    differing = {key for key in stored if json.loads(json.dumps(stored[key])) != new[key]}
    assert differing == ({"steps", "bet_steps"} if old.budgets else set())
    assert new["steps"] >= sum(old.budgets.values())


def test_settings_are_accepted_as_the_manual_shows_them(cli, tmp_path):
    flags = "--steps", "10,000", "--set", "grades=1", "--set", "max_hands=1", "--json"
    settings = json.loads(cli("train", "linear", *flags, "--out", tmp_path))["settings"]
    assert (settings["steps"], settings["composition"]) == (10_000, True)
    assert not make_settings("linear", {"show_cards": True, "bets": (1, 2)}).composition
    given = {"steps": "1e5", "bets": (1, 8), "bet_steps": "40%"}
    assert make_settings("ppo", given).bet_steps == 40_000
    given = {"steps": 1e5, "target_update_interval": "2%"}
    assert make_settings("dqn", given).target_update_interval == 2000
