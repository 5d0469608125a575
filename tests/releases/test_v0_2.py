"""What version 0.2 stored still opens, and gives the same figures."""

import json
import shutil

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import bj_gym
from recorded.v0_1a import trajectory
from recorded.v0_2 import (
    ENVS,
    MODELS,
    RUNS,
    SHIPPED,
    STORED,
    digest,
    program_results,
    record_dataset,
    run_results,
)

RECORD = json.loads((STORED / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ENVS)
def test_an_env_has_the_same_spaces_cards_observations_and_rewards(name):
    spaces, rows = trajectory(*ENVS[name])
    assert spaces == RECORD["spaces"][name]
    with np.load(STORED / "trajectories.npz") as stored:
        np.testing.assert_allclose(rows, stored[name], rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", [*RUNS, *SHIPPED])
def test_a_stored_run_plays_as_it_did(name):
    assert run_results(name) == pytest.approx(RECORD["runs"][name], abs=1e-9)


@pytest.mark.slow
def test_programs_and_their_files_get_the_same_figures():
    # Fitted estimates and nets are in single precision, which differs between processors.
    assert program_results() == pytest.approx(RECORD["programs"], abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_sb3_itself_opens_a_stored_model(name):
    model = MODELS[name].load(STORED / name, env=gym.make("CasinoBlackjack-v0"))
    assert bj_gym.grade(model).ev == pytest.approx(RECORD["programs"][name], abs=1e-9)


def test_a_stored_dataset_opens_and_its_seed_records_it_again(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "MINARI_DATASETS_PATH", str(shutil.copytree(STORED / "minari", tmp_path / "m"))
    )
    stored = minari.load_dataset("blackjack/hi-lo-v0")
    assert stored.recover_environment().observation_space == stored.observation_space
    assert digest(stored) == digest(record_dataset("blackjack/again-v0")) == RECORD["dataset"]


def test_replies_to_a_stored_prompts_file_grade():
    rows = map(json.loads, (STORED / "prompts.jsonl").read_text("utf-8").splitlines())
    best = {row["prompt"].rpartition("\n")[0]: row["best"] for row in rows}  # CHANGELOG.md's step
    player = bj_gym.per_prompt(lambda prompts: [best[x.rpartition("\n")[0]] for x in prompts])
    assert bj_gym.grade(player, "sutton-barto").regret == pytest.approx(0, abs=1e-12)


def test_a_stored_task_spec_makes_its_env():
    assert gym.make(EnvSpec.from_json(RECORD["env_spec"])).unwrapped.rules.decks == 1
