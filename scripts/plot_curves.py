"""Draws docs/curves.png from the scores that scripts/entries.py has kept."""

import json
from pathlib import Path

from bj_gym.report.plots import Picture

PANELS = {
    "play": "regret, % of a bet",
    "memory": "share of the ceiling, %",
    "goal": "chance given up, %",
}

figure = Picture((11, 3.4))
for axes, (task, measure) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
    for folder in sorted(Path("runs/entries").glob(f"{task}*/*")):
        rows = [json.loads(path.read_text()) for path in folder.glob("*.json")]
        curve = sorted((row["steps"], 100 * row["score"]) for row in rows)
        if len(curve) > 1:
            name, _, seed = folder.name.rpartition("-")
            label = f"{folder.parent.name}: {name}, seed {seed}"
            axes.plot(*zip(*curve, strict=True), "o-", label=label)
    axes.set(xlabel="steps", xscale="log", ylabel=measure)
    axes.set_yscale("linear" if task == "memory" else "log")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
figure.savefig("docs/curves.png", dpi=100)
