"""Seeds, figures, a class's marks and datasets."""

import csv
import json
import re
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import minari
import numpy as np
import pytest

import bj_gym
from bj_gym import compare, grade, plot_chart, plot_regret
from bj_gym.evaluation.seeds import over_seeds
from bj_gym.observation.encoding import row_of_batch
from playing import PLAY

HITS_BELOW = (
    "import bj_gym\npolicy = bj_gym.per_hand(lambda hand: int(hand.total < {} and 'hit' in "
    "hand.legal))\n"
)
ACCIDENTS = {
    "raises.py": ("def policy(seen): return {}['hit']", "error", "raises.py, line 1: KeyError"),
    "forever.py": ("while True: print('thinking')", "timeout", "more than"),
    "exits.py": ("import sys; sys.exit(0)", "error", "SystemExit"),
    "vanishes.py": ("import os; os._exit(0)", "error", "ended with the code 0"),
    "prints.py": (HITS_BELOW.format(17) + "print('{1}')", "graded", "should"),
    "=cmd.py": (HITS_BELOW.format(12), "graded", "should"),
}


def test_the_interval_over_seeds_is_students():
    for count, t in ((2, 12.706), (3, 4.303), (10, 2.262)):
        found = over_seeds(range(count))
        assert found.interval[1] - found.mean == pytest.approx(
            t * np.std(range(count), ddof=1) / count**0.5, rel=1e-3
        )


def test_a_list_is_one_algorithms_seeds(cli):
    result = compare({"basic": "basic", "naive": ["mimic", "never-bust"]}, rounds=2000)
    (seeds,) = result.seeds
    assert seeds.entries == ("naive 0", "naive 1")
    assert seeds.regret.each == (grade("mimic").regret, grade("never-bust").regret)
    assert seeds.regret.interval[0] < min(seeds.regret.each)
    assert "naive, 2 seeds" in cli("compare", "basic", "naive=mimic,never-bust", "--rounds", 2000)


def test_curves_of_callbacks_and_histories_plot_alike():
    histories = [[(1000, 0.1 * k), (2000, 0.01 * k)] for k in (1, 4)]
    figure = plot_regret(
        {"mine": [SimpleNamespace(history=each) for each in histories], "one": histories[0]}
    )
    lines = {line.get_label(): line.get_ydata() for line in figure.axes[0].lines}
    assert (list(lines[" mine, 2 seeds"]), list(lines[" one"])) == (pytest.approx([20, 2]), [10, 1])


def test_every_picture_comes_as_svg_and_pdf(cli, tmp_path):
    for command, written in (
        (["chart"], "a"),
        (["grade", "mimic"], "a"),
        (["compare", "basic", "mimic", "--rounds", 99], "a-leads"),
    ):
        cli(*command, "--out", tmp_path / "a.svg", "--out", tmp_path / "a.pdf")
        assert (tmp_path / f"{written}.pdf").read_bytes().startswith(b"%PDF")
    assert ">H*<" in (tmp_path / "a.svg").read_text()
    colours = [
        {patch.get_facecolor() for patch in plot_chart(name).axes[0].patches}
        for name in ("composition", "mimic")
    ]
    assert len(colours[0]) == 1 < len(colours[1])


@pytest.mark.parametrize("good", [0, pytest.param(24, marks=pytest.mark.full)])
def test_every_submission_gets_its_row(cli, tmp_path, monkeypatch, good):
    monkeypatch.chdir(tmp_path)
    files = ACCIDENTS | {
        f"s{n}.py": (HITS_BELOW.format(17), "graded", "should") for n in range(good)
    }
    for name, (code, _, _) in files.items():
        Path(name).write_text(code)
    cli(
        "grade",
        *files,
        "--set",
        "max_hands=1",
        "--time-limit",
        25,
        "--pass-mark",
        "6%",
        "--out",
        "marks.csv",
    )
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    assert [row["file"] for row in rows] == [name.replace("=", "'=") for name in files]
    exact = grade("mimic", bj_gym.load_rules(max_hands=1)).regret
    for row, (code, status, remark) in zip(rows, files.values(), strict=True):
        assert (row["status"], remark in row["remark"], row["passed"]) == (
            status,
            True,
            str("< 17" in code),
        )
        assert "< 17" not in code or float(row["regret"]) == exact


@pytest.mark.parametrize(
    "flags", [["basic", "--values"], ["hi-lo", "--bets", "1,8", "--env", "observation=dict"]]
)
def test_minari_loads_a_recorded_dataset(cli, tmp_path, monkeypatch, flags):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    cli("record", *flags, "--shoes", 3)
    dataset = minari.load_dataset(f"blackjack/{flags[0]}-v0")
    episode, env = dataset[2], dataset.recover_environment()
    assert row_of_batch(episode.observations, 0) in env.observation_space
    assert (len(episode) > 40, episode.terminations.tolist().index(True)) == (
        True,
        len(episode) - 1,
    )
    assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
    if "--values" in flags:
        best = np.nanargmax(episode.infos["action_values"][:-1], axis=1)
        assert (best == episode.actions).mean() > 0.85
    assert "exists" in cli("record", *flags, status=2)


def test_saved_results_name_the_version_and_the_env(cli):
    for command in (["grade", "mimic"], ["simulate", "--rounds", 99]):
        found = json.loads(cli(*command, "--env", "count=zen", "--json"))
        assert (found["version"], found["env_id"]) == (bj_gym.__version__, PLAY)
        assert (
            gym.make(found["env_id"], **found["env_kwargs"]).unwrapped.env_kwargs["count"] == "zen"
        )
    for name in ("CITATION.cff", "pyproject.toml"):
        assert re.search(
            f"version\\W+{bj_gym.__version__}", (Path(__file__).parent.parent / name).read_text()
        )
