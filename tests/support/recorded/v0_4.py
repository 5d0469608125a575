"""What version 0.4 stored, and the figures that it gave."""

import json

from places import DATA
from recorded.v0_2 import run_results
from recorded.v0_3 import record_run

STORED = DATA / "v0_4"
SETTINGS = {"steps": 20_000, "net_arch": [8], "grades": 1, "composition": True}
RUNS = {  # The folders of an unfinished sweep, with the steps after which each run was stopped.
    "stardust-ppo-0": ("ppo", SETTINGS, None),
    "stardust-dqn-0": ("dqn", SETTINGS, 10_000),
}


def record():
    STORED.mkdir()
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in SETTINGS.items())
    (STORED / "sweep.toml").write_text(f'algorithms = ["ppo", "dqn"]\n[settings]\n{lines}', "utf-8")
    for name, run in RUNS.items():
        record_run(STORED / name, *run)
    figures = {name: run_results(STORED / name) for name in RUNS}
    (STORED / "results.json").write_text(json.dumps(figures, indent=1) + "\n", "utf-8")
