"""Draws the README's picture, of the same two agents that `bj-gym demo` trains."""

import io
from pathlib import Path

from PIL import Image

import bj_agents
import bj_gym

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "demo.png"
HEIGHT = 520


def main() -> None:
    runs = {  # The number of points on the curve does not change the training.
        name: bj_agents.train(name, f"runs/picture/{name}", resume=True, steps=3e6, grades=12)
        for name in ("ppo", "dqn")
    }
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
