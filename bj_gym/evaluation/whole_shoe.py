"""`ceiling` and `grade_shoe`: how much a shoe can give, and how much of it a policy takes."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float
from bj_gym._system.frames import Records
from bj_gym._system.threads import read_threads
from bj_gym.actions import PLAYS, Action
from bj_gym.cards import full_shoe, value_name
from bj_gym.charts.cells import row_name
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.grading import Mistake
from bj_gym.evaluation.results import Z95, Result, about
from bj_gym.evaluation.shoe_sampling import ROUNDS, ShoeBatch, ShoeSampler, Survey
from bj_gym.evaluation.simulation import read_seed
from bj_gym.loading.binding import bind
from bj_gym.loading.sources import PolicySource
from bj_gym.loading.terms import Bets, EnvKwargs, Terms
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, RulesSource
from bj_gym.situations import LEGAL_SETS, ROWS, situations
from bj_gym.solver.game import may_run_out
from bj_gym.solver.splits import MOST_HANDS
from bj_gym.wagers import check_sitting_out, read_bets

ShoeProgress = Callable[[float, float], object]
"""Takes the share of the work that is done, and the standard error so far."""
_FEWEST_BATCHES = 4
_MISTAKES = ROWS, 11, 2, PLAYS, PLAYS  # row, up card, after a split, played, best
_ROUNDS, _CEILING, _BETTING, _PLAYING, _INSURANCE = np.eye(5)
_REGRET = _BETTING + _PLAYING + _INSURANCE


@dataclass(frozen=True)
class Ceiling(Result):
    """What a player who remembers every card wins a round, in minimum bets."""

    ev: float
    stderr: float
    interval: tuple[float, float]  # 95%
    bets: tuple[float, ...]
    rounds: int
    exact: bool  # but for sampling error, and the limits that the docs give for all rules
    note: str  # the rules that make it approximate
    interrupted: bool

    def __repr__(self) -> str:
        note = "" if self.exact else f", note={self.note!r}"
        return f"Ceiling(ev={self.ev:.6f}, stderr={self.stderr:.6f}{note})"


@dataclass(frozen=True)
class CountLoss:
    """The rounds that began at one floored true count. Losses are per round of the whole shoe."""

    true_count: int
    frequency: float
    betting_loss: float
    playing_loss: float
    insurance_loss: float


@dataclass(frozen=True)
class ShoeGrade(Ceiling):
    """What a policy wins a round through whole shoes, and where it loses the rest."""

    ceiling: float  # on this policy's own shoes
    ceiling_stderr: float
    regret: float  # `ceiling - ev`, and the sum of the three losses
    regret_stderr: float
    share: float | None  # `ev / ceiling`; None unless the ceiling is clearly positive
    share_stderr: float | None
    betting_loss: float
    playing_loss: float
    insurance_loss: float
    mistakes: Records[Mistake]  # costliest first
    by_count: Records[CountLoss]

    def __repr__(self) -> str:
        figures = (
            f"{name}={getattr(self, name):.6f}" for name in ("ev", "stderr", "ceiling", "regret")
        )
        note = "" if self.exact else f", note={self.note!r}"
        return f"ShoeGrade({', '.join(figures)}, {self.conditions!r}{note})"


def ceiling(
    rules: RulesSource = "stardust",
    bets: Bets = None,
    seed: int | None = 0,
    *,
    other_players: int = 0,
    precision: float | None = None,
    threads: int | None = None,
    progress: ShoeProgress | None = None,
) -> Ceiling:
    """The mean best value of a round, over the shoes that basic strategy meets.

    The arguments are those of `grade_shoe`.
    """
    player = replace(bind("basic", Terms(rules, other_players=other_players)), name="ceiling")
    survey = read_survey(player, bets, seed, precision, threads)
    totals = _Totals()
    totals.gather(ShoeSampler(player, survey, losses=False), [_CEILING], survey.precision, progress)
    return Ceiling(**totals.headline(_CEILING, player, survey.bets))


def grade_shoe(
    policy: PolicySource,
    rules: RulesSource | None = None,
    bets: Bets = None,
    seed: int | None = 0,
    *,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
    other_players: int = 0,
    precision: float | None = None,
    threads: int | None = None,
    progress: ShoeProgress | None = None,
) -> ShoeGrade:
    """A policy's value through whole shoes, and its regret. Ctrl-C returns the estimate so far.

    Arguments:
        bets: those open to the best player; the policy's own if None. A counting system that is
            given by name ramps over them too.
        precision: the standard error to reach, in minimum bets: 0.0002 is 0.02 points. If None,
            one that takes about a minute.
        progress: called with the share done and the standard error so far.

    The rest is as in `simulate`.
    """
    player = bind(policy, Terms(rules, env_kwargs, None, deterministic, other_players, menu=bets))
    return grade_shoes(player, read_survey(player, bets, seed, precision, threads), progress)


def grade_shoes(
    player: BoundPolicy, survey: Survey, progress: ShoeProgress | None = None
) -> ShoeGrade:
    if min(player.bets) < min(survey.bets) or max(player.bets) > max(survey.bets):
        raise InputError(
            f"{player.name} bets {min(player.bets):g} to {max(player.bets):g}, which is "
            "beyond the bets given"
        )
    totals, ev = _Totals(), _CEILING - _REGRET
    sampler = ShoeSampler(player, survey, losses=True)
    totals.gather(sampler, [ev, _REGRET], survey.precision, progress)
    (top, top_error), (regret, regret_error) = totals.ratio(_CEILING), totals.ratio(_REGRET)
    share = totals.ratio(ev, _CEILING) if top > Z95 * top_error else (None, None)
    return ShoeGrade(
        **totals.headline(ev, player, survey.bets),
        ceiling=top,
        ceiling_stderr=top_error,
        regret=regret,
        regret_stderr=regret_error,
        share=share[0],
        share_stderr=share[1],
        betting_loss=totals.ratio(_BETTING)[0],
        playing_loss=totals.ratio(_PLAYING)[0],
        insurance_loss=totals.ratio(_INSURANCE)[0],
        mistakes=Records(totals.mistakes()),
        by_count=Records(totals.count_rows()),
    )


def read_survey(
    player: BoundPolicy, bets: Bets, seed: object, precision: object, threads: object
) -> Survey:
    sizes = player.bets if bets is None else read_bets(bets, player.rules, or_zero=True)
    check_sitting_out(sizes, player.config.seats)
    error = _read_precision(precision, player.rules, sizes)
    return Survey(sizes, read_seed(seed), error, read_threads(threads))


def _read_precision(precision: object, rules: Rules, bets: Sequence[float]) -> float:
    if precision is None:  # Small shoes vary more, and wide spreads magnify that.
        return 3e-4 * math.sqrt(max(bets)) / rules.deck_count
    return as_float("precision, a share of a bet such as 0.02%,", precision, 1e-9, 1)


class _Totals:
    """Sums over shoes, of a fixed size."""

    def __init__(self) -> None:
        self.shoes, self.interrupted = 0, False
        self.products, self.by_count = np.zeros((5, 5)), np.zeros((2 * MAX_TALLIED + 1, 5))
        self.made = np.zeros((2, *_MISTAKES))  # the cost, and how often

    def gather(
        self,
        sampler: ShoeSampler,
        wanted: list[Array],
        precision: float,
        progress: ShoeProgress | None,
    ) -> None:
        try:
            for number in itertools.count(1):
                self._add(sampler.batch(number))
                error = max(self.ratio(each)[1] for each in wanted)
                done = min(number / _FEWEST_BATCHES, (precision / max(error, precision)) ** 2)
                if progress:
                    progress(done, error)
                if done == 1:
                    return
        except KeyboardInterrupt:
            if not self.shoes:
                raise
            self.interrupted = True

    def _add(self, batch: ShoeBatch) -> None:
        products, made = self.products + batch.by_shoe.T @ batch.by_shoe, self.made.copy()
        if batch.valued:
            views, played, best, losses, weights = batch.valued
            rows = situations(views) // (10 * LEGAL_SETS)
            cells = rows, views["up"], (views["held"] > 1).astype(int), played, best
            np.add.at(made[0], cells, losses)
            np.add.at(made[1], cells, weights)
        # In one statement, so that Ctrl-C leaves no batch half added.
        vars(self).update(
            shoes=self.shoes + len(batch.by_shoe),
            products=products,
            made=made,
            by_count=self.by_count + batch.by_count,
        )

    def ratio(self, top: Array, bottom: Array = _ROUNDS) -> tuple[float, float]:
        """One sum of columns over another, and its standard error."""
        sums = self.by_count.sum(axis=0)
        ratio = top @ sums / (bottom @ sums)
        rest = top - ratio * bottom
        return float(ratio), float(math.sqrt(max(rest @ self.products @ rest, 0)) / (bottom @ sums))

    def headline(
        self, columns: Array, player: BoundPolicy, bets: tuple[float, ...]
    ) -> dict[str, Any]:
        ev, stderr = self.ratio(columns)
        note = "; ".join(_approximations(player.rules, bets, player.config.seats))
        return about(player) | {
            "ev": ev,
            "stderr": stderr,
            "interval": (ev - Z95 * stderr, ev + Z95 * stderr),
            "bets": bets,
            "rounds": int(self.by_count[:, ROUNDS].sum()),
            "exact": not note,
            "note": note,
            "interrupted": self.interrupted,
        }

    def mistakes(self) -> list[Mistake]:
        costs, times = self.made / self.by_count[:, ROUNDS].sum()
        found = []
        for cell in map(tuple, np.argwhere(costs > 1e-13).tolist()):
            row, up, split, played, best = cell
            hand = row_name(row), value_name(up), bool(split)
            cost, frequency = float(costs[cell]), float(times[cell])
            found.append(Mistake(*hand, Action(played), Action(best), cost, frequency))
        return sorted(found, key=lambda mistake: -mistake.cost)

    def count_rows(self) -> Iterator[CountLoss]:
        shares = self.by_count / self.by_count[:, ROUNDS].sum()
        for bucket, (frequency, _, *losses) in enumerate(shares.tolist()):
            if frequency:
                yield CountLoss(bucket - MAX_TALLIED, frequency, *losses)


def _approximations(rules: Rules, bets: Sequence[float], seats: int) -> Iterator[str]:
    last_shoe = (1 - rules.penetration) * np.array(full_shoe(rules.deck_count))
    if not rules.infinite and may_run_out(last_shoe, seats + 1):
        yield "at this penetration the shoe can run out within a round"
    if not 0 < rules.max_hands <= MOST_HANDS:
        yield f"resplits are followed to {MOST_HANDS} hands"
    if seats > 1 and not rules.face_up:
        yield "what other players' plays tell of their face-down cards is left out"
    if seats > 1 and len(set(bets)) > 1:
        yield "the best bet is chosen as if no other player's cards would be seen"
