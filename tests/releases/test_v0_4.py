"""What version 0.4 stored still opens, and gives the same figures."""

import json
import shutil

import pytest

import bj_agents
from recorded.v0_2 import run_results
from recorded.v0_4 import RUNS, STORED

RECORD = json.loads((STORED / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_plays_as_it_did(name):
    assert run_results(STORED / name) == pytest.approx(RECORD[name], abs=1e-9)


@pytest.mark.slow
def test_a_stored_sweep_resumes_with_the_tuned_values_that_it_began_with(cli, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "sweep")
    before = json.loads((folder / "stardust-dqn-0" / "run.json").read_text("utf-8"))["settings"]
    cli("sweep", folder / "sweep.toml", "--out", folder)
    training = bj_agents.load(folder / "stardust-dqn-0").training
    assert training["finished"] and not training["settings"]["linear_in_shoe"]
    assert training["settings"]["average_fraction"] == before["average_fraction"] == 0.3
