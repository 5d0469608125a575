"""The benchmark: named tasks, and a policy's score on one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_choice
from bj_gym._system.version import __version__
from bj_gym.config import EnvConfig, read_config
from bj_gym.evaluation.grading import Grades, grade_round
from bj_gym.evaluation.whole_shoe import ShoeProgress, grade_shoes, read_survey
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.sources import PolicySource
from bj_gym.loading.terms import Terms
from bj_gym.policy.bound import BoundPolicy
from bj_gym.pools import casino_pool, load_casinos
from bj_gym.strategy.base import Strategy
from bj_gym.wagers import env_id_for

SEED, PRECISION = 1000, 5e-4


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
    arguments = TASKS[name].env_kwargs
    rules = "test-pool" if name == "casinos" else arguments["rules"]
    casinos = bind_in_casinos([policy], Terms(rules, assumed=arguments))
    (player,) = casinos[0]
    if not isinstance(player.source, Strategy):
        _check_view(player, read_config(arguments))
    if "bets" in arguments:
        survey = read_survey(player, arguments["bets"], SEED, PRECISION, None)
        found = grade_shoes(player, survey, progress)
        if found.interrupted:  # A score has one precision, so there is no score so far.
            raise KeyboardInterrupt
        assert found.share is not None
        assert found.share_stderr is not None
        figures = "share of the ceiling", found.share, found.share_stderr
    else:
        figures = "regret", Grades(grade_round(each) for (each,) in casinos).regret, 0.0
    env_id = env_id_for(arguments.get("bets"))
    return Score(name, player.name, *figures, list(_notes(TASKS[name], player)), env_id, arguments)


def _check_view(player: BoundPolicy, task: EnvConfig) -> None:
    """Refuse a policy that reads what the task does not show."""
    for name in ("count", "composition", "show_cards", "observe_rules"):
        own, shows = player.config.kwargs.get(name), task.kwargs.get(name)
        if own and own != shows:
            raise InputError(
                f"{player.name} was trained with {name}={own!r}, but this task has "
                f"{name}={shows or None!r}; train it in the task's env, or use grade or grade_shoe"
            )


def _notes(task: Task, player: BoundPolicy) -> Iterator[str]:
    if isinstance(player.source, Strategy):
        yield "a reference, which is not learned and does not read the task's observations"
    elif player.run:
        settings = player.run["settings"]
        bet_steps = settings.get("bet_steps", 0) if settings["bets"] else 0
        if settings["steps"] + bet_steps > task.steps:
            yield f"it was trained for more than the task's {task.steps:,} steps"
        if task.env_kwargs["reward"] == "payout" != settings["reward"]:
            yield "it was trained on the expected reward, not on payouts"
        if (
            set(load_casinos(player.source.env_kwargs["rules"])) & set(casino_pool("test"))
            and task is TASKS["casinos"]
        ):
            yield "it was trained in casinos of the test pool"
