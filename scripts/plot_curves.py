"""Draws docs/curves.png from the scores that scripts/entries.py has kept."""

import json
from pathlib import Path

from matplotlib.ticker import LogLocator, NullFormatter

from bj_gym.report.plots.canvas import Picture

PANELS = {
    "play": "regret, % of a bet",
    "count": "share of the ceiling, %",
    "memory": "share of the ceiling, %",
    "goal": "chance given up, %",
}

figure = Picture((10, 7))
for axes, (task, measure) in zip(figure.subplots(2, 2).flat, PANELS.items(), strict=True):
    for folder in sorted(Path("runs/entries").glob(f"{task}*/*")):
        rows = [json.loads(path.read_text()) for path in folder.glob("*.json")]
        curve = sorted((row["steps"], 100 * row["score"]) for row in rows)
        if len(curve) > 1:
            name, _, seed = folder.name.rpartition("-")
            label = (
                f"{folder.parent.name}, seed {seed}" if task == "memory" else f"{name}, seed {seed}"
            )
            axes.plot(*zip(*curve, strict=True), "o-", label=label)
    axes.set(title=task, xlabel="steps", xscale="log", ylabel=measure)
    if task in ("play", "goal"):
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small")
figure.savefig("docs/curves.png", dpi=100)
