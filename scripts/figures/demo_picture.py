"""Draws the README's picture: the learning curves of the two agents that `bj-gym demo` trains."""

from pathlib import Path

import bj_agents
import bj_gym

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "demo.png"


def main() -> None:
    runs = [
        bj_agents.train(name, f"runs/picture/{name}", resume=True, steps=3e6)
        for name in ("ppo", "dqn")
    ]
    bj_gym.plot_learning_curves(bj_gym.evaluate(runs)).savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
