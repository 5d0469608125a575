"""Prints the scores of the benchmark's baselines that are not learned, for the tasks named."""

import sys
from typing import Any

import bj_gym
from bj_gym.benchmark.tasks import TASKS

for task in sys.argv[1:]:
    arguments = TASKS[task].env_kwargs
    players: dict[str, Any] = {"basic strategy": "basic"}
    if task == "casinos":
        players["stardust's chart"] = bj_gym.basic_strategy("stardust")
    elif task == "goal":
        players["basic strategy, betting 8"] = None
    elif "bets" in arguments:
        players["Hi-Lo"] = "hi-lo"
    for name, player in players.items():
        if player is None:
            found = bj_gym.grade_session("basic", **arguments | {"bets": (8,)})
            print(f"{task}, {name}: reaches the goal in {found.value:.2%}", flush=True)
        else:
            scored = bj_gym.score(task, player)
            print(f"{task}, {name}: {scored.score:.4%} ±{1.96 * scored.stderr:.2%}", flush=True)
