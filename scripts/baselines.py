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
    elif "bets" in arguments and task != "goal":
        players["Hi-Lo"] = "hi-lo"
    for name, player in players.items():
        scored = bj_gym.score(task, player)
        print(f"{task}, {name}: {scored.score:.4%} ±{1.96 * scored.stderr:.2%}", flush=True)
    if task == "goal":
        bold: dict[str, Any] = arguments | {"bets": (8,)}
        chance = bj_gym.grade_session("basic", **bold).value
        print(f"goal, basic strategy at a bet of 8: reaches it in {chance:.2%}", flush=True)
