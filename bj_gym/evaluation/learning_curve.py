"""Measurements that are quick enough for each point of a learning curve."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from bj_gym._compiled.records import Array, join_records
from bj_gym.evaluation.exact.grading import Grade, exact_grade
from bj_gym.evaluation.leads import (
    Lead,
    basic_player,
    can_value_decisions,
    lead_over_basic,
    mean_lead,
)
from bj_gym.evaluation.paired_decisions import DecisionSolver, differences
from bj_gym.evaluation.rollout.lockstep import Lockstep, Steps, select_steps
from bj_gym.evaluation.rollout.simulation import DEFAULT_BANKROLL, SimulationConfig
from bj_gym.evaluation.shoes.grading import (
    ShoeGrade,
    StoppingRule,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.policy.bound import BoundPolicy

_MIN_ROUNDS, _MAX_ROUNDS = 512, 28_672
_TARGET_STDERR, _TARGET_SHARE = 1.1e-4, 0.25
"""A point's standard error need be no smaller than this many bets, or this share of the lead."""


def quick_grade(player: BoundPolicy, shoes: int, *, with_bets: bool) -> Grade | ShoeGrade:
    """Grade one round exactly if possible, or else estimate on a small, fixed set of shoes."""
    exact = None if with_bets and len(player.bets) > 1 else exact_grade(player)
    return exact or grade_shoes(
        player, read_sampling_config(player, None, 0, StoppingRule(shoes=shoes, threads=1))
    )


class LeadTracker:
    """Measures the lead over basic strategy again and again, for a flat bettor that is learning."""

    def __init__(self) -> None:
        self._samples: list[_FixedRounds] = []

    def lead(self, players: Sequence[BoundPolicy]) -> Lead:
        """The mean lead of one policy, given bound to each of its casinos."""
        casinos = len(players)
        self._samples = self._samples or [
            _FixedRounds(player, place, casinos) for place, player in enumerate(players)
        ]
        leads = list(map(_FixedRounds.lead, self._samples, players))
        stderr = math.hypot(*(lead.stderr for lead in leads)) / casinos
        return Lead.of(fmean(lead.ev for lead in leads), stderr, leads[0].method)


class _FixedRounds:
    """The rounds on which a lead is tracked in one of several `casinos`.

    Basic strategy plays one fixed sample of rounds. The policy plays clones of only those rounds in
    which it disagrees, and a decision that an earlier point solved is not solved again.
    """

    def __init__(self, player: BoundPolicy, seed: int, casinos: int) -> None:
        self._seed, self._max_rounds = seed, max(_MAX_ROUNDS // casinos, _MIN_ROUNDS)
        self._target_stderr = _TARGET_STDERR * math.sqrt(casinos)
        self._basic = basic_player(player.config)
        self._plays_clones = not player.remembers and can_value_decisions(player.config)
        self._solver, self._rng = DecisionSolver(player.rules, 1), np.random.default_rng(0)
        self._rounds = _MIN_ROUNDS
        if self._plays_clones:
            self._sample = Lockstep(self._basic, self._max_rounds, seed, stream=2)
            self._sample.open()
            # The tables are in order of depth, and a point may use only the first few.
            self._order = self._rng.permutation(self._max_rounds)
            self._basic_log = self._play(self._basic, np.arange(self._max_rounds))

    def lead(self, player: BoundPolicy) -> Lead:
        if not self._plays_clones:
            sim_config = SimulationConfig(self._max_rounds, self._seed, DEFAULT_BANKROLL, threads=1)
            return lead_over_basic(player, self._basic, None, sim_config)
        while True:
            lead = mean_lead(self._leads_by_round(player))
            excess = lead.stderr / max(self._target_stderr, _TARGET_SHARE * abs(lead.ev))
            if self._rounds == self._max_rounds or 0 < excess <= 1:
                return lead
            growth = np.clip(excess**2, 1.3, 4) if excess else 4
            self._rounds = min(int(self._rounds * growth), self._max_rounds)

    def _leads_by_round(self, player: BoundPolicy) -> Array:
        basic_log = [select_steps(step, step.tables < self._rounds) for step in self._basic_log]
        rounds, views, advised = zip(*basic_log, strict=True)
        seen = join_records(views)
        chosen = player.choose(seen, self._rng)
        # A policy that samples its actions may disagree in any round.
        samples = (player.choose(seen[:_MIN_ROUNDS], self._rng) != chosen[:_MIN_ROUNDS]).any()
        differs = np.full(self._rounds, samples)
        differs[np.concatenate(rounds)[chosen != np.concatenate(advised)]] = True
        if not differs.any():
            return np.zeros(self._rounds)
        log = self._play(player, np.flatnonzero(differs))
        return self._solver.leads(differences(log, basic_log, differs), self._rounds)

    def _play(self, player: BoundPolicy, rounds: Array) -> list[Steps]:
        log: list[Steps] = []
        self._sample.clone(self._order[rounds]).play(player, log=log)
        return [step._replace(tables=rounds[step.tables]) for step in log]
