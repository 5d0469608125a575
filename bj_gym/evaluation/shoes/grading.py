"""`ceiling` and `grade_shoe`: the optimal profit over whole shoes, and a policy's share of it."""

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
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import Bets, check_sitting_out, read_bets
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.splits import MAX_SPLIT_HANDS


@dataclass(frozen=True)
class Ceiling(Result):
    """The profit per round of an optimal player who remembers every card, in minimum bets.

    Attributes:
        ev: the mean profit per round.
        stderr: the standard error of `ev`.
        interval: the 95% confidence interval of `ev`.
        bets: the bet sizes that the optimal player could choose from.
        rounds: the number of rounds played.
        exact: False if the estimate has an approximation error as well as its sampling error.
        note: what was approximated.
        interrupted: whether Ctrl-C stopped the estimate early.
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
    """The losses in rounds that began at one true count, rounded down.

    Each loss is divided by the number of all rounds, so the rows add up to the total loss.
    """

    true_count: int
    frequency: float
    betting_loss: float
    playing_loss: float
    insurance_loss: float


@dataclass(frozen=True)
class DepthLoss:
    """The losses in rounds that began in one tenth of the shoe.

    Each loss is divided by the number of all rounds, so the rows add up to the total loss.
    """

    depth: float  # the fraction of the shoe dealt at the start of this tenth
    frequency: float
    betting_loss: float
    playing_loss: float
    insurance_loss: float


@dataclass(frozen=True)
class ShoeGrade(Ceiling):
    """A policy's profit per round over whole shoes, with its regret broken down by cause.

    It also has the fields of `Ceiling`, but `ev` is the policy's own profit. `ceiling`, `regret`
    and `share` each have a standard error, such as `share_stderr`.

    Attributes:
        ceiling: the optimal profit on the shoes that this policy played. A policy's plays affect
            which cards remain, so ceilings differ between policies. Rank policies by `ev`.
        regret: `ceiling - ev`, which is the sum of the three losses.
        share: `ev / ceiling`, or None unless the ceiling is significantly above 0.
        betting_loss: the profit per round that is lost to suboptimal bets.
        playing_loss: the profit per round that is lost to suboptimal plays, at the bets placed.
        insurance_loss: the same, for insurance decisions.
        mistakes: the losses by hand, costliest first.
        by_count: the losses by the true count before the deal, rounded down.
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
        metrics = (
            f"{name}={getattr(self, name):.6f}" for name in ("ev", "stderr", "ceiling", "regret")
        )
        note = "" if self.exact else f", note={self.note!r}"
        return f"ShoeGrade({', '.join(metrics)}, {self.conditions!r}{note})"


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
    """Estimate the ceiling: the profit per round of an optimal player who remembers every card.

    The estimate uses the shoes that arise when basic strategy is played.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        bets: the bet sizes to choose from, in minimum bets. The default is the minimum bet only.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        other_players: the number of other players, from 0 to 6. They play basic strategy and act
            before the player being evaluated.
        precision: the standard error at which to stop, in minimum bets. The default is 0.0003 x
            sqrt(largest bet) / decks.
        threads: the number of threads. The default is one per core. It does not affect the result.
        progress: a callback that is called with the fraction of the work done and the current
            standard error.
        shoes: a fixed number of shoes to play, instead of stopping at a `precision`.

    Returns:
        A `Ceiling`, with the mean profit per round and its standard error.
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
    return Ceiling(**_ceiling_fields(totals, OF_CEILING, player, sampling_config.bets))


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
    """Estimate a policy's profit over whole shoes, and break its regret down by cause.

    Any policy is accepted, including one that bets or has memory. Ctrl-C stops the sampling and
    returns the estimate so far.

    Arguments:
        policy: a built-in policy's name, a model, a function, a file, or anything else that
            `load_policy` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        bets: the bet sizes that the optimal player chooses from. The default is the policy's own. A
            counting system that is given by name also chooses from these bets.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.
        other_players: the number of other players, from 0 to 6. They play basic strategy and act
            before the player being evaluated.
        precision: the standard error at which to stop, in minimum bets. The default is 0.0003 x
            sqrt(largest bet) / decks.
        threads: the number of threads. The default is one per core. It does not affect the result.
        progress: a callback that is called with the fraction of the work done and the current
            standard error.
        shoes: a fixed number of shoes to play, instead of stopping at a `precision`.

    Returns:
        A `ShoeGrade`, with the policy's profit, the ceiling, and the losses from betting, play and
        insurance.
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
            "beyond the bets given; give bets that cover this range"
        )
    totals, sampler = ShoeTotals(), ShoeSampler(player, sampling_config, losses=True)
    totals.gather(sampler, sampling_config, np.stack([WON, REGRET]), progress)
    (ceiling_ev, ceiling_stderr), (regret, regret_error) = (
        totals.ratio(OF_CEILING),
        totals.ratio(REGRET),
    )
    share = totals.ratio(WON, OF_CEILING) if ceiling_ev > Z95 * ceiling_stderr else (None, None)
    by_count, by_depth = (
        enumerate(totals.by_count().tolist()),
        enumerate(totals.by_depth().tolist()),
    )
    return ShoeGrade(
        **_ceiling_fields(totals, WON, player, sampling_config.bets),
        ceiling=ceiling_ev,
        ceiling_stderr=ceiling_stderr,
        regret=regret,
        regret_stderr=regret_error,
        share=share[0],
        share_stderr=share[1],
        betting_loss=totals.ratio(IN_BETTING)[0],
        playing_loss=totals.ratio(IN_PLAY)[0],
        insurance_loss=totals.ratio(IN_INSURANCE)[0],
        mistakes=Records(totals.mistakes()),
        by_count=Records(
            CountLoss(bucket - MAX_TALLIED, frequency, *losses)
            for bucket, (frequency, _, *losses) in by_count
            if frequency
        ),
        by_depth=Records(
            DepthLoss(tenth / DEPTHS, frequency, *losses)
            for tenth, (frequency, _, *losses) in by_depth
            if frequency
        ),
    )


class StoppingRule(NamedTuple):
    """When to stop sampling, as the user gave it. `read_sampling_config` validates it."""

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
    if precision is None:  # Fewer decks and larger bets both raise the variance.
        return 3e-4 * math.sqrt(max(bets)) / rules.deck_count
    return as_float("precision, a share of a bet such as 0.02%,", precision, 1e-9, 1)


def _ceiling_fields(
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
    """Yield a description of each approximation that a whole-shoe estimate would make here."""
    (rules,), seats = config.dealt, config.seats
    if not 0 < rules.max_hands <= MAX_SPLIT_HANDS:
        yield f"resplits are computed only up to {MAX_SPLIT_HANDS} hands"
    if seats > 1 and len(set(bets)) > 1:
        yield "the best bet is chosen as if no other player's cards would be seen"
