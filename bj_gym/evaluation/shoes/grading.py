"""`ceiling` and `grade_shoe`: how much a shoe can give, and how much of it a policy takes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float, as_int
from bj_gym._system.frames import Records
from bj_gym._system.threads import read_threads
from bj_gym.config import EnvConfig
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.mistakes import Mistake
from bj_gym.evaluation.results import Z95, Result, read_seed, result_fields
from bj_gym.evaluation.shoes.limits import check_solvable
from bj_gym.evaluation.shoes.sampling import DEPTHS, SamplingConfig, ShoeSampler
from bj_gym.evaluation.shoes.totals import (
    IN_BETTING,
    IN_INSURANCE,
    IN_PLAY,
    OF_CEILING,
    REGRET,
    WON,
    ShoeProgress,
    ShoeTotals,
)
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, RulesSource
from bj_gym.solver.splits import MAX_SPLIT_HANDS
from bj_gym.wagers import Bets, check_sitting_out, read_bets


@dataclass(frozen=True)
class Ceiling(Result):
    """What a player who remembers every card wins in a round, in minimum bets.

    Attributes:
        ev: the mean win.
        stderr: its standard error.
        interval: its 95% interval.
        bets: those that were open to the player.
        rounds: how many were played.
        exact: False if some rule adds an approximation to the sampling error.
        note: which rule that is.
        interrupted: whether Ctrl-C cut the estimate short.
    """

    ev: float
    stderr: float
    interval: tuple[float, float]
    bets: tuple[float, ...]
    rounds: int
    exact: bool
    note: str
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
class DepthLoss:
    """The rounds that began in one tenth of the shoe. Losses are per round of the whole shoe."""

    depth: float  # the share dealt at which that tenth begins
    frequency: float
    betting_loss: float
    playing_loss: float
    insurance_loss: float


@dataclass(frozen=True)
class ShoeGrade(Ceiling):
    """What a policy wins in a round through whole shoes, and where it loses the rest.

    It also has the fields of `Ceiling`, in which `ev` is the policy's own win. `ceiling`, `regret`
    and `share` each have a standard error, such as `share_stderr`.

    Attributes:
        ceiling: on this policy's own shoes. Play shapes the shoes that are met, so rank policies by
            `ev`.
        regret: `ceiling - ev`, which is the sum of the three losses.
        share: `ev / ceiling`; None unless the ceiling is clearly positive.
        betting_loss: what its bets give up.
        playing_loss: what its plays give up, weighed by the bet placed.
        insurance_loss: likewise, for insurance.
        mistakes: the losses by hand, costliest first.
        by_count: the losses by the floored true count before the deal.
        by_depth: the losses by the tenth of the shoe in which a round began.
    """

    ceiling: float
    ceiling_stderr: float
    regret: float
    regret_stderr: float
    share: float | None
    share_stderr: float | None
    betting_loss: float
    playing_loss: float
    insurance_loss: float
    mistakes: Records[Mistake]
    by_count: Records[CountLoss]
    by_depth: Records[DepthLoss]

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
    shoes: int | None = None,
) -> Ceiling:
    """Estimate what a player wins who remembers every card, on basic strategy's shoes.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        bets: those that the player chooses among, in minimum bets; only the minimum if None.
        seed: the same seed gives the same result; None draws one.
        other_players: 0 to 6 seats that play basic strategy before this one.
        precision: the standard error to reach, in minimum bets. If None, 0.0003 x sqrt(largest bet)
            / decks.
        threads: how many cores to use, all of them if None. They change no result.
        progress: called with the share of the work that is done, and the standard error so far.
        shoes: a number of shoes to play, in place of a precision.

    Returns:
        A `Ceiling`: the mean win of a round, with its error.
    """
    player = replace(
        bind("basic", PolicyOptions(rules, other_players=other_players)), name="ceiling"
    )
    sampling_config = read_sampling_config(
        player, bets, seed, StoppingRule(precision, shoes, threads)
    )
    totals = ShoeTotals()
    totals.gather(
        ShoeSampler(player, sampling_config, losses=False),
        sampling_config,
        OF_CEILING[None],
        progress,
    )
    return Ceiling(**_headline(totals, OF_CEILING, player, sampling_config.bets))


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
    shoes: int | None = None,
) -> ShoeGrade:
    """Estimate a policy's value through whole shoes, and split its regret by cause.

    It takes any policy, also one that bets or has a memory. Ctrl-C returns the estimate so far.

    Arguments:
        policy: a built-in's name, a model, a function, a file, or whatever else `load_policy`
            takes.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        bets: those open to the best player; the policy's own if None. A counting system that is
            given by name chooses among them too.
        seed: the same seed gives the same result; None draws one.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.
        deterministic: False plays by the policy's chances, and not by its likeliest action.
        other_players: 0 to 6 seats that play basic strategy before this one.
        precision: the standard error to reach, in minimum bets. If None, 0.0003 x sqrt(largest bet)
            / decks.
        threads: how many cores to use, all of them if None. They change no result.
        progress: called with the share of the work that is done, and the standard error so far.
        shoes: a number of shoes to play, in place of a precision.

    Returns:
        A `ShoeGrade`: its win, the ceiling, and its losses in betting, play and insurance.
    """
    options = PolicyOptions(
        rules, env_kwargs, other_players=other_players, bets=bets, deterministic=deterministic
    )
    player = bind(policy, options)
    sampling_config = read_sampling_config(
        player, bets, seed, StoppingRule(precision, shoes, threads)
    )
    return grade_shoes(player, sampling_config, progress)


def grade_shoes(
    player: BoundPolicy, sampling_config: SamplingConfig, progress: ShoeProgress | None = None
) -> ShoeGrade:
    if min(player.bets) < min(sampling_config.bets) or max(player.bets) > max(sampling_config.bets):
        raise InputError(
            f"{player.name} bets {min(player.bets):g} to {max(player.bets):g}, which is "
            "beyond the bets given"
        )
    totals, sampler = ShoeTotals(), ShoeSampler(player, sampling_config, losses=True)
    totals.gather(sampler, sampling_config, np.stack([WON, REGRET]), progress)
    (top, top_error), (regret, regret_error) = totals.ratio(OF_CEILING), totals.ratio(REGRET)
    share = totals.ratio(WON, OF_CEILING) if top > Z95 * top_error else (None, None)
    by_count, by_depth = (
        enumerate(totals.by_count().tolist()),
        enumerate(totals.by_depth().tolist()),
    )
    return ShoeGrade(
        **_headline(totals, WON, player, sampling_config.bets),
        ceiling=top,
        ceiling_stderr=top_error,
        regret=regret,
        regret_stderr=regret_error,
        share=share[0],
        share_stderr=share[1],
        betting_loss=totals.ratio(IN_BETTING)[0],
        playing_loss=totals.ratio(IN_PLAY)[0],
        insurance_loss=totals.ratio(IN_INSURANCE)[0],
        mistakes=Records(totals.mistakes()),
        by_count=Records(
            CountLoss(bucket - MAX_TALLIED, often, *losses)
            for bucket, (often, _, *losses) in by_count
            if often
        ),
        by_depth=Records(
            DepthLoss(tenth / DEPTHS, often, *losses)
            for tenth, (often, _, *losses) in by_depth
            if often
        ),
    )


class StoppingRule(NamedTuple):
    """How much work to do, as the user gave it."""

    precision: object = None
    shoes: object = None
    threads: object = None


def read_sampling_config(
    player: BoundPolicy, bets: Bets, seed: object, stopping_rule: StoppingRule
) -> SamplingConfig:
    sizes = player.bets if bets is None else read_bets(bets, player.rules, or_zero=True)
    check_solvable(player.config)
    check_sitting_out(sizes, player.config.seats)
    if stopping_rule.precision is not None and stopping_rule.shoes is not None:
        raise InputError("give a precision to reach, or a number of shoes to play, but not both")
    return SamplingConfig(
        sizes,
        read_seed(seed),
        read_threads(stopping_rule.threads),
        _read_precision(stopping_rule.precision, player.rules, sizes),
        None if stopping_rule.shoes is None else as_int("shoes", stopping_rule.shoes, 1, 10**9),
    )


def _read_precision(precision: object, rules: Rules, bets: Sequence[float]) -> float:
    if precision is None:  # Small shoes vary more, and wide spreads magnify that.
        return 3e-4 * math.sqrt(max(bets)) / rules.deck_count
    return as_float("precision, a share of a bet such as 0.02%,", precision, 1e-9, 1)


def _headline(
    totals: ShoeTotals, columns: Array, player: BoundPolicy, bets: tuple[float, ...]
) -> dict[str, Any]:
    ev, stderr = totals.ratio(columns)
    note = "; ".join(approximations(player.config, bets))
    return result_fields(player) | {
        "ev": ev,
        "stderr": stderr,
        "interval": (ev - Z95 * stderr, ev + Z95 * stderr),
        "bets": bets,
        "rounds": totals.rounds,
        "exact": not note,
        "note": note,
        "interrupted": totals.interrupted,
    }


def approximations(config: EnvConfig, bets: Sequence[float]) -> Iterator[str]:
    (rules,), seats = config.dealt, config.seats
    if not 0 < rules.max_hands <= MAX_SPLIT_HANDS:
        yield f"resplits are followed to {MAX_SPLIT_HANDS} hands"
    if seats > 1 and len(set(bets)) > 1:
        yield "the best bet is chosen as if no other player's cards would be seen"
