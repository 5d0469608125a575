"""What the second release of version 0.1 stored still opens, and gives the same figures."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from bj_gym import load_rules
from recorded.v0_1a import trajectory
from recorded.v0_1b import ENVS, RUNS, STORED, program_results, run_results

RECORD = json.loads((STORED / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ENVS)
def test_an_env_has_the_same_spaces_cards_observations_and_rewards(name):
    spaces, rows = trajectory(*ENVS[name])
    assert spaces == RECORD["spaces"][name]
    with np.load(STORED / "trajectories.npz") as stored:
        np.testing.assert_allclose(rows, stored[name], rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_plays_as_it_did(name):
    assert run_results(name) == pytest.approx(RECORD["runs"][name], abs=1e-9)


@pytest.mark.slow
def test_programs_and_their_files_get_the_same_figures():
    found, recorded = program_results(), dict(RECORD["programs"])
    # A seed now gives other start states, so this mean of 20 shoes agrees only within its error.
    assert found.pop("probe") == pytest.approx(recorded.pop("probe"), abs=0.01)
    assert found == pytest.approx(recorded, abs=1e-12)


def test_a_stored_textbook_spec_makes_its_env():
    assert gym.make(EnvSpec.from_json(RECORD["env_spec"])).unwrapped.rules == load_rules("caesars")


def test_a_stored_progress_file_keeps_its_misses(cli, tmp_path):
    path = shutil.copy(STORED / "drills.json", tmp_path)
    cli("drill", "pairs", "--progress", path, "--seed", 0, keys="r\nq\n")
    misses = json.loads((tmp_path / "drills.json").read_text("utf-8"))["misses"]
    assert (len(misses), misses["hard 16 v T?"]) == (2, 2)
