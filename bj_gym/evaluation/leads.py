"""A policy's lead over basic strategy, by the least noisy measure that applies; and who is best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.actions import PLAYS
from bj_gym.evaluation.exact.grading import Grade, grade_round
from bj_gym.evaluation.results import MIN_SAMPLES, Z95
from bj_gym.evaluation.rollout.lockstep import Lockstep, Steps
from bj_gym.evaluation.rollout.simulation import SimulationConfig, play_paired
from bj_gym.evaluation.shoes.grading import (
    StoppingRule,
    approximations,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.evaluation.shoes.limits import runs_dry
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.decision import decision_values

BASIC = "basic strategy"
_MAX_TABLES, _ROUNDS_A_TABLE, _MAX_SHOES = 2048, 64, 4096


@dataclass(frozen=True)
class Lead:
    """What one policy wins in a round beyond another, in minimum bets.

    Attributes:
        ev: the mean.
        stderr: its standard error; 0 where it is exact.
        method: "exact", "valued decisions", "solved shoes" or "real money".
    """

    ev: float
    stderr: float
    interval: tuple[float, float]
    method: str

    @classmethod
    def of(cls, ev: float, stderr: float, method: str) -> "Lead":
        return cls(ev, stderr, (ev - Z95 * stderr, ev + Z95 * stderr), method)


def is_same_player(player: BoundPolicy, basic: BoundPolicy) -> bool:
    return player.table is basic.table and player.bets == basic.bets


def lead_over_basic(
    player: BoundPolicy, basic: BoundPolicy, graded: Grade | None, sim_config: SimulationConfig
) -> Lead:
    """The lead over `basic`, which is basic strategy at the same table, with a flat bet."""
    config, (bet,) = player.config, basic.bets
    bets_alike = set(player.bets) == {bet}
    if is_same_player(player, basic):
        return Lead.of(0, 0, "exact")
    if bets_alike and graded and graded.exact and config.deals_afresh:
        return Lead.of(bet * (graded.ev - grade_round(basic).ev), 0, "exact")
    if config.hides_cards or runs_dry(config) or any(approximations(config, (1,))):
        _, lead = play_paired(player, basic, sim_config)
        assert lead
        return Lead.of(lead.ev, lead.stderr, "real money")
    if bets_alike:
        return _by_valued_decisions(player, basic, sim_config)
    return _by_solved_shoes(player, basic, sim_config)


def _by_valued_decisions(
    player: BoundPolicy, basic: BoundPolicy, sim_config: SimulationConfig
) -> Lead:
    """Both play the same rounds. Where they differ, each is charged what its decisions give up."""
    tables = min(max(sim_config.rounds // _ROUNDS_A_TABLE, MIN_SAMPLES), _MAX_TABLES)
    room = Lockstep(player, tables, sim_config.seed, stream=1)
    first, charged = room.first_rounds(), []
    for number in range(first.max() + _ROUNDS_A_TABLE):
        own: list[Steps] = []
        theirs: list[Steps] = []
        room.open()
        room.play(basic, on_clones=True, log=theirs)
        room.play(player, log=own)
        counts = (first <= number) & (number < first + _ROUNDS_A_TABLE)
        counts &= _trails(own, tables) != _trails(theirs, tables)
        for sign, log in ((-1, own), (1, theirs)):
            for step in log:
                kept = counts[step.tables]
                views, signs = copy_records(step.views, kept), np.full(kept.sum(), sign)
                charged.append((views, step.tables[kept], step.actions[kept].astype(int), signs))
    views, *columns = zip(*charged, strict=True)
    at, actions, signs = map(np.concatenate, columns)
    values = decision_values(player.rules, join_records(views), sim_config.threads)
    losses = np.nanmax(values, axis=1) - values[np.arange(len(at)), actions]
    by_table = basic.bets[0] * np.bincount(at, signs * losses, tables) / _ROUNDS_A_TABLE
    stderr = by_table.std(ddof=1) / math.sqrt(tables)
    return Lead.of(float(by_table.mean()), float(stderr), "valued decisions")


def _trails(log: list[Steps], tables: int) -> Array:
    """A number for each table, whose digits are the plays that were made there."""
    trails = np.zeros(tables, np.int64)
    for step in log:
        trails[step.tables] = trails[step.tables] * (PLAYS + 1) + step.actions.astype(int) + 1
    return trails


def _by_solved_shoes(player: BoundPolicy, basic: BoundPolicy, sim_config: SimulationConfig) -> Lead:
    stopping_rule = StoppingRule(shoes=min(max(sim_config.rounds // 64, MIN_SAMPLES), _MAX_SHOES))
    own, theirs = (
        grade_shoes(each, read_sampling_config(each, None, sim_config.seed, stopping_rule))
        for each in (player, replace(basic, name=BASIC))
    )
    if own.interrupted or theirs.interrupted:
        raise KeyboardInterrupt
    return Lead.of(own.ev - theirs.ev, math.hypot(own.stderr, theirs.stderr), "solved shoes")


def verdict(leads: Mapping[str, Lead]) -> str:
    """One sentence on who is best, of basic strategy and these players, who have other names."""
    leads = {**leads, BASIC: Lead.of(0, 0, "exact")}
    if len(leads) == 1:
        return "Only basic strategy was played."
    best, second, *_ = sorted(leads, key=lambda name: (-leads[name].ev, -leads[name].stderr, name))

    def against(name: str, unit: str) -> str:
        gap = leads[best].ev - leads[name].ev
        error = Z95 * math.hypot(leads[best].stderr, leads[name].stderr)
        if not math.isfinite(error):
            return f"there is too little to tell {best} from {name}"
        if gap <= error + 1e-12:
            return f"the gap between {best} and {name} is within its error, {error:.3%}{unit}"
        return f"{best} beats {name} by {gap:.3%}{unit}"

    sentence = against(second, " of a bet a round")
    if BASIC not in (best, second):
        sentence += f"; {against(BASIC, '')}"
    is_users_name = best != BASIC and sentence.startswith(f"{best} beats")
    return f"{sentence[0] if is_users_name else sentence[0].upper()}{sentence[1:]}."
