"""Draws the README's picture, from the folder that `bj-gym demo --out FOLDER` wrote."""

import argparse
import io
from pathlib import Path

from PIL import Image

import bj_agents
import bj_gym

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "demo.png"
HEIGHT = 520


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    runs = {name: bj_agents.load(folder / name) for name in ("ppo", "dqn")}
    panels = []
    for figure in (bj_gym.plot_regret(runs), bj_gym.plot_chart(runs["ppo"])):
        figure.savefig(file := io.BytesIO(), dpi=HEIGHT / figure.get_figheight())
        panels.append(Image.open(file))
    curves, chart = panels
    picture = Image.new("RGB", (curves.width + chart.width, HEIGHT), "white")
    picture.paste(curves)
    picture.paste(chart, (curves.width, 0))
    picture.save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
