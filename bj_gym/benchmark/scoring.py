"""`score`: what a policy's mean reward in a task's env comes to, beside the best."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from bj_gym._system.frames import fields_html
from bj_gym._system.version import __version__
from bj_gym.benchmark.fairness import check_fit, notes_on
from bj_gym.benchmark.tasks import TASKS, task_name
from bj_gym.config import read_config
from bj_gym.evaluation.exact.grading import Grades, exact_grade
from bj_gym.evaluation.results import unread_note
from bj_gym.evaluation.sessions import session_grade
from bj_gym.evaluation.shoes.grading import Effort, ShoeGrade, grade_shoes, read_survey
from bj_gym.evaluation.shoes.sampling import Survey
from bj_gym.evaluation.shoes.totals import ShoeProgress
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.settling import Terms
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy

SEED = 1000
_SHARE_ERROR = 0.0025
"""So that the 95% interval is within half a percent of the ceiling."""
_REGRET_ERROR, _RELATIVE_ERROR = 2e-4, 0.03
"""A sampled regret's standard error is within the larger: in bets, or as a share of itself."""
_ROUNDS_CHECKED = 2**15
_SPLITS_AFRESH = 5e-5
"""Sampled and exact values treat split hands differently, by less than this."""


@dataclass(frozen=True)
class Score:
    """A policy's result on a task, which `task`, `env_id` and `env_kwargs` name.

    Attributes:
        measure: "regret" or "chance given up", of which less is better; or "share of the ceiling".
        score: that figure, as a fraction.
        stderr: its standard error; 0 where it is exact.
        notes: why it may not be a fair entry.
        unread_replies: how many replies of a `per_prompt` policy were not read.
        grade: the whole result behind the score.
    """

    task: str
    policy: str
    measure: str
    score: float
    stderr: float
    notes: list[str]
    env_id: str
    env_kwargs: dict[str, Any]
    unread_replies: int = 0
    version: str = __version__
    grade: Any = field(default=None, repr=False)

    def _repr_html_(self) -> str:
        figures = {self.measure: self.score, "stderr": self.stderr, "notes": self.notes}
        return fields_html(figures, f"{self.policy} on {self.task}")


def score(
    task: str,
    policy: PolicySource,
    *,
    deterministic: bool = True,
    progress: ShoeProgress | None = None,
) -> Score:
    """Score a policy on a task of the benchmark.

    Arguments:
        task: its name or its env id, such as "memory" or "bj_gym/memory-v0".
        policy: whatever `load_policy` takes. It may read less than the task shows, but not more.
        deterministic: False plays by the policy's chances, and not by its likeliest action.
        progress: called with the share of the work that is done, and the standard error so far.

    Returns:
        A `Score`, with notes on whatever may make it an unfair entry.
    """
    name = task_name(task)
    arguments = TASKS[name].env_kwargs
    config = read_config(arguments)
    rules = "test-pool" if name == "casinos" else config.rules
    table = {"shuffle": config.shuffle, "other_players": 0}
    terms = Terms(rules, table, task=arguments, deterministic=deterministic)
    players = bind_in_casinos(policy, terms)
    check_fit(player := players[0], config)
    found: Any
    if config.rounds:
        found = session_grade(player, config, seed=SEED)
        measure, figure, stderr = "chance given up", found.regret, found.stderr
    elif config.bets:
        survey = read_survey(player, config.bets, SEED, Effort(precision=1e-4))
        found = _to_the_end(player, replace(survey, share_precision=_SHARE_ERROR), progress)
        measure, figure, stderr = "share of the ceiling", found.share, found.share_stderr
    else:
        grades = Grades(map(_round_grade, players))
        found = grades if grades[1:] else grades[0]
        stderr = math.hypot(*(getattr(each, "regret_stderr", 0) for each in grades)) / len(grades)
        measure, figure = "regret", grades.regret
    replies = [was_read for each in players for was_read in each.replies]
    return Score(
        task=name,
        policy=player.name,
        measure=measure,
        score=figure,
        stderr=stderr,
        notes=[*notes_on(player, TASKS[name]), *([unread_note(replies)] if replies else [])],
        unread_replies=len(replies) - sum(replies),
        env_id=config.env_id,
        env_kwargs=dict(arguments),
        grade=found,
    )


def _to_the_end(player: BoundPolicy, survey: Survey, progress: ShoeProgress | None) -> ShoeGrade:
    found = grade_shoes(player, survey, progress)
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
    flat = read_survey(player, None, SEED, Effort(precision=_REGRET_ERROR))
    sampled = _to_the_end(player, replace(flat, shoes=_ROUNDS_CHECKED), None)
    slack = 4 * sampled.stderr + _SPLITS_AFRESH + 2 / _ROUNDS_CHECKED
    if exact and abs(sampled.ev - exact.ev) < slack:
        return exact
    precision = max(_REGRET_ERROR, sampled.regret * _RELATIVE_ERROR)
    return _to_the_end(player, replace(flat, precision=precision), None)
