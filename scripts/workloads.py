"""The work that scripts/benchmark times. As a script, it times whatever work it is sent."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

import bj_gym
from bj_gym.cards import full_shoe

ID = "CasinoBlackjack-v0"
FIRST_STEP = f"import gymnasium as g; e = g.make('bj_gym:{ID}'); e.reset(); e.step(0)"
FIRST_USES = {
    "step": ("-c", FIRST_STEP),
    "`make_vec`": (
        "-c",
        f"import gymnasium as g; e = g.make_vec('bj_gym:{ID}', 2); e.reset(); e.step([0, 0])",
    ),
    "`grade`": ("-c", "import bj_gym; bj_gym.grade(lambda obs: obs[:, 31])"),
    "counting `simulate`": (
        "-c",
        "import bj_gym; bj_gym.simulate('hi-lo', rounds=1e5, bets=(1, 8))",
    ),
    "`play --coach`": ("-m", "bj_gym", "play", "--coach", "--cards", "T T 6 9", "--rounds", "1"),
}
STEP_AND_GRADE = "-c", f"{FIRST_STEP}; import bj_gym; bj_gym.grade('mimic', 'stardust')"
PLAN = "-m", "bj_gym", "plan", "--count", "hi-lo"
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


def envpool(tables: int, threads: int) -> Work:
    import envpool

    env = envpool.make("Blackjack-v1", env_type="gymnasium", num_envs=tables, num_threads=threads)
    return vector(env, tables, 200_000)


def open_spiel(rounds: int) -> Work:
    import pyspiel

    game, prob = pyspiel.load_game("blackjack"), random.Random(0)

    def work() -> int:
        steps = 0
        for _ in range(rounds):
            state = game.new_initial_state()
            while not state.is_terminal():
                if not state.is_chance_node():
                    state.observation_tensor(0)
                    steps += 1
                state.apply_action(prob.choice(state.legal_actions()))
        return steps

    return work


def simulation(threads: int, policy: Any = "basic") -> Work:
    return lambda: bj_gym.simulate(policy, rounds=10**7, threads=threads).rounds


def solve_new_shoe() -> int:
    """Each shoe is another, so that nothing is cached."""
    return int(
        abs(bj_gym.solve("stardust", (full_shoe(6) - RNG.integers(3, size=10)).tolist()).ev) < 1
    )


def ours(tables: int, **arguments: Any) -> Work:
    return vector(gym.make_vec(ID, tables, **arguments), tables, 2**21)


IN_EVERY_RELEASE: dict[str, Callable[[], Work]] = {
    "one env": lambda: single(ID, 50_000),
    "vector env of 16": lambda: ours(16),
    "vector env of 1,024": lambda: ours(1024),
    "vector env of 16,384": lambda: ours(16_384),
    "`simulate`, one thread": lambda: simulation(1),
    "`simulate`, two threads": lambda: simulation(2),
    "`solve`": lambda: solve_new_shoe,
}


def rate_of(work: Work) -> float:
    start = time.perf_counter()
    return work() / (time.perf_counter() - start)


def seconds(*arguments: str, environment: Mapping[str, str] = os.environ) -> float:
    """Of a new Python process."""
    start, command = time.perf_counter(), [sys.executable, "-P", *arguments]
    subprocess.run(command, check=True, input=b"1\ns\n", capture_output=True, env=environment)
    return time.perf_counter() - start


def first_times(environment: Mapping[str, str] = os.environ) -> dict[str, float]:
    """The seconds of a newcomer's jobs, from an empty cache."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        alone, shared = ({**environment, "NUMBA_CACHE_DIR": empty} for empty in (one, other))
        jobs = {
            f"first {name}, compiling": seconds(*use, environment=shared)
            for name, use in FIRST_USES.items()
        }
        return jobs | {
            "those five together": sum(jobs.values()),
            "a step and a `grade`, compiling": seconds(*STEP_AND_GRADE, environment=alone),
            "first `plan`": seconds(*PLAN, "10000", environment=shared),
            "second `plan`, for another bankroll": seconds(*PLAN, "20000", environment=shared),
        }


def peak_megabytes(code: str, environment: Mapping[str, str] = os.environ) -> float:
    """From Linux's own count, since `ru_maxrss` starts at the parent's size."""
    report = "print(next(x for x in open('/proc/self/status') if 'VmHWM' in x).split()[1])"
    command = [sys.executable, "-P", "-c", f"import bj_gym, gymnasium as gym; {code}; {report}"]
    return int(subprocess.check_output(command, env=environment)) / 1024


def memory_jobs(most_rounds: str) -> dict[str, str]:
    jobs = {
        f"`simulate`, {rounds} rounds": f"bj_gym.simulate('basic', rounds={rounds})"
        for rounds in ("1e7", most_rounds)
    }
    for tables in (1, 16_384, 65_536):
        code = f"e = gym.make_vec('{ID}', {tables}); e.reset(); e.step([0] * {tables})"
        jobs[f"vector env of {tables:,}"] = code
    return jobs


if __name__ == "__main__":
    works = {name: make() for name, make in IN_EVERY_RELEASE.items()}
    for line in sys.stdin:
        print(rate_of(works[line.strip()]), flush=True)
