"""`score`: what a policy's mean reward in a task's env comes to, beside the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym._system.frames import fields_html, frame_of
from bj_gym._system.version import __version__
from bj_gym.benchmark.fairness import check_fit, notes_on
from bj_gym.benchmark.seeds import mean_of_seeds
from bj_gym.config import read_config
from bj_gym.evaluation.exact.grading import Grades, exact_grade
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
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import PolicyOptions
from bj_gym.loading.sources import PolicySource, read_source
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source
from bj_gym.tasks import GIVEN_UP, SHARE, TASKS, task_name

if TYPE_CHECKING:
    from pandas import DataFrame

SEED = 1000
_SHARE_ERROR = 0.0025
"""So that the 95% interval is within half a percent of the ceiling."""
_REGRET_ERROR, _RELATIVE_ERROR = 2e-4, 0.03
"""A sampled regret's standard error is within the larger: in bets, or as a share of itself."""
_MIN_SHOES = 256
_ROUNDS_CHECKED = 2**15
_SPLITS_AFRESH = 5e-5
"""Sampled and exact values treat split hands differently, by less than this."""


@dataclass(frozen=True)
class Score:
    """A policy's result on a task, which `task`, `env_id` and `env_kwargs` name.

    Attributes:
        measure: "regret" or "chance given up", of which less is better; or "share of the ceiling".
        score: that figure, as a fraction. Of several runs, their mean.
        stderr: its standard error; 0 where it is exact. Of several, it has the seeds' spread too.
        interval: its 95% interval.
        steps: the env steps that it learned from, if they are known. Of several runs, the most.
        notes: why it may not be a fair entry.
        unread_replies: how many replies of a `per_prompt` policy were not read.
        each: of several runs, their own scores.
        grade: of one policy, the whole result behind the score.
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
    each: "tuple[Score, ...]" = field(default=(), repr=False)
    grade: Any = field(default=None, repr=False)

    def to_frame(self) -> "DataFrame":
        """A row for each run, with columns named as in `baselines().to_frame()`."""
        names = "steps", "score", "stderr", "version"
        return frame_of(
            {"task": self.task, "learner": self.policy}
            | {name: getattr(one, name) for name in names}
            for one in self.each or [self]
        )

    def _repr_html_(self) -> str:
        figures = {self.measure: self.score, "stderr": self.stderr, "notes": self.notes}
        return fields_html(figures, f"{self.policy} on {self.task}")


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
        task: its name or its env id, such as "memory" or "bj_gym/memory-v0".
        policy: whatever `load_policy` takes, or a list of one learner's seeds. It may read less
            than the task shows, but not more.
        name: what to call the learner, in the result and in `plot_scores`.
        steps: the env steps that each seed learned from. A run folder and an SB3 model know theirs.
        shoes: for a share of the ceiling, how many to play: a quicker, rougher score.
        deterministic: False plays by the policy's chances, and not by its likeliest action.
        progress: called with the share of the work that is done, and the standard error so far.

    Returns:
        A `Score`, with notes on whatever may make it an unfair entry.
    """
    task = task_name(task)
    arguments = TASKS[task].env_kwargs
    config = read_config(arguments)
    if shoes is not None and not TASKS[task].is_share:
        raise InputError(f"{task} is not scored through whole shoes; leave shoes out")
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
    runs = [bind_in_casinos(_with_steps(read_source(each), steps), options) for each in policies]
    for players in runs:
        check_fit(players[0], config)
    if is_list:
        check_seeds([players[0].source for players in runs])
    each = tuple(_score_one(task, players, shoes, progress) for players in runs)
    found = _mean_of(each) if is_list else each[0]
    return found if name is None else replace(found, policy=str(name))


def _with_steps(source: Source, steps: object) -> Source:
    """The policy, with the steps that its user says it took."""
    if steps is None:
        return source
    given = as_int("steps", steps, 1, 10**15)
    if source.kind == "built-in":
        raise InputError(f"{source.name} is computed, and not learned; leave steps out")
    if source.steps and given < source.steps:
        raise InputError(
            f"{source.name} records {source.steps:,} steps, which is more than {given:,}"
        )
    return replace(source, steps=given)


def _mean_of(each: tuple[Score, ...]) -> Score:
    mean, stderr, interval = mean_of_seeds([(one.score, one.stderr) for one in each])
    return replace(
        each[0],
        policy=", ".join(one.policy for one in each),
        score=mean,
        stderr=stderr,
        interval=interval,
        steps=max(one.steps or 0 for one in each) or None,
        notes=list(dict.fromkeys(note for one in each for note in one.notes)),
        unread_replies=sum(one.unread_replies for one in each),
        each=each,
        grade=None,
    )


def _score_one(
    name: str, players: Sequence[BoundPolicy], shoes: int | None, progress: ShoeProgress | None
) -> Score:
    arguments, player = TASKS[name].env_kwargs, players[0]
    config, measure = read_config(arguments), TASKS[name].measure
    found: Any
    if measure == GIVEN_UP:
        found = session_grade(player, config, seed=SEED)
        figure, stderr = found.regret, found.stderr
    elif measure == SHARE:
        sampling_config = read_sampling_config(
            player, config.bets, SEED, StoppingRule(precision=1e-4)
        )
        stopping_rule: Any = {"shoes": shoes} if shoes else {"share_precision": _SHARE_ERROR}
        found = _to_the_end(player, replace(sampling_config, **stopping_rule), progress)
        if found.share is None:
            raise InputError(f"{shoes} shoes are too few to measure the ceiling; play more")
        figure, stderr = found.share, found.share_stderr
    else:
        grades = Grades(map(_round_grade, players))
        found = grades if grades[1:] else grades[0]
        stderr = math.hypot(*(getattr(each, "regret_stderr", 0) for each in grades)) / len(grades)
        figure = grades.regret
    replies = [was_read for each in players for was_read in each.replies]
    return Score(
        task=name,
        policy=player.name,
        measure=measure,
        score=figure,
        stderr=stderr,
        interval=(figure - Z95 * stderr, figure + Z95 * stderr),
        notes=[*notes_on(player, TASKS[name]), *([unread_note(replies)] if replies else [])],
        unread_replies=len(replies) - sum(replies),
        steps=player.source.steps,
        env_id=config.env_id,
        env_kwargs=dict(arguments),
        grade=found,
    )


def _to_the_end(
    player: BoundPolicy, sampling_config: SamplingConfig, progress: ShoeProgress | None
) -> ShoeGrade:
    found = grade_shoes(player, sampling_config, progress)
    if found.interrupted:  # A score has one precision, so there is no score so far.
        raise KeyboardInterrupt
    return found


def _round_grade(player: BoundPolicy) -> Any:
    """Exact, unless the policy's play hangs on what the exact grade leaves out.

    That is a memory, chance, or the count of the cards that earlier split hands drew.
    """
    exact = exact_grade(player)
    if exact and not player.config.count:
        return exact
    flat = read_sampling_config(player, None, SEED, StoppingRule(precision=_REGRET_ERROR))
    sampled = _to_the_end(player, replace(flat, shoes=_ROUNDS_CHECKED), None)
    slack = 4 * sampled.stderr + _SPLITS_AFRESH + 2 / _ROUNDS_CHECKED
    if exact and abs(sampled.ev - exact.ev) < slack:
        return exact
    precision = max(_REGRET_ERROR, sampled.regret * _RELATIVE_ERROR)
    return _to_the_end(player, replace(flat, precision=precision), None)
