"""The kinds of work that are timed, and the clocks that time them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

import bj_gym

T = TypeVar("T")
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
_SIX_DECKS = np.array([24] * 9 + [96])
RNG = np.random.default_rng(0)

Work = Callable[[], int]
"""Does something, and returns how many steps, rounds or solves that was."""


def single(env_id: str, steps: int, **arguments: Any) -> Work:
    return stepping(gym.make(env_id, **arguments), steps)


def stepping(env: gym.Env[Any, Any], steps: int, plays: tuple[Any, Any] = (0, 1)) -> Work:
    actions = [plays[place] for place in RNG.integers(2, size=steps)]
    env.reset(seed=0)

    def work() -> int:
        for action in actions:
            if env.step(action)[2]:
                env.reset()
        return steps

    return work


def vector(env: Any, tables: int, slots: int) -> Work:
    """With next-step autoreset, the slot after an episode's end is a reset, which is no step."""
    actions = RNG.integers(2, size=(min(max(slots // tables, 8), 5000), tables), dtype=np.int32)
    env.reset()

    def work() -> int:
        return actions.size - sum(int(np.count_nonzero(env.step(row)[2])) for row in actions)

    return work


def repeated(call: Callable[[], object], times: int = 1, each: int = 1) -> Work:
    """Make a call several times. Each call does `each` units of work."""

    def work() -> int:
        for _ in range(times):
            call()
        return times * each

    return work


def simulation(threads: int, policy: Any = "basic") -> Work:
    return lambda: bj_gym.simulate(policy, rounds=10**7, threads=threads).rounds


def solve_new_shoe() -> int:
    """Each shoe is another, so that nothing is cached."""
    return int(
        abs(bj_gym.solve("stardust", (_SIX_DECKS - RNG.integers(3, size=10)).tolist()).ev) < 1
    )


def ours(tables: int, env_id: str = ID, **arguments: Any) -> Work:
    env = gym.make_vec(env_id, tables, **arguments)
    return vector(env, tables, 2**15 if isinstance(env, gym.vector.SyncVectorEnv) else 2**20)


def rate_of(work: Work) -> float:
    start = time.perf_counter()
    return work() / (time.perf_counter() - start)


def turns_for(turn: Callable[[], T], seconds: float, least: int = 1) -> list[T]:
    """Take one turn to warm up, and then up to 15 more for about this many seconds."""
    turn()
    turns: list[T] = []
    end = time.perf_counter() + seconds
    while len(turns) < least or (len(turns) < 15 and time.perf_counter() < end):
        turns.append(turn())
    return turns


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
