"""A full disk or a signal in `record`: one line, and nothing left half done."""

import signal
import subprocess
import sys
import time

import gymnasium as gym
import minari
import numpy as np
import pytest
from filelock import FileLock

import bj_gym

COMMAND = [sys.executable, "-m", "bj_gym"]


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


@pytest.mark.slow
def test_a_full_disk_leaves_no_dataset_and_the_command_can_be_run_again(cli, datasets):
    import resource  # Windows has no such module.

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


@pytest.mark.slow
def test_a_signal_while_a_dataset_is_written_leaves_none(datasets):
    with subprocess.Popen([*COMMAND, "record", "mimic"], stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: list(datasets.glob(".*/**/*.hdf5")))
        run.send_signal(signal.SIGTERM)
        assert messages(run.stderr.read()) == ["bj-gym: stopped; nothing was recorded"]
    assert (run.returncode, list(datasets.iterdir())) == (130, [])


@pytest.mark.slow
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
    (tmp_path / "bold.py").write_text("def policy(seen): return 6 + (seen[:, -1] < 1)", "utf-8")
    flags = "--env", "bankroll=50", "--env", "bets=1,2", "--shoes", 4
    cli("record", tmp_path / "bold.py", *flags)
    for episode in minari.load_dataset("blackjack/bold-v0"):
        obs, bets = episode.observations[:-1], episode.actions >= 6
        meant = 6 + ((obs[:, -1] < 1) & (obs[:, -2] > 0))
        assert np.array_equal(episode.actions[bets], meant[bets])


def test_the_datasets_folder_may_be_relative(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "logs")
    assert "Recorded 2 shoes" in cli("record", "basic", "--shoes", 2)
    assert minari.load_dataset("blackjack/basic-v0").total_episodes == 2


def test_what_a_kill_left_behind_is_removed_and_another_writers_folder_is_not(cli, datasets):
    left, busy = (datasets / f".bj-gym-{name}.partial" for name in ("left", "busy"))
    for folder in (left, busy):
        (folder / "blackjack").mkdir(parents=True)
        (folder / ".lock").touch()
    with FileLock(busy / ".lock"):
        cli("record", "mimic", "--shoes", 1)
    assert (left.exists(), busy.exists()) == (False, True)


@pytest.mark.slow
def test_episodes_of_one_round_are_about_1000_and_too_many_are_refused_at_once(cli, datasets):
    assert "100,000 episodes" in cli(
        "record", "mimic", "--env=episode=round", "--shoes=3000", status=2
    )
    cli("record", "mimic", "--env=episode=round")
    assert 900 < minari.load_dataset("blackjack/mimic-v0").total_episodes < 1200


@pytest.mark.slow
@pytest.mark.parametrize("changes", [{}, {"rules": {"decks": 2}}])
def test_a_dataset_of_sessions_has_reference_scores_and_names_bj_gym(datasets, changes):
    arguments = gym.spec("bj_gym/goal-v0").kwargs | changes
    best = 0.4395
    if changes:  # It cannot be solved, so the best is basic strategy at the largest bet.
        bold = bj_gym.count_strategy(arguments["rules"], ramp={-11: 8}, indices="none")
        best = bj_gym.grade_session(bold, **arguments, sessions=20_000).value
    stored = bj_gym.record(
        "basic", "blackjack/goal-v0", shoes=2, env_kwargs=arguments
    ).storage.metadata
    assert (stored["ref_min_score"], stored["ref_max_score"]) == pytest.approx((0, best), abs=0.04)
    assert stored["requirements"] == [f"bj-gym>={bj_gym.__version__}"]
