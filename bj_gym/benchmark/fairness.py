"""Checks that a policy is compatible with a task, and that it is a fair benchmark entry."""

from collections.abc import Iterator

from bj_gym._inputs.errors import InputError
from bj_gym.game.casino_pools import casino_pool
from bj_gym.game.env_config import FEATURE_ARGUMENTS, EnvConfig, read_config
from bj_gym.game.tasks import Task
from bj_gym.policy.bound import BoundPolicy


def check_fit(player: BoundPolicy, task: EnvConfig) -> None:
    """Raise an error if the policy needs observations or bets that the task does not offer."""
    if task.bets and not set(player.bets) <= set(task.bets):
        offered = ", ".join(f"{bet:g}" for bet in task.bets)
        raise InputError(
            f"{player.name} has bets that this task does not offer; the task's bets are {offered}"
        )
    if not player.source.fixed_observations:
        return
    for name in FEATURE_ARGUMENTS:
        policy_value = player.config.kwargs.get(name)
        task_value = task.kwargs.get(name, getattr(task, name))
        if policy_value and policy_value != task_value:
            raise InputError(
                f"{player.name} was trained with {name}={policy_value!r}, but this task has "
                f"{name}={task_value!r}; train it in the task's env, "
                "or use grade or grade_shoe"
            )


def fairness_notes(player: BoundPolicy, task: Task) -> Iterator[str]:
    """Yield each reason why the policy may not be a fair entry for the task."""
    source = player.source
    yield from filter(None, (source.unfinished, source.reference))
    if source.is_computed:
        return
    if not source.run:
        yield "only a run folder records its training, so its steps and its reward are not checked"
    if source.steps and source.steps > task.steps:
        yield (
            f"it was trained for more than the task's {task.steps:,} steps: "
            f"about {source.steps:,}, bets included"
        )
    task_config = read_config(task.env_kwargs)
    verb = "it was trained" if source.run else "it has had an env"
    differences = (
        difference
        for trained_in in source.trained_in
        for difference in _differences(trained_in, task_config)
    )
    yield from (f"{verb} {difference}" for difference in dict.fromkeys(differences))


def _differences(trained_in: EnvConfig, task: EnvConfig) -> Iterator[str]:
    if (trained_in.reward, task.reward) == ("expected", "payout"):
        yield "with the expected reward, not with payouts"
    if len(task.casinos) > 1 and set(trained_in.casinos) & set(casino_pool("test")):
        yield "with casinos of the test pool"
    elif not set(trained_in.casinos) <= set(task.casinos):
        yield "with other rules than the task's"
