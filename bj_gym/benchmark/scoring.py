"""`score`: a policy's result on a benchmark task, relative to the optimum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym._system.frames import fields_html, frame_of
from bj_gym._system.threads import cores
from bj_gym._system.version import __version__
from bj_gym.benchmark.fairness import check_fit, fairness_notes
from bj_gym.benchmark.seeds import mean_of_seeds
from bj_gym.evaluation.exact.grading import Grade, Grades, exact_grade
from bj_gym.evaluation.leads import basic_player, lead_by_valued_decisions
from bj_gym.evaluation.results import Z95, unread_note
from bj_gym.evaluation.seeds import check_seeds
from bj_gym.evaluation.sessions import session_grade
from bj_gym.evaluation.shoes.grading import (
    ShoeGrade,
    StoppingRule,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.evaluation.shoes.sampling import SamplingConfig
from bj_gym.evaluation.shoes.totals import ShoeProgress
from bj_gym.game.env_config import read_config
from bj_gym.game.tasks import GIVEN_UP, LEAD, SHARE, TASKS, task_name
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import PolicyOptions
from bj_gym.loading.sources import PolicySource, read_source
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source

if TYPE_CHECKING:
    from pandas import DataFrame

SEED = 1000
_SHARE_ERROR = 0.0025
"""The target standard error of a share, which gives a 95% interval of +/- 0.5% of the ceiling."""
_REGRET_ERROR, _RELATIVE_ERROR = 2e-4, 0.03
"""Target standard errors of a sampled regret, in bets and relative to it. The larger applies."""
_MIN_SHOES = 256
_LEAD_TABLES, _LEAD_ROUNDS = 4096, 64
"""The sample for a lead, which gives a 95% interval of about +/- 0.006% of a bet."""
_ROUNDS_CHECKED = 2**15
_SPLIT_TOLERANCE = 5e-5
"""Sampled and exact values treat split hands differently, by less than this."""


@dataclass(frozen=True)
class Score:
    """A policy's result on a benchmark task. `task`, `env_id` and `env_kwargs` identify the task.

    Attributes:
        measure: the task's metric. Lower is better for "regret" and for "chance given up", which is
            the optimal probability of reaching the goal minus the policy's. Higher is better for
            "lead over basic strategy" and for "share of the ceiling".
        score: the value of the metric, as a fraction. For several runs, their mean.
        stderr: the standard error of `score`, or 0 if it is exact. For several runs, it includes
            the variation between seeds.
        interval: the 95% confidence interval of `score`.
        steps: the number of env steps used in training, if known. For several runs, the largest.
        seed: the training seed of a single run, if it records one.
        notes: reasons why the policy may not be a fair entry.
        unread_replies: how many replies of a `per_prompt` policy could not be parsed.
        each: for several runs, the `Score` of each run.
        grade: for a single policy, the full result from which the score was taken.
    """

    task: str
    policy: str
    measure: str
    score: float
    stderr: float
    interval: tuple[float, float]
    notes: list[str]
    env_id: str
    env_kwargs: dict[str, Any]
    steps: int | None = None
    unread_replies: int = 0
    version: str = __version__
    seed: int | None = None
    each: "tuple[Score, ...]" = field(default=(), repr=False)
    grade: Any = field(default=None, repr=False)

    def to_frame(self) -> "DataFrame":
        """Return a pandas DataFrame with a row for each run, in the columns of `baselines()`.

        The extra column `run` has each run's position in the list that was scored.
        """
        names = "seed", "steps", "score", "stderr", "version"
        return frame_of(
            {"task": self.task, "learner": self.policy, "run": place}
            | {name: getattr(run, name) for name in names}
            for place, run in enumerate(self.each or [self])
        )

    def _repr_html_(self) -> str:
        metrics = {self.measure: self.score, "stderr": self.stderr, "notes": self.notes}
        return fields_html(metrics, f"{self.policy} on {self.task}")


def score(
    task: str,
    policy: PolicySource | Sequence[PolicySource],
    *,
    name: str | None = None,
    steps: int | None = None,
    shoes: int | None = None,
    deterministic: bool = True,
    progress: ShoeProgress | None = None,
) -> Score:
    """Score a policy, or the runs of several seeds, on a task of the benchmark.

    Arguments:
        task: the task's name or env id, such as "memory" or "bj_gym/memory-v0".
        policy: anything that `load_policy` accepts, or a list of one learner's seeds. The policy
            may observe less than the task offers, but not more.
        name: the learner's name in the result and in `plot_scores`.
        steps: the number of env steps that each seed was trained for. Run folders and SB3 models
            record this themselves.
        shoes: a fixed number of shoes to play, for a faster but less precise score. It applies only
            to tasks that are scored by the share of the ceiling.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.
        progress: a callback that is called with the fraction of the work done and the current
            standard error.

    Returns:
        A `Score`, with notes on anything that may make the policy an unfair entry.
    """
    task = task_name(task)
    arguments = TASKS[task].env_kwargs
    config = read_config(arguments)
    if shoes is not None and not TASKS[task].is_share:
        raise InputError(f"{task} is not scored on a number of shoes; leave shoes out")
    if shoes is not None:
        shoes = as_int("shoes", shoes, _MIN_SHOES, 10**9)
    table = {"shuffle": config.shuffle, "other_players": 0}
    options = PolicyOptions(
        TASKS[task].scored_rules, table, task=arguments, deterministic=deterministic
    )
    is_list = isinstance(policy, list | tuple)
    policies: Any = policy if is_list else [policy]
    if not policies:
        raise InputError("the list of policies is empty")
    runs = [bind_in_casinos(_with_steps(read_source(entry), steps), options) for entry in policies]
    for players in runs:
        check_fit(players[0], config)
    if is_list:
        check_seeds([players[0].source for players in runs])
    scores = tuple(_score_one(task, players, shoes, progress) for players in runs)
    result = _mean_of(scores) if is_list else scores[0]
    return result if name is None else replace(result, policy=str(name))


def _with_steps(source: Source, steps: object) -> Source:
    """Return the source with the number of training steps that the user stated."""
    if steps is None:
        return source
    given = as_int("steps", steps, 1, 10**15)
    if source.kind == "built-in":
        raise InputError(f"{source.name} is a built-in policy and was not trained; leave steps out")
    if source.steps and given < source.steps:
        raise InputError(
            f"{source.name} records {source.steps:,} steps, which is more than the {given:,} "
            "given; leave steps out, or give at least that many"
        )
    return replace(source, steps=given)


def _mean_of(scores: tuple[Score, ...]) -> Score:
    mean, stderr, interval = mean_of_seeds([(run.score, run.stderr) for run in scores])
    return replace(
        scores[0],
        policy=", ".join(run.policy for run in scores),
        score=mean,
        stderr=stderr,
        interval=interval,
        steps=max(run.steps or 0 for run in scores) or None,
        notes=list(dict.fromkeys(note for run in scores for note in run.notes)),
        unread_replies=sum(run.unread_replies for run in scores),
        seed=None,
        each=scores,
        grade=None,
    )


def _score_one(
    name: str, players: Sequence[BoundPolicy], shoes: int | None, progress: ShoeProgress | None
) -> Score:
    arguments, player = TASKS[name].env_kwargs, players[0]
    config, measure = read_config(arguments), TASKS[name].measure
    result: Any
    if measure == GIVEN_UP:
        result = session_grade(player, config, seed=SEED)
        value, stderr = result.regret, result.stderr
    elif measure == LEAD:
        if player.bets != (1,):
            raise InputError(
                f"{player.name} chooses its bets, but {name} has none; try the task count"
            )
        basic = basic_player(player.config)
        result = lead_by_valued_decisions(player, basic, _LEAD_TABLES, _LEAD_ROUNDS, SEED, cores())
        value, stderr = result.ev, result.stderr
    elif measure == SHARE:
        sampling_config = read_sampling_config(
            player, config.bets, SEED, StoppingRule(precision=1e-4)
        )
        overrides: Any = {"shoes": shoes} if shoes else {"share_precision": _SHARE_ERROR}
        result = _grade_uninterrupted(player, replace(sampling_config, **overrides), progress)
        if result.share is None:
            raise InputError(f"{shoes} shoes are too few to measure the ceiling; play more")
        value, stderr = result.share, result.share_stderr
    else:
        grades = Grades(map(_round_grade, players))
        result = grades if grades[1:] else grades[0]
        stderr = math.hypot(*(getattr(grade, "regret_stderr", 0) for grade in grades)) / len(grades)
        value = grades.regret
    replies = [was_read for bound in players for was_read in bound.replies]
    return Score(
        task=name,
        policy=player.name,
        measure=measure,
        score=value,
        stderr=stderr,
        interval=(value - Z95 * stderr, value + Z95 * stderr),
        notes=[*fairness_notes(player, TASKS[name]), *([unread_note(replies)] if replies else [])],
        unread_replies=len(replies) - sum(replies),
        steps=player.source.steps,
        seed=player.source.seed,
        env_id=config.env_id,
        env_kwargs=dict(arguments),
        grade=result,
    )


def _grade_uninterrupted(
    player: BoundPolicy, sampling_config: SamplingConfig, progress: ShoeProgress | None
) -> ShoeGrade:
    result = grade_shoes(player, sampling_config, progress)
    if result.interrupted:  # A score must reach its precision, so a partial one is discarded.
        raise KeyboardInterrupt
    return result


def _round_grade(player: BoundPolicy) -> Any:
    """Grade one round exactly if that is valid for this policy, or else by sampling.

    The exact grade does not model memory, sampled actions, or the effect on the count of the cards
    drawn to earlier split hands.
    """
    exact = exact_grade(player)
    if exact and (not player.config.count or _agrees_with_real_rounds(player, exact)):
        return exact
    sampling_config = read_sampling_config(
        player, None, SEED, StoppingRule(precision=_REGRET_ERROR)
    )
    sampled = _grade_uninterrupted(player, replace(sampling_config, shoes=_ROUNDS_CHECKED), None)
    precision = max(_REGRET_ERROR, sampled.regret * _RELATIVE_ERROR)
    return _grade_uninterrupted(player, replace(sampling_config, precision=precision), None)


def _agrees_with_real_rounds(player: BoundPolicy, exact: Grade) -> bool:
    """Check the exact lead over basic strategy, whose own grade does not depend on a count."""
    basic = basic_player(player.config)
    lead = lead_by_valued_decisions(player, basic, _ROUNDS_CHECKED, 1, SEED, cores())
    tolerance = 4 * lead.stderr + _SPLIT_TOLERANCE + 2 / _ROUNDS_CHECKED
    return abs(exact.basic_regret - exact.regret - lead.ev) < tolerance
