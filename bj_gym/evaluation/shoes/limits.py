"""Checks for table conditions under which the solver is biased and only simulation is valid."""

from functools import lru_cache

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.game.cards import full_shoe
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.solver.game import may_run_out
from bj_gym.strategy.chart import basic_strategy

_MAX_EXHAUSTED_RATE = 5e-4
"""The tolerated fraction of rounds in which the shoe runs out.

The solver does not model the discards, so its error in such a round is about a fifth of a bet.
"""
_TABLES, _ROUNDS = 4096, 48


def shoe_runs_out(config: EnvConfig) -> bool:
    """Whether the shoe runs out within a round often enough to matter."""
    return _exhausted_rate(config.dealt[0], config.other_players) > _MAX_EXHAUSTED_RATE


def is_solvable(config: EnvConfig) -> bool:
    return not (config.hides_cards or shoe_runs_out(config))


def check_solvable(config: EnvConfig) -> None:
    config.check_hides_no_cards("an estimate through whole shoes")
    if shoe_runs_out(config):
        raise InputError(
            "at this penetration the shoe often runs out within a round, which an estimate through "
            "whole shoes cannot model; use simulate, or lower the penetration"
        )


@lru_cache(maxsize=64)
def _exhausted_rate(rules: Rules, others: int) -> float:
    """Estimate the fraction of rounds in which the shoe runs out of cards."""
    last_shoe = (1 - rules.penetration) * np.array(full_shoe(rules.deck_count))
    if rules.infinite or not may_run_out(last_shoe, others + 2):
        return 0
    player = basic_strategy(rules).bound_to(EnvConfig((rules,), other_players=others))
    lockstep, exhausted = Lockstep(player, _TABLES, seed=0), 0
    for _ in range(_ROUNDS):
        lockstep.open()
        lockstep.play(player)
        exhausted += int(lockstep.tables["ran_dry"].sum())
    return exhausted / _TABLES / _ROUNDS
