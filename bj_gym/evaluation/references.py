"""The fixed players that a policy is measured against. They depend only on the table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from bj_gym._system.disk_cache import disk_cached
from bj_gym.evaluation.advice import EVERY_CARD, AdviceTable, Observed, advice_tables
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.evaluation.leads import MAX_SHOES, ROUNDS, Lead, basic_player, lead_over_basic
from bj_gym.evaluation.rollout.simulation import DEFAULT_BANKROLL, SimulationConfig, play_rounds
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.shoe_play import ShoePlay
from bj_gym.evaluation.shoes.grading import StoppingRule, ceiling, grade_shoes, read_sampling_config
from bj_gym.evaluation.shoes.limits import is_solvable
from bj_gym.game.env_config import EnvConfig
from bj_gym.policy.bound import BoundPolicy
from bj_gym.strategy.perfect import PerfectPlayer

PERFECT = "perfect"
_UNSOLVED_ROUNDS = 50_000_000
"""The rounds that give basic strategy's mean win at a table that cannot be solved."""


@dataclass(frozen=True)
class Reference:
    """An advice table, or perfect play, at the table of an `Evaluation`.

    Attributes:
        name: the counting system's name, or "perfect".
        label: its name in tables and plots, which tells apart references with different bets.
        observes: what it observes, in words.
        bets: the bet sizes that it chooses from.
        over_basic: its `Lead` over basic strategy.
        shoe_agreement: the share of its decisions on which it plays basic strategy.
        simulation: an advice table's results with the actual payouts, if those were simulated.
        lead: its `Lead` over basic strategy in that simulation.
    """

    name: str
    label: str
    observes: str
    bets: tuple[float, ...]
    over_basic: Lead
    shoe_agreement: float
    simulation: Simulation | None = None
    lead: Lead | None = None
    table: AdviceTable | None = field(default=None, repr=False, metadata={"json": False})


def references_for(players: Sequence[BoundPolicy], basic: BoundPolicy) -> list[Reference]:
    """The advice tables that suit the players, and perfect play at each player's range of bets."""
    tables = dict.fromkeys(table for player in players for table in advice_tables(player))
    ranges = dict.fromkeys(tuple(sorted({min(p.bets), max(p.bets)})) for p in players)
    references = [_table_reference(table, basic.config) for table in tables]
    if is_solvable(basic.config):
        references += [_perfect_reference(bets, basic.config) for bets in ranges]
    if len({player.bets for player in players}) == 1:
        return references
    return [replace(each, label=f"{each.label}, {_bets_in_words(each)}") for each in references]


def _bets_in_words(reference: Reference) -> str:
    bets = reference.bets
    if len(bets) == 1:
        return "flat bet" if bets == (1,) else f"bet {bets[0]:g}"
    return "bets " + ("," if reference.table else " to ").join(f"{bet:g}" for bet in bets)


def _table_reference(table: AdviceTable, config: EnvConfig) -> Reference:
    def measure() -> tuple[Lead, float]:
        player = table.player(config)
        lead = lead_over_basic(player, _basic(config), None, _sim_config(ROUNDS))
        return lead, ShoePlay(player, 0, ROUNDS).agreement

    name, figures = table.system.name, _cached((table, config), measure)
    label = f"{name} table{' with aces' * table.counts_aces}"
    return Reference(name, label, str(table.observed), table.bets, *figures, table=table)


def _perfect_reference(bets: tuple[float, ...], config: EnvConfig) -> Reference:
    def measure() -> tuple[Lead, float]:
        player = PerfectPlayer(config.rules).bound_to(replace(config, bets=()))
        return _perfect_lead(bets, config), ShoePlay(player, 0, ROUNDS).agreement

    observes = str(Observed(cards=EVERY_CARD))
    return Reference(PERFECT, "perfect play", observes, bets, *_cached((bets, config), measure))


def _perfect_lead(bets: tuple[float, ...], config: EnvConfig) -> Lead:
    (bet,), (basic_win, basic_regret) = _basic(config).bets, _basic_figures(config)
    if bets == (bet,):
        return basic_regret
    if basic_win.method == "exact":
        optimal = (basic_win.ev + basic_regret.ev) / bet
        return Lead.of(max(each * optimal for each in bets) - basic_win.ev, 0, "exact")
    best = ceiling(config.dealt[0], bets, other_players=config.other_players, shoes=MAX_SHOES)
    if best.interrupted:
        raise KeyboardInterrupt
    return Lead.of(
        best.ev - basic_win.ev, math.hypot(best.stderr, basic_win.stderr), "solved shoes"
    )


def basic_mean_win(config: EnvConfig) -> Lead:
    """Basic strategy's mean win per round at this table, by the least noisy method that applies."""

    def measure() -> tuple[Lead, float]:
        if is_solvable(config):
            return _basic_figures(config)[0], 1
        played = play_rounds(_basic(config), _sim_config(_UNSOLVED_ROUNDS))
        return Lead.of(played.ev, played.stderr, "real money"), 1

    return _cached(config, measure)[0]


@lru_cache(maxsize=8)
def _basic_figures(config: EnvConfig) -> tuple[Lead, Lead]:
    """Basic strategy's mean win, and its regret, which is the lead of perfect play."""
    basic = _basic(config)
    (bet,) = basic.bets
    if config.starts_from_full_shoe and (exact := grade_round(basic)).exact:
        return Lead.of(bet * exact.ev, 0, "exact"), Lead.of(bet * exact.regret, 0, "exact")
    graded = grade_shoes(basic, read_sampling_config(basic, None, 0, StoppingRule(shoes=MAX_SHOES)))
    if graded.interrupted:
        raise KeyboardInterrupt
    return (
        Lead.of(graded.ev, graded.stderr, "solved shoes"),
        Lead.of(graded.regret, graded.regret_stderr, "solved shoes"),
    )


def _basic(config: EnvConfig) -> BoundPolicy:
    return basic_player(config, config.bets)


def _sim_config(rounds: int) -> SimulationConfig:
    return SimulationConfig.read(rounds, 0, DEFAULT_BANKROLL)


def _cached(key: object, measure: Callable[[], tuple[Lead, float]]) -> tuple[Lead, float]:
    """A player's `Lead` and its agreement with basic strategy, from the disk cache if possible."""

    def as_arrays() -> dict[str, np.ndarray]:
        lead, agreement = measure()
        figures = lead.ev, lead.stderr, agreement
        return {"figures": np.array(figures, float), "method": np.array(lead.method)}

    stored = disk_cached(("reference", key), as_arrays)
    ev, stderr, agreement = stored["figures"].tolist()
    return Lead.of(ev, stderr, str(stored["method"])), agreement
