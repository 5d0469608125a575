"""Figures for papers and for players."""

from types import SimpleNamespace

import pytest

from bj_gym import plot_chart, plot_regret


def test_curves_of_callbacks_and_histories_plot_alike():
    histories = [[(1000, 0.1 * k), (2000, 0.01 * k)] for k in (1, 4)]
    figure = plot_regret(
        {"mine": [SimpleNamespace(history=history) for history in histories], "one": histories[0]}
    )
    lines = {line.get_label(): line.get_ydata() for line in figure.axes[0].lines}
    assert (list(lines[" mine, 2 seeds"]), list(lines[" one"])) == (pytest.approx([20, 2]), [10, 1])


@pytest.mark.slow
def test_every_picture_comes_as_svg_and_pdf(cli, tmp_path):
    for command, written in (
        (["chart"], "a"),
        (["grade", "mimic"], "a"),
        (["compare", "basic", "mimic", "--rounds", 99], "a-leads"),
    ):
        cli(*command, "--out", tmp_path / "a.svg", "--out", tmp_path / "a.pdf")
        assert (tmp_path / f"{written}.pdf").read_bytes().startswith(b"%PDF")
    assert ">H*<" in (tmp_path / "a.svg").read_text("utf-8")
    colours = [
        {patch.get_facecolor() for patch in plot_chart(name).axes[0].patches}
        for name in ("composition", "mimic")
    ]
    assert len(colours[0]) == 1 < len(colours[1])


@pytest.mark.slow
def test_a_picture_of_a_counters_chart_has_its_indices_and_ramp(cli, tmp_path):
    flags = (
        "--set",
        "decks=2",
        "--set",
        "max_hands=1",
        "--set",
        "min_bet=10",
        "--set",
        "max_bet=500",
    )
    for name, ramp in (("a", "2:3"), ("b", "2:5")):
        outs = [f"--out={tmp_path / name}.{suffix}" for suffix in ("png", "svg")]
        cli("chart", *flags, "--count", "hi-lo", "--ramp", ramp, *outs)
    assert (tmp_path / "a.png").read_bytes() != (tmp_path / "b.png").read_bytes()
    assert "hard 16 stand, unless you surrender" in (tmp_path / "a.svg").read_text("utf-8")
