"""`memory=`: the built-in recurrent cells, and custom ones."""

import json

import pytest
import torch
from torch import nn

import bj_agents
from bj_agents.recurrence.cells import CELLS
from bj_agents.recurrence.checks import StateLayout
from bj_gym import score
from bj_gym._inputs.errors import InputError

SMALL = {"steps": 4000, "n_envs": 16, "grades": 1, "rules": {"decks": 4, "max_hands": 1}}
CUSTOM_CELL = """
from pathlib import Path

import torch

Path("was-run").touch()


class Window(torch.nn.Module):
    def __init__(self, inputs, units):
        super().__init__()
        self.read = torch.nn.Linear(3 * inputs, units)

    def forward(self, shown, state):
        held, outputs = state[0] if state else torch.zeros(3, 10, shown.shape[1]), []
        for step in shown:
            held = torch.cat([held[1:], step.T[None]])
            outputs.append(self.read(held.flatten(0, 1).T))
        return torch.stack(outputs), (held,)
"""


@pytest.mark.parametrize("name", CELLS)
def test_a_built_in_cell_passes_the_checks_and_all_but_none_remember(name):
    StateLayout(CELLS[name], 8)
    torch.manual_seed(0)
    cell, shown = CELLS[name](10, 8), torch.zeros(50, 2, 10)
    shown[0, 1, 4] = 3
    last = cell(shown, None)[0][-1]
    assert (last[0] - last[1]).abs().max() > 1e-3 or name == "none"
    assert name != "none" or torch.equal(last[0], last[1])


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["recurrent", "counter"])
def test_a_cell_in_a_file_is_trained_and_loaded_only_when_it_is_named(learner, tmp_path, cli):
    (file := tmp_path / "cell.py").write_text(CUSTOM_CELL, "utf-8")
    run, cell_path, marker = tmp_path / "run", f"{file}:Window", tmp_path / "was-run"
    trained = bj_agents.train(learner, run, memory=cell_path, **SMALL)
    marker.unlink()
    record = json.loads((run / "run.json").read_text("utf-8"))
    assert "cell.py" not in json.dumps(record)
    record["settings"]["memory"] = cell_path  # Not even a record that names the file has it run.
    (run / "run.json").write_text(json.dumps(record), "utf-8")
    assert "never imports code" in cli("grade", run, "--whole-shoe", status=2)
    assert "never imports code" in cli("train", "--resume", "--out", run, status=2)
    assert not marker.exists()
    with pytest.raises(InputError, match="is own Window, not gru"):
        bj_agents.load(run, memory="gru")
    obs = torch.randint(2, (5, trained._encoding.size)).float().numpy()
    first, state = trained.worth(obs)
    loaded = bj_agents.load(run, memory=cell_path)
    assert (loaded.worth(obs)[0] == first).all()
    assert (loaded.worth(obs, state)[0] != first).all()


@pytest.mark.slow
def test_at_the_command_line_and_a_sum_is_no_entry(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cell.py").write_text(CUSTOM_CELL, "utf-8")
    small = ["--task", "memory-short", "--steps", "4000", "--set", "grades=1"]
    output = cli("train", "recurrent", *small, "--memory", "cell.py:Window")
    next_step = output.split("Next: bj-gym ")[1].split()
    assert json.loads(cli(*next_step, "--shoes", 512, "--json"))["notes"] == []
    cli("train", "recurrent", *small, "--memory", "sum")
    (note,) = score("memory-short", "runs/memory-short-recurrent-sum-0", shoes=512).notes
    assert "sum of the cards" in note


def cell_of(forward):
    def make(self, inputs, units):
        nn.Module.__init__(self)

    return type("Mine", (nn.Module,), {"__init__": make, "forward": lambda _, x, s: forward(x, s)})


def wide(shown):
    return shown[..., :1].repeat(1, 1, 32)


@pytest.mark.parametrize(
    ("forward", "cause"),
    [
        (lambda x, s: (x, ()), r"shape \[7, 5, 10\].*\[7, 5, 32\]"),
        (lambda x, s: (wide(x).transpose(0, 1), ()), r"shape \[5, 7, 32\]"),
        (lambda x, s: wide(x), "two things"),
        (lambda x, s: (wide(x), x[-1]), "tuple of tensors"),
        (lambda x, s: (wide(x), (x,)), "grows with the steps"),
        (lambda x, s: (wide(x), (x[-1].sum(0),)), "one axis for the tables"),
        (lambda x, s: (wide(x.cumsum(0)), (x[-1],)), "continue from its state"),
        (lambda x, s: (wide(x - x.mean(0)), ()), "look ahead"),
        (lambda x, s: (wide(t := x.cumsum(0) + (s[0] if s else 1)), (t[-1],)), "zeros"),
        (lambda x, s: (x @ torch.ones(3, 32), ()), "fails as Mine"),
    ],
)
def test_a_wrong_cell_is_refused_before_training(forward, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        bj_agents.train("recurrent", tmp_path / "run", memory=cell_of(forward))
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_memory_is_refused_where_it_would_be_dropped(tabular_run, tmp_path, cli):
    with pytest.raises(InputError, match="takes no memory"):
        bj_agents.load(tabular_run, memory="gru")
    (config := tmp_path / "sweep.toml").write_text(
        "algorithms = ['counter']\n[settings]\nmemory = 'cell.py:Cell'", "utf-8"
    )
    assert "built-in memories" in cli("sweep", config, "--out", tmp_path / "runs", status=2)
