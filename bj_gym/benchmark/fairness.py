"""Whether a policy fits a task, and what stands between it and a fair entry."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from bj_gym._inputs.errors import InputError
from bj_gym.benchmark.tasks import Task
from bj_gym.config import EnvConfig, read_config
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.per_hand import PerHand
from bj_gym.pools import casino_pool
from bj_gym.strategy.base import Strategy

_READ_THE_ENGINE = "tabular", "linear"


class Training(NamedTuple):
    """What can be seen of how a policy was trained."""

    steps: int
    config: EnvConfig | None = None
    reads_engine: bool = False


def check_fit(player: BoundPolicy, task: EnvConfig) -> None:
    """Refuse a policy that reads what the task does not show, or bets what it does not offer."""
    if task.bets and not set(player.bets) <= set(task.bets):
        offered = ", ".join(f"{bet:g}" for bet in task.bets)
        raise InputError(f"{player.name} has bets that this task does not offer; it has {offered}")
    if isinstance(player.source, Strategy | PerHand):
        return
    for name in ("count", "composition", "show_cards", "observe_rules"):
        own, shows = player.config.kwargs.get(name), task.kwargs.get(name)
        if own and own != shows:
            raise InputError(
                f"{player.name} was trained with {name}={own!r}, but this task has "
                f"{name}={shows or None!r}; train it in the task's env, or use grade or grade_shoe"
            )


def notes_on(player: BoundPolicy, task: Task) -> Iterator[str]:
    if isinstance(player.source, Strategy):
        yield "a reference, which is not learned and does not read the task's observations"
        return
    if isinstance(player.source, PerHand):
        yield "a per_hand function is shown the unseen cards, so it is a reference"
    training = _training_of(player)
    if training is None:
        yield "its training cannot be seen, so its steps and its reward are not checked"
        return
    if training.reads_engine:
        yield "a reference: its learner reads the engine, and not the task's observations alone"
    if training.steps > task.steps:
        yield (
            f"it was trained for more than the task's {task.steps:,} steps: "
            f"about {training.steps:,}, bets included"
        )
    if training.config is None:
        yield "the env that it was trained in cannot be seen, so its reward is not checked"
    else:
        yield from _differences(training.config, read_config(task.env_kwargs))


def _differences(own: EnvConfig, task: EnvConfig) -> Iterator[str]:
    if (own.reward, task.reward) == ("expected", "payout"):
        yield "it was trained on the expected reward, not on payouts"
    if len(task.casinos) > 1 and set(own.casinos) & set(casino_pool("test")):
        yield "it was trained in casinos of the test pool"
    elif not set(own.casinos) <= set(task.casinos):
        yield "it was trained under other rules than the task's"


def _training_of(player: BoundPolicy) -> Training | None:
    if player.run:
        settings = player.run["settings"]
        config = replace(player.source.config, reward=settings["reward"])
        reads_engine = settings["algorithm"] in _READ_THE_ENGINE
        return Training(player.run["env_steps"], config, reads_engine)
    steps, env = getattr(player.source, "num_timesteps", None), getattr(player.source, "env", None)
    if steps is None:
        return None
    return Training(steps, env.get_attr("config")[0] if env and env.has_attr("config") else None)
