"""A policy's lead over basic strategy, and the verdict on which policy is best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bj_gym._compiled.records import Array
from bj_gym.evaluation.exact.grading import Grade, grade_round
from bj_gym.evaluation.paired_decisions import DecisionSolver, differences, joined
from bj_gym.evaluation.results import MIN_SAMPLES, Z95
from bj_gym.evaluation.rollout.lockstep import Lockstep, Steps
from bj_gym.evaluation.rollout.simulation import SimulationConfig, play_paired
from bj_gym.evaluation.shoes.grading import (
    StoppingRule,
    approximations,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.evaluation.shoes.limits import is_solvable
from bj_gym.game.env_config import EnvConfig, read_config
from bj_gym.game.wagers import Bets
from bj_gym.policy.bound import BoundPolicy
from bj_gym.strategy.chart import basic_strategy

BASIC = "basic strategy"
ROUNDS = 500_000
"""The default length of a comparison's simulation."""
MAX_SHOES = 4096
_MAX_TABLES, _ROUNDS_PER_TABLE = 2048, 64


@dataclass(frozen=True)
class Lead:
    """How much more one policy wins per round than another, in minimum bets.

    Attributes:
        ev: the mean difference in profit.
        stderr: the standard error of `ev`, or 0 if `ev` is exact.
        method: how the lead was measured. "exact" is computed by the solver. "valued decisions"
            compares the solver's values of the plays on which the policies differ. "solved shoes"
            is the difference of two `grade_shoe` estimates. "real money" uses simulated payouts.
    """

    ev: float
    stderr: float
    interval: tuple[float, float]
    method: str

    @classmethod
    def of(cls, ev: float, stderr: float, method: str) -> "Lead":
        return cls(ev, stderr, (ev - Z95 * stderr, ev + Z95 * stderr), method)


def table_config(config: EnvConfig, bets: Bets = None) -> EnvConfig:
    """The default env at the same table: with the same rules, shuffle and other players."""
    table = {name: getattr(config, name) for name in ("rules", "shuffle", "other_players")}
    return read_config(table | ({"bets": bets, "episode": "round"} if bets else {}))


def basic_player(config: EnvConfig, bets: Bets = None) -> BoundPolicy:
    """Basic strategy at the table of `config`. It places the smallest of `bets`, or else 1."""
    return basic_strategy(config.rules).bound_to(table_config(config, bets))


def is_same_player(player: BoundPolicy, basic: BoundPolicy) -> bool:
    return player.table is basic.table and player.bets == basic.bets


def lead_over_basic(
    player: BoundPolicy, basic: BoundPolicy, graded: Grade | None, sim_config: SimulationConfig
) -> Lead:
    """Measure the lead over `basic` by the least noisy method that applies.

    `basic` is basic strategy with a flat bet, under the same table conditions.
    """
    config, (bet,) = player.config, basic.bets
    same_flat_bet = set(player.bets) == {bet}
    if is_same_player(player, basic):
        return Lead.of(0, 0, "exact")
    if same_flat_bet and graded and graded.exact and config.starts_from_full_shoe:
        return Lead.of(bet * (graded.ev - grade_round(basic).ev), 0, "exact")
    if not can_value_decisions(config):
        _, lead = play_paired(player, basic, sim_config)
        assert lead
        return Lead.of(lead.ev, lead.stderr, "real money")
    if same_flat_bet:
        tables = min(max(sim_config.rounds // _ROUNDS_PER_TABLE, MIN_SAMPLES), _MAX_TABLES)
        return lead_by_valued_decisions(
            player, basic, tables, _ROUNDS_PER_TABLE, sim_config.seed, sim_config.threads
        )
    return _by_solved_shoes(player, basic, sim_config)


def can_value_decisions(config: EnvConfig) -> bool:
    """Whether the solver values every decision at this table without approximating."""
    return is_solvable(config) and not any(approximations(config, (1,)))


def lead_by_valued_decisions(
    player: BoundPolicy, basic: BoundPolicy, tables: int, rounds: int, seed: int, threads: int
) -> Lead:
    """Play the same rounds with both policies, and compare their regrets where they differ."""
    lockstep = Lockstep(player, tables, seed, stream=1)
    first, differing = lockstep.first_rounds(), []
    for round_index in range(first.max() + rounds):
        player_log: list[Steps] = []
        basic_log: list[Steps] = []
        lockstep.open()
        lockstep.play(basic, on_clones=True, log=basic_log)
        lockstep.play(player, log=player_log)
        is_counted = (first <= round_index) & (round_index < first + rounds)
        differing.append(differences(player_log, basic_log, is_counted))
    leads = DecisionSolver(player.rules, threads).leads(joined(differing), tables)
    return mean_lead(basic.bets[0] * leads / rounds)


def mean_lead(leads: Array) -> Lead:
    """Average the leads that `DecisionSolver` found at independent tables."""
    stderr = leads.std(ddof=1) / math.sqrt(len(leads))
    return Lead.of(float(leads.mean()), float(stderr), "valued decisions")


def _by_solved_shoes(player: BoundPolicy, basic: BoundPolicy, sim_config: SimulationConfig) -> Lead:
    stopping_rule = StoppingRule(shoes=min(max(sim_config.rounds // 64, MIN_SAMPLES), MAX_SHOES))
    player_grade, basic_grade = (
        grade_shoes(policy, read_sampling_config(policy, None, sim_config.seed, stopping_rule))
        for policy in (player, replace(basic, name=BASIC))
    )
    if player_grade.interrupted or basic_grade.interrupted:
        raise KeyboardInterrupt
    return Lead.of(
        player_grade.ev - basic_grade.ev,
        math.hypot(player_grade.stderr, basic_grade.stderr),
        "solved shoes",
    )


def verdict(leads: Mapping[str, Lead]) -> str:
    """Say in one sentence which is best among these policies and basic strategy.

    `leads` holds each policy's lead over basic strategy. No key may equal `BASIC`.
    """
    leads = {**leads, BASIC: Lead.of(0, 0, "exact")}
    if len(leads) == 1:
        return "Only basic strategy was played."
    best, second, *_ = sorted(leads, key=lambda name: (-leads[name].ev, -leads[name].stderr, name))

    def against(name: str, unit: str) -> str:
        gap = leads[best].ev - leads[name].ev
        error = Z95 * math.hypot(leads[best].stderr, leads[name].stderr)
        if not math.isfinite(error):
            return f"there are too few rounds to tell {best} from {name}"
        if gap <= error + 1e-12:
            return (
                f"the gap between {best} and {name} is within the margin of error "
                f"({error:.3%}{unit})"
            )
        return f"{best} beats {name} by {gap:.3%}{unit}"

    sentence = against(second, " of a bet per round")
    if BASIC not in (best, second):
        sentence += f"; {against(BASIC, '')}"
    is_users_name = best != BASIC and sentence.startswith(f"{best} beats")
    return f"{sentence[0] if is_users_name else sentence[0].upper()}{sentence[1:]}."
