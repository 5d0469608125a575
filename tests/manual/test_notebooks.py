"""The notebooks run, and results show in them as tables and pictures."""

import io

import gymnasium as gym
import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from nbclient import NotebookClient
from PIL import Image

import bj_gym
from places import ROOT

NOTEBOOKS = sorted((ROOT / "docs" / "notebooks").glob("*.ipynb"))


def kinds_of_output(notebook):
    return [
        sorted(kind for output in cell.get("outputs", ()) for kind in output.get("data", ()))
        for cell in notebook.cells
    ]


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_stored_with_its_tables_and_pictures(path, tmp_path, request):
    notebook, resources = nbformat.read(path, 4), {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, resources=resources, record_timing=False).execute()
    if request.config.getoption("--rewrite"):
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.outputs = [each for each in cell.outputs if each.get("name") != "stderr"]
        nbformat.write(notebook, path)
    assert kinds_of_output(nbformat.read(path, 4)) == kinds_of_output(notebook)
    assert {"text/html", "image/png"} <= {k for kinds in kinds_of_output(notebook) for k in kinds}


def shown(thing):
    return DisplayFormatter().format(thing)[0]


@pytest.mark.slow
def test_results_are_tables_of_their_figures_and_names_stay_text():
    def stands(hand):
        return "stand"

    stands.__name__ = "<script>"
    policy, rules = bj_gym.per_hand(stands), {"decks": "inf", "max_hands": 1}
    graded, played = bj_gym.grade(policy, rules), bj_gym.simulate(policy, rules, 100)
    compared = bj_gym.compare([policy], rules, 100)
    spread = bj_gym.return_distribution(policy, rules)
    for result, figure in [
        (graded, graded.regret),
        (played, played.stderr),
        (compared, graded.regret),
        (spread, spread.probs[0]),
    ]:
        html = shown(result)["text/html"]
        assert f"<td>{figure:.6g}</td>" in html
        assert "&lt;script&gt;" in html
    assert "<td>double</td>" in shown(graded.mistakes)["text/html"]
    assert "regret" in shown(bj_gym.score("play", "basic"))["text/html"]
    assert "win_per_hour" in shown(bj_gym.plan(100, rules))["text/html"]


@pytest.mark.parametrize("env_id", ["CasinoBlackjack-v0", "TextbookBlackjack-v0"])
def test_the_table_is_a_picture_once_it_is_dealt(env_id):
    env = gym.make(env_id).unwrapped
    assert "image/png" not in shown(env)
    env.reset(seed=0)
    assert Image.open(io.BytesIO(env._repr_png_())).size == (800, 480)


@pytest.mark.slow
def test_a_figure_shows_without_pyplot():
    assert "image/png" in shown(bj_gym.plot_chart("basic"))
