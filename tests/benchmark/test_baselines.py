"""The published baselines, the script that makes them, and the score of several seeds."""

import json
import statistics
import subprocess
import sys
from collections import defaultdict

import pytest

import bj_agents
from bj_agents.runs.algorithms import algorithms_for
from bj_agents.runs.tuning import TUNED
from bj_gym import baselines, score
from bj_gym._inputs.errors import InputError
from bj_gym.benchmark.baselines import DATA, read_rows
from bj_gym.benchmark.seeds import mean_of_seeds
from bj_gym.game.tasks import TASKS
from places import DATA as DATA_FILES
from places import ROOT


def test_every_learner_has_three_seeds_at_each_budget_and_keeps_to_it():
    seeds = defaultdict(list)
    for row in baselines():
        assert 0.99 * row.budget <= row.steps <= row.budget <= TASKS[row.task].steps
        assert (row.kind == "entry") == (row.budget > 0 and row.learner != "recurrent-sum")
        seeds[row.task, row.learner, row.budget].append(row.seed)
    assert all(found == ([0, 1, 2] if key[2] else [None]) for key, found in seeds.items())
    for task in TASKS:
        learners = algorithms_for(task)
        assert {(task, name, steps) for name in learners for steps in (1e6, 1e7)} <= seeds.keys()
        assert any((row_task, steps) == (task, 1e8) for row_task, _, steps in seeds)
        if TASKS[task].env_kwargs.get("show_cards"):
            assert {(task, "hi-opt-2-aces", 0), (task, "omega-2-aces", 0)} <= seeds.keys()
    for task in ("memory", "memory-payout"):
        assert (task, "recurrent", TUNED["recurrent"]["steps"]) in seeds


def test_the_rows_are_versioned_and_make_a_frame():
    assert json.loads(DATA.read_text("utf-8"))["format"] == 1
    columns = "task learner kind budget seed steps score stderr seconds version"
    assert " ".join(baselines().to_frame().columns) == columns


@pytest.mark.slow
def test_the_script_makes_one_row_again_and_keeps_it(tmp_path):
    command = [sys.executable, ROOT / "scripts" / "figures" / "baselines.py", "--out", "rows.json"]
    for _ in range(2):
        subprocess.run([*command, "goal", "basic-best-bets"], cwd=tmp_path, check=True)
    (row,) = read_rows(tmp_path / "rows.json")
    (published,) = (each for each in baselines() if each.learner == row.learner)
    assert row.score == pytest.approx(published.score, abs=1e-7)
    wrong = subprocess.run([*command, "goal", "dqn"], cwd=tmp_path, capture_output=True, text=True)
    assert "no such row" in wrong.stderr


def test_several_policies_have_their_mean_and_students_interval(cli, tables):
    names = tables
    found, alone = score("play", names), [score("play", name).score for name in names]
    assert [each.score for each in found.each] == alone
    assert found.score == pytest.approx(statistics.fmean(alone))
    assert found.stderr == pytest.approx(statistics.stdev(alone) / 3**0.5)
    assert found.interval[1] - found.score == pytest.approx(4.3027 * found.stderr, rel=1e-4)
    assert json.loads(cli("score", "play", *names, "--json"))["score"] == found.score
    assert "below-17: " in cli("score", "play", *names)


def test_the_mean_of_small_regrets_is_not_printed_as_zero(cli, tmp_path):
    names = [tmp_path / "own.csv", DATA_FILES / "charts" / "letters.csv"]
    cli("chart", "--out", names[0])
    found = score("play", names)
    assert 0 < found.score < 0.0005
    half = found.interval[1] - found.score
    assert f"regret {found.score:.4%} +/- {100 * half:.4f}" in cli("score", "play", *names)


def test_sampling_errors_do_not_average_out_over_seeds():
    assert mean_of_seeds([(0.5, 0.02)] * 3).stderr == pytest.approx(0.02)


@pytest.mark.slow
def test_fewer_shoes_give_a_rougher_score_of_the_same_figure():
    (published,) = (r for r in baselines() if (r.task, r.learner) == ("memory-short", "hi-lo"))
    rough = score("memory-short", "hi-lo", shoes=1024)
    assert rough.stderr > 2 * published.stderr
    assert rough.score == pytest.approx(published.score, abs=3.5 * rough.stderr)


def test_what_would_mislead_is_refused(tabular_run):
    for arguments, options, cause in [
        (("play", []), {}, "empty"),
        (("play", [tabular_run, bj_agents.load(tabular_run)]), {}, "each seed once"),
        (("play", "basic"), {"shoes": 4096}, "leave shoes out"),
        (("memory", "basic"), {"shoes": 3}, "shoes"),
    ]:
        with pytest.raises(InputError, match=cause):
            score(*arguments, **options)
