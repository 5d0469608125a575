"""Whether a policy fits a task, and what stands between it and a fair entry."""

from collections.abc import Iterator, Sequence

from bj_gym._inputs.errors import InputError
from bj_gym.benchmark.tasks import Task
from bj_gym.config import EnvConfig, read_config
from bj_gym.policy.bound import BoundPolicy
from bj_gym.pools import casino_pool


def check_fit(player: BoundPolicy, task: EnvConfig) -> None:
    """Refuse a policy that reads what the task does not show, or bets what it does not offer."""
    if task.bets and not set(player.bets) <= set(task.bets):
        offered = ", ".join(f"{bet:g}" for bet in task.bets)
        raise InputError(f"{player.name} has bets that this task does not offer; it has {offered}")
    if not player.source.is_fixed:
        return
    for name in ("count", "composition", "show_cards", "observe_rules"):
        own, shows = player.config.kwargs.get(name), task.kwargs.get(name)
        if own and own != shows:
            raise InputError(
                f"{player.name} was trained with {name}={own!r}, but this task has "
                f"{name}={shows or None!r}; train it in the task's env, or use grade or grade_shoe"
            )


def check_distinct(players: Sequence[BoundPolicy]) -> None:
    """Refuse a run that is listed twice, as it would narrow the seeds' spread."""
    if not players:
        raise InputError("the list of policies is empty")
    runs = [player.source.run["settings"] for player in players if player.source.run]
    if any(run in runs[:place] for place, run in enumerate(runs)):
        raise InputError("two of these runs have the same settings and seed; list each seed once")


def notes_on(player: BoundPolicy, task: Task) -> Iterator[str]:
    source = player.source
    if source.reference:
        yield source.reference
    if source.is_computed:
        return
    if source.steps is None:
        yield "its training cannot be seen, so its steps and its reward are not checked"
        return
    if source.steps > task.steps:
        yield (
            f"it was trained for more than the task's {task.steps:,} steps: "
            f"about {source.steps:,}, bets included"
        )
    if not source.trained_in:
        yield "the env that it was trained in cannot be seen, so its reward is not checked"
    wanted = read_config(task.env_kwargs)
    yield from dict.fromkeys(x for own in source.trained_in for x in _differences(own, wanted))


def _differences(own: EnvConfig, task: EnvConfig) -> Iterator[str]:
    if (own.reward, task.reward) == ("expected", "payout"):
        yield "it was trained on the expected reward, not on payouts"
    if len(task.casinos) > 1 and set(own.casinos) & set(casino_pool("test")):
        yield "it was trained in casinos of the test pool"
    elif not set(own.casinos) <= set(task.casinos):
        yield "it was trained under other rules than the task's"
