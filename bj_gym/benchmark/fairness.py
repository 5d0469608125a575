"""Whether a policy fits a task, and what stands between it and a fair entry."""

from collections.abc import Iterator

from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig, read_config
from bj_gym.policy.bound import BoundPolicy
from bj_gym.pools import casino_pool
from bj_gym.tasks import Task


def check_fit(player: BoundPolicy, task: EnvConfig) -> None:
    """Refuse a policy that reads what the task does not show, or bets what it does not offer."""
    if task.bets and not set(player.bets) <= set(task.bets):
        offered = ", ".join(f"{bet:g}" for bet in task.bets)
        raise InputError(f"{player.name} has bets that this task does not offer; it has {offered}")
    if not player.source.fixed_observations:
        return
    for name in ("count", "composition", "show_cards", "observe_rules"):
        own, shows = player.config.kwargs.get(name), task.kwargs.get(name)
        if own and own != shows:
            raise InputError(
                f"{player.name} was trained with {name}={own!r}, but this task has "
                f"{name}={shows or None!r}; train it in the task's env, or use grade or grade_shoe"
            )


def notes_on(player: BoundPolicy, task: Task) -> Iterator[str]:
    source = player.source
    if source.reference:
        yield source.reference
    if source.is_computed:
        return
    if not source.run:
        yield "only a run folder records its training, so its steps and its reward are not checked"
    if source.steps and source.steps > task.steps:
        yield (
            f"it was trained for more than the task's {task.steps:,} steps: "
            f"about {source.steps:,}, bets included"
        )
    wanted = read_config(task.env_kwargs)
    verb = "it was trained" if source.run else "it has had an env"
    found = (fault for own in source.trained_in for fault in _differences(own, wanted))
    yield from (f"{verb} {fault}" for fault in dict.fromkeys(found))


def _differences(own: EnvConfig, task: EnvConfig) -> Iterator[str]:
    if (own.reward, task.reward) == ("expected", "payout"):
        yield "with the expected reward, not with payouts"
    if len(task.casinos) > 1 and set(own.casinos) & set(casino_pool("test")):
        yield "with casinos of the test pool"
    elif not set(own.casinos) <= set(task.casinos):
        yield "with other rules than the task's"
