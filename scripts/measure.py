"""The benchmark behind scripts/benchmark. docs/performance.md gives the method."""

import argparse
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
import numpy as np

import bj_gym
from bj_gym.cards import full_shoe

ID = "CasinoBlackjack-v0"
REPEATS = 7
FIRST_STEP = f"import gymnasium as g; e = g.make('bj_gym:{ID}'); e.reset(); e.step(0)"
FIRST_USES = {
    "step": ("-c", FIRST_STEP),
    "`make_vec`": (
        "-c",
        f"import gymnasium as g; e = g.make_vec('bj_gym:{ID}', 2); e.reset(); e.step([0, 0])",
    ),
    "`grade`": ("-c", "import bj_gym; bj_gym.grade(lambda seen: seen[:, 31])"),
    "counting `simulate`": (
        "-c",
        "import bj_gym; bj_gym.simulate('hi-lo', rounds=1e5, bets=(1, 8))",
    ),
    "`play --coach`": ("-m", "bj_gym", "play", "--coach", "--cards", "T T 6 9", "--rounds", "1"),
}
GRADE_SHOE = (
    "import bj_gym; bj_gym.grade_shoe('hi-lo', bets=(1, 2, 4, 8), precision=2e-4, threads=1)"
)
RNG = np.random.default_rng(0)

Work = Callable[[], int]
"""Does something, and returns how many steps, rounds or solves that was."""


def single(env_id: str, steps: int) -> Work:
    env, actions = gym.make(env_id), RNG.integers(2, size=steps).tolist()
    env.reset(seed=0)

    def work() -> int:
        for action in actions:
            if env.step(action)[2]:
                env.reset()
        return steps

    return work


def vector(env: Any, tables: int, slots: int) -> Work:
    """Both vector envs spend the slot after an episode's end on the reset, which is no step."""
    actions = RNG.integers(2, size=(min(max(slots // tables, 8), 5000), tables), dtype=np.int32)
    env.reset()

    def work() -> int:
        return actions.size - sum(int(np.count_nonzero(env.step(row)[2])) for row in actions)

    return work


def envpool(tables: int) -> Work:
    import envpool

    env = envpool.make("Blackjack-v1", env_type="gymnasium", num_envs=tables, num_threads=1)
    return vector(env, tables, 200_000)


def open_spiel(rounds: int) -> Work:
    import pyspiel

    game, chance = pyspiel.load_game("blackjack"), random.Random(0)

    def work() -> int:
        steps = 0
        for _ in range(rounds):
            state = game.new_initial_state()
            while not state.is_terminal():
                if not state.is_chance_node():
                    state.observation_tensor(0)
                    steps += 1
                state.apply_action(
                    chance.choice(state.legal_actions())
                )  # Cards are equally likely.
        return steps

    return work


def simulation(threads: int, policy: Any = "basic") -> Work:
    return lambda: bj_gym.simulate(policy, rounds=10**7, threads=threads).rounds


def solve_new_shoe() -> int:
    """Each shoe is another, so that nothing is cached."""
    return int(
        abs(bj_gym.solve("stardust", (full_shoe(6) - RNG.integers(3, size=10)).tolist()).ev) < 1
    )


def rates(works: dict[str, Work]) -> dict[str, float]:
    """The median rate of each. They take turns, so a slow spell of the machine hits all alike."""
    samples: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + REPEATS):
        for name, work in works.items():
            start = time.perf_counter()
            samples[name].append(work() / (time.perf_counter() - start))
    return {name: float(np.median(found[1:])) for name, found in samples.items()}


def seconds(*arguments: str, repeats: int = 5, **environment: str) -> float:
    found = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(
            command, check=True, input=b"1\ns\n", capture_output=True, env=os.environ | environment
        )
        found.append(time.perf_counter() - start)
    return float(np.median(found))


def peak_megabytes(code: str) -> float:
    """From Linux's own count, since `ru_maxrss` starts at the parent's size."""
    report = "print(next(x for x in open('/proc/self/status') if 'VmHWM' in x).split()[1])"
    script = f"import bj_gym, gymnasium as gym; {code}; {report}"
    return int(subprocess.check_output([sys.executable, "-c", script])) / 1024


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def speed() -> float:
    """Returns the rate of Gymnasium's env, which is the unit of the other tables too."""
    works = {"Gymnasium Blackjack-v1": single("Blackjack-v1", 5000)}
    if find_spec("pyspiel"):
        works["OpenSpiel blackjack"] = open_spiel(5000)
    if find_spec("envpool"):
        works["EnvPool Blackjack-v1, 1,024 envs"] = envpool(1024)
    works["bj-gym, `gym.make`"] = single(ID, 50_000)
    for tables in (1, 16, 256, 1024, 4096, 16_384, 65_536):
        works[f"bj-gym, vector env of {tables:,}"] = vector(gym.make_vec(ID, tables), tables, 2**21)
    opted: dict[str, dict[str, Any]] = {
        "`show_cards`": {"show_cards": True, "episode": "shoe"},
        "128 casinos, observed": {"rules": "train-pool", "observe_rules": True},
    }
    for name, arguments in opted.items():
        works[f"bj-gym, 1,024 with {name}"] = vector(
            gym.make_vec(ID, 1024, **arguments), 1024, 2**21
        )
    others = {"one": simulation(1), "two": simulation(2), "solve": solve_new_shoe}
    others["ramp"] = simulation(1, bj_gym.count_strategy(ramp={1: 2, 2: 4, 3: 8}))
    rate = rates(works | others)
    base, pool = rate["Gymnasium Blackjack-v1"], rate.get("EnvPool Blackjack-v1, 1,024 envs")
    header("env", "steps a second", "x Gymnasium", "x EnvPool")
    for name in works:
        against_pool = f"{rate[name] / pool:.2f}" if pool else "-"
        row(name, f"{rate[name]:,.0f}", f"{rate[name] / base:,.1f}", against_pool)
    header("what", "measured", "as a ratio")
    row(
        "`simulate`, one thread",
        f"{rate['one']:,.0f} rounds a second",
        f"{rate['one'] / base:,.0f} x Gymnasium's steps",
    )
    row(
        "`simulate`, two threads",
        f"{rate['two']:,.0f} rounds a second",
        f"{rate['two'] / rate['one']:.2f} x one thread",
    )
    row(
        "`simulate`, Hi-Lo with a ramp",
        f"{rate['ramp']:,.0f} rounds a second",
        f"{rate['ramp'] / rate['one']:.2f} x basic strategy",
    )
    row(
        "`solve`, a new 6-deck shoe",
        f"{1 / rate['solve']:.3f} s",
        f"{base / rate['solve']:,.0f} of Gymnasium's steps",
    )
    return base


def start_up(quick: bool, base: float) -> None:
    def timed(name: str, taken: float) -> float:
        row(name, f"{taken:.2f}", f"{taken * base:,.0f}")
        return taken

    header("a new process", "seconds", "Gymnasium's steps")
    timed("`bj-gym --help`", seconds("-m", "bj_gym", "--help"))
    timed("import to first step, warm", seconds("-c", FIRST_STEP))
    if quick:
        return
    with tempfile.TemporaryDirectory() as empty:
        total = sum(
            timed(f"first {name}, compiling", seconds(*use, repeats=1, NUMBA_CACHE_DIR=empty))
            for name, use in FIRST_USES.items()
        )
    timed("those five together", total)
    seconds(
        "-c",
        "import bj_gym; bj_gym.grade_shoe('hi-lo', {'penetration': 0}, precision=1)",
        repeats=1,
    )
    timed(
        "`grade_shoe`, Hi-Lo at 1 to 8, to 0.02 points, one core",
        seconds("-c", GRADE_SHOE, repeats=1),
    )


def memory(quick: bool) -> None:
    header("peak memory", "MB")
    for rounds in ("1e7", "1e8" if quick else "1e9"):
        code = f"bj_gym.simulate('basic', rounds={rounds})"
        row(f"`simulate`, {rounds} rounds", f"{peak_megabytes(code):.0f}")
    for tables in (1, 16_384, 32_768, 65_536):
        code = f"e = gym.make_vec('{ID}', {tables}); e.reset(); e.step([0] * {tables})"
        row(f"vector env of {tables:,}", f"{peak_megabytes(code):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Times bj-gym beside its peers.")
    parser.add_argument("--quick", action="store_true", help="skip the slow rows")
    is_quick = parser.parse_args().quick
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    start_up(is_quick, speed())
    if sys.platform == "linux":
        memory(is_quick)
