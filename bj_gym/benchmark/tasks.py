"""The benchmark: named tasks, and a policy's score on one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from bj_gym._inputs.values import as_choice
from bj_gym._system.version import __version__
from bj_gym.evaluation.grading import grade
from bj_gym.evaluation.whole_shoe import ShoeProgress, grade_shoe
from bj_gym.loading.binding import Opened, PolicySource, Recipe, open_policy
from bj_gym.policy.bound import BoundPolicy
from bj_gym.pools import casino_pool, load_casinos
from bj_gym.wagers import env_id_for

SEED, PRECISION = 1000, 5e-4
_SEEN: dict[str, Any] = {
    "count": "hi-lo",
    "composition": False,
    "show_cards": False,
    "observe_rules": False,
}


class Task(NamedTuple):
    env_kwargs: dict[str, Any]  # to train in
    steps: int  # the budget


_STARDUST: dict[str, Any] = {"rules": "stardust", "reward": "expected"}
_BETS = _STARDUST | {"bets": (1, 2, 4, 8)}
TASKS = {
    "play": Task(_STARDUST, 10**8),
    "play-payout": Task(_STARDUST | {"reward": "payout"}, 10**8),
    "count": Task(_BETS, 5 * 10**8),
    "memory": Task(_BETS | {"count": None, "show_cards": True}, 5 * 10**8),
    "casinos": Task(
        {"rules": "train-pool", "reward": "expected", "count": None, "observe_rules": True},
        10**8,
    ),
}


@dataclass(frozen=True)
class Score:
    task: str
    policy: str
    measure: str  # "regret", of which less is better, or "share of the ceiling"
    score: float
    stderr: float  # 0 where it is exact
    notes: list[str]  # why it may not be a fair entry
    env_id: str
    env_kwargs: dict[str, Any]
    version: str = __version__


def score(task: str, policy: PolicySource, *, progress: ShoeProgress | None = None) -> Score:
    """A policy's score. It is shown the task's observations, and no others."""
    name = as_choice("the task", task, tuple(TASKS))
    arguments, opened = TASKS[name].env_kwargs, open_policy(policy)
    if isinstance(opened, Recipe):
        shown = {key: value for key, value in arguments.items() if key in ("rules", "bets")}
    else:
        shown = _SEEN | arguments
    if "bets" in arguments:
        found = grade_shoe(
            opened,
            None,
            arguments["bets"],
            SEED,
            env_kwargs=shown,
            precision=PRECISION,
            progress=progress,
        )
        if found.interrupted:  # A score has one precision, so there is no score so far.
            raise KeyboardInterrupt
        assert found.share is not None
        assert found.share_stderr is not None
        figures = "share of the ceiling", found.share, found.share_stderr
    else:
        rules = "test-pool" if name == "casinos" else "stardust"
        figures = "regret", grade(opened, list(load_casinos(rules)), env_kwargs=shown).regret, 0.0
    env_id = env_id_for(arguments.get("bets"))
    return Score(name, opened.name, *figures, list(_notes(TASKS[name], opened)), env_id, arguments)


def _notes(task: Task, opened: Opened) -> Iterator[str]:
    adapter = opened.adapter if isinstance(opened, BoundPolicy) else opened
    if isinstance(adapter, Recipe) or not adapter.reads_observations:
        yield "a reference, which is not learned and does not read the task's observations"
    elif adapter.training:
        settings = adapter.training["settings"]
        if settings["steps"] + settings.get("bet_steps", 0) * bool(settings["bets"]) > task.steps:
            yield f"it was trained for more than the task's {task.steps:,} steps"
        if task.env_kwargs["reward"] == "payout" != settings["reward"]:
            yield "it was trained on the expected reward, not on payouts"
        if (
            set(load_casinos(adapter.env_kwargs["rules"])) & set(casino_pool("test"))
            and task is TASKS["casinos"]
        ):
            yield "it was trained in casinos of the test pool"
