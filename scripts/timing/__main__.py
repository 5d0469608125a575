"""Times bj-gym beside its peers, and reads the flags of scripts/benchmark."""

import argparse
import os
import platform
import sys
from functools import partial
from importlib.util import find_spec
from statistics import median
from typing import Any

import bj_gym
from bj_gym.game.env_config import FORMS
from bj_gym.game.tasks import TASKS
from markdown_table import header, row
from timing import peers
from timing import workloads as load
from timing.interfaces import TEXTBOOK
from timing.slowest_first import slowest_first
from timing.take_turns import against

REPEATS = 7
GYMNASIUM = "Gymnasium Blackjack-v1"


def rates(works: dict[str, load.Work], repeats: int = REPEATS) -> dict[str, float]:
    """The median rate of each. They take turns, so a slow spell of the machine hits all alike."""
    turns = [list(map(load.rate_of, works.values())) for _ in range(1 + repeats)]
    return dict(zip(works, map(median, zip(*turns[1:], strict=True)), strict=True))


def single_envs() -> None:
    works = {GYMNASIUM: load.single("Blackjack-v1", 5000)}
    if find_spec("pyspiel"):
        works["OpenSpiel blackjack"] = peers.open_spiel(5000)
    for form in FORMS:
        works[f"bj-gym, {form} observations"] = load.single(load.ID, 50_000, observation=form)
    works["bj-gym, the textbook env"] = load.single(TEXTBOOK, 50_000)
    rate = rates(works)
    header("one env", "steps a second", "x Gymnasium")
    for name in works:
        row(name, f"{rate[name]:,.0f}", f"{rate[name] / rate[GYMNASIUM]:.1f}")


def vector_envs(threads: int, sizes: tuple[int, ...]) -> None:
    works = {}
    if find_spec("envpool"):
        for tables in (1024, 16_384):
            works[f"EnvPool Blackjack-v1, {tables:,}"] = peers.envpool(tables, threads)
    if threads == 1 and find_spec("flax") and find_spec("pygame"):
        for tables in (1024, 4096, 16_384):
            works[f"Gymnasium's JAX blackjack, {tables:,}"] = peers.gymnasium_jax(tables)
    peer_names = list(works)
    for tables in sizes:
        works[f"bj-gym, {tables:,}"] = load.ours(tables, threads=threads)
    if threads == 1:
        works["the textbook env, 4,096"] = load.ours(4096, TEXTBOOK)
        for form in FORMS[1:]:
            works[f"4,096 with {form} observations"] = load.ours(4096, observation=form)
        works["1,024 with `show_cards`"] = load.ours(1024, show_cards=True, episode="shoe")
        works["1,024 in 128 casinos"] = load.ours(1024, rules="train-pool", observe_rules=True)
    else:
        works["16,384 on one thread"] = load.ours(16_384)
    rate = rates(works)
    best_peer = max((rate[name] for name in peer_names), default=None)
    header(f"env and tables, threads={threads}", "steps a second", "x the fastest peer")
    for name in works:
        row(name, f"{rate[name]:,.0f}", f"{rate[name] / best_peer:.1f}" if best_peer else "-")


def evaluation(quick: bool) -> None:
    counter, goal = bj_gym.count_strategy(ramp={1: 2, 2: 4, 3: 8}), TASKS["goal"].env_kwargs
    longer: dict[str, Any] = goal | {"rounds": 100}
    works = {
        "`simulate`, 1e7 rounds, one thread": load.repeated(load.simulation(1)),
        "the same, two threads": load.repeated(load.simulation(2)),
        "the same, Hi-Lo with a ramp, one thread": load.repeated(load.simulation(1, counter)),
        "`solve`, a new six-deck shoe": load.solve_new_shoe,
        "`grade_session`, the `goal` task": load.repeated(
            lambda: bj_gym.grade_session("basic", **goal)
        ),
        "the same, ten times the rounds": load.repeated(
            lambda: bj_gym.grade_session("basic", **longer)
        ),
    }
    if not quick:
        works["`grade_shoe`, Hi-Lo at 1 to 8, to 0.02%, one thread"] = load.repeated(
            lambda: bj_gym.grade_shoe("hi-lo", bets=(1, 2, 4, 8), precision=2e-4, threads=1)
        )
    if find_spec("torch"):
        net = bj_gym.load_policy("pretrained-counter")
        works["`grade_shoe`, a 32-unit LSTM, 256 shoes, one thread"] = load.repeated(
            lambda: bj_gym.grade_shoe(net, shoes=256, threads=1)
        )
    rate = rates(works | {GYMNASIUM: load.single("Blackjack-v1", 5000)}, 3)
    header("call", "seconds", "in Gymnasium's steps")
    for name in works:
        row(name, f"{1 / rate[name]:.3f}", f"{rate[GYMNASIUM] / rate[name]:,.0f}")


def ground_truth() -> None:
    header("a 64 x 64 net on stardust", "`grade`, s", "`ground_truth`, s", "ratio")
    net = bj_gym.load_policy("pretrained-ppo")
    for name, options in (("greedy", {}), ("sampling", {"deterministic": False})):
        calls: Any = bj_gym.grade, bj_gym.ground_truth
        rate = rates({x.__name__: load.repeated(partial(x, net, **options)) for x in calls}, 3)
        seconds = [1 / each for each in rate.values()]
        row(name, *(f"{each:.2f}" for each in (*seconds, seconds[1] / seconds[0])))


def start_up(quick: bool) -> None:
    header("a new process", "seconds")
    warm = {"`bj-gym --help`": ("-m", "bj_gym", "--help"), "first step": ("-c", load.FIRST_STEP)}
    for name, arguments in warm.items():
        row(name, f"{median(load.seconds(*arguments) for _ in range(5)):.2f}")
    if not quick:
        for name, taken in load.first_times().items():
            row(name, f"{taken:.1f}")


def memory(quick: bool) -> None:
    header("peak memory", "MB")
    jobs = load.memory_jobs("1e8" if quick else "1e9")
    for rounds in (10, 100):
        session = TASKS["goal"].env_kwargs | {"rounds": rounds}
        jobs[f"`grade_session`, {rounds} rounds"] = f"bj_gym.grade_session('basic', **{session})"
    if find_spec("torch"):
        jobs["`ground_truth`, a 64 x 64 net"] = "bj_gym.ground_truth('pretrained-ppo')"
    for name, code in jobs.items():
        row(name, f"{load.peak_megabytes(code):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times bj-gym beside its peers.")
    parser.add_argument("--quick", action="store_true", help="skip the slow rows")
    parser.add_argument("--against", metavar="COMMIT", help="take turns with a commit instead")
    parser.add_argument("--interfaces", action="store_true", help="time every public interface")
    parser.add_argument("--only", metavar="PATTERN", help="time only the interfaces that match")
    args = parser.parse_args()
    if args.against and args.interfaces:
        parser.error("give --against or --interfaces, not both; --only . selects every interface")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    if args.against:
        against(args.against, args.quick, args.only)
        return
    if args.interfaces or args.only:
        slowest_first(args.only or "")
        return
    single_envs()
    vector_envs(1, (1, 16, 256, 1024, 4096, 16_384, 65_536))
    vector_envs(2, (4096, 16_384))
    evaluation(args.quick)
    if find_spec("torch"):
        ground_truth()
    start_up(args.quick)
    if sys.platform == "linux":
        memory(args.quick)


if __name__ == "__main__":
    main()
