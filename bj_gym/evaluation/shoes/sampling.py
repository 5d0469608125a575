"""Plays whole shoes, and estimates each round's optimal value and the policy's regret.

Solving every round would take too long, so a fast model estimates each round's value and each
decision's loss. A small sample of rounds is solved exactly, to correct the model's values. In a
second sample the decisions are valued exactly, to correct the model's losses. Each correction is
divided by the probability with which its round was sampled (the Horvitz-Thompson estimator), so the
result is unbiased whatever the model.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.rollout.lockstep import Lockstep, Steps, select_steps
from bj_gym.evaluation.shoes.control_variate import ControlVariate
from bj_gym.game.actions import HIT, INSURANCE
from bj_gym.game.counting import HI_LO
from bj_gym.game.true_count import count_buckets, counts, new_counter
from bj_gym.policy.bound import NET_COST, SOLVER_COST, TABLE_COST, BoundPolicy
from bj_gym.solver.dealer import removal_of
from bj_gym.solver.decision import decision_values
from bj_gym.solver.hands import EARLY_OFFER, VALUES, all_hands, hand_indices
from bj_gym.strategy.estimates import best_values, value_model
from bj_gym.strategy.perfect import best_bets

ROUNDS, CEILING, BETTING_LOSS, PLAYING_LOSS, INSURANCE_LOSS = range(5)
"""The column indices of the per-round statistics."""
DEPTHS = 10
MIN_BATCHES = 4
_SOLVE_COST, _DECISION_COST = 25_000, 15
"""Computing costs, relative to one round played by a lookup table.

They are constants instead of timings, so that a seed always gives the same result.
"""


class SampledRows(NamedTuple):
    """The indices of sampled rounds, and the probability with which each was sampled."""

    rows: Array
    probs: Array


class ValuedDecisions(NamedTuple):
    """Sampled decisions that the solver has valued.

    `weights` are the inverse sampling probabilities. `losses` are in minimum bets, and are already
    multiplied by the weights.
    """

    views: Array
    played: Array
    best: Array
    losses: Array
    weights: Array


class Rounds(NamedTuple):
    """The rounds of a batch of played shoes."""

    shoe_of: Array
    before: Array  # the view before the deal
    bets: Array
    steps: list[Steps]  # only steps with a choice; their `tables` field holds the round's index
    richness: Array  # [shoe]: the control variate


class ShoeBatch(NamedTuple):
    columns: Array  # [round, column]
    shoe_of: Array
    count_of: Array  # the round's bucket of true counts
    depth_of: Array  # the tenth of the shoe in which the round began
    richness: Array  # [shoe]: the control variate
    valued: ValuedDecisions | None


@dataclass
class _RoundSampler:
    """Samples rounds for a costly measurement, at the rate that reduces the error fastest."""

    cost: float
    min_samples: int
    max_samples: int
    squares: float = 0.0
    rounds: float = 0.0

    def draw(
        self, sizes: Array, noise: float, target_stderr: float, rng: np.random.Generator
    ) -> SampledRows:
        """Sample rounds with probabilities proportional to `sizes`.

        `noise` is a round's variance without this measurement, divided by the cost of playing the
        round. No more rounds are sampled than `target_stderr` requires, subject to `min_samples`.
        """
        self._shares = sizes / sizes.mean()
        variance = self.squares / self.rounds if self.rounds else 0.0
        best = len(sizes) * math.sqrt(variance / self.cost / max(noise, 1e-30))
        num_samples = np.clip(
            min(best, variance / target_stderr**2 / 2), self.min_samples, self.max_samples
        )
        probs = np.minimum(num_samples / len(sizes) * self._shares, 1)
        rows = np.flatnonzero(rng.random(len(sizes)) < probs)
        return SampledRows(rows, probs[rows])

    def update(self, drawn: SampledRows, measured: Array) -> None:
        """Update the variance estimate with the measurements of the sampled rounds."""
        self.squares += float((measured**2 / self._shares[drawn.rows] / drawn.probs).sum())
        self.rounds += len(self._shares)


@dataclass(frozen=True)
class SamplingConfig:
    """The validated settings of a whole-shoe estimate, including when to stop."""

    bets: tuple[float, ...]  # the optimal player's bet sizes
    seed: int
    threads: int
    precision: float  # the target standard error
    shoes: int | None = None  # a fixed number of shoes, which overrides either precision
    share_precision: float | None = None  # a target for the share of the ceiling instead


class ShoeSampler:
    def __init__(
        self, player: BoundPolicy, sampling_config: SamplingConfig, *, losses: bool
    ) -> None:
        self._player, self._rules, self._seats = player, player.rules, player.config.seats
        self._sampling_config, self._threads = sampling_config, sampling_config.threads
        self._values_decisions = losses or self._seats > 1
        # Bets do not affect the cards, so a slow policy is asked for bets only in solved rounds.
        self._is_slow = player.cost >= SOLVER_COST
        (dealt,) = player.config.dealt
        self.tables = {TABLE_COST: 8192, NET_COST: 4096}.get(player.cost, 256)
        if not dealt.penetration or dealt.infinite:
            self.tables = 8192
        self._model = value_model(dealt, sampling_config.threads)
        self._richness = ControlVariate(dealt, self._model, sampling_config.bets)
        self._solves = _RoundSampler(_SOLVE_COST, 16, 100)
        self._decisions = _RoundSampler(_DECISION_COST, 4000, 40_000)

    def batch(self, batch_index: int, tables: int) -> ShoeBatch:
        """Play one shoe at each of `tables` tables, and estimate the statistics of every round."""
        rng, played = (
            np.random.default_rng([self._sampling_config.seed, batch_index, 1]),
            self._play(batch_index, tables),
        )
        shoes, columns = played.before["unseen"], np.zeros((len(played.bets), 5))
        estimates = np.concatenate(
            [self._model(part) for part in np.array_split(shoes, len(shoes) // 512 + 1)]
        )
        optimal_bets = best_bets(estimates, self._sampling_config.bets)
        if self._is_slow:
            played = played._replace(bets=optimal_bets)
        columns[:, ROUNDS], columns[:, CEILING] = 1, optimal_bets * estimates
        columns[:, BETTING_LOSS] = (optimal_bets - played.bets) * estimates
        estimated_losses = self._estimate_losses(played)
        noise = self._noise(played, played.bets * estimates - estimated_losses.sum(axis=1))
        self._correct_values(columns, played, optimal_bets, noise, rng)
        valued = None
        if self._values_decisions:
            sizes = np.maximum(played.bets, 1)
            drawn = self._decisions.draw(sizes, noise, self._sampling_config.precision, rng)
            valued = self._add_losses(columns, played, drawn, estimated_losses, optimal_bets)
        counter = new_counter(self._player.count or HI_LO, self._rules.deck_count)
        count_info = counts(played.before, counter)
        return ShoeBatch(
            columns,
            played.shoe_of,
            count_buckets(count_info.true, MAX_TALLIED),
            np.minimum(count_info.depletion * DEPTHS + 1e-9, DEPTHS - 1).astype(int),
            played.richness,
            valued,
        )

    def _estimate_losses(self, played: Rounds) -> Array:
        """Return the model's estimate of each round's playing and insurance losses, [round, 2]."""
        estimated_losses = np.zeros((len(played.bets), 2))
        if self._values_decisions and not self._is_slow:
            for rounds, views, actions in played.steps:
                losses = self._model.losses(views, actions) * played.bets[rounds]
                estimated_losses[rounds, views["legal"] >> INSURANCE & 1] += losses
        return estimated_losses

    def _noise(self, played: Rounds, profits: Array) -> float:
        """Return a round's variance after the control variate, divided by the cost of a round."""
        by_shoe, richness = np.bincount(played.shoe_of, profits - profits.mean()), played.richness
        unexplained = by_shoe - richness * (richness @ by_shoe) / max(
            float(richness @ richness), 1e-30
        )
        return float(unexplained @ unexplained / len(profits) / self._player.cost)

    def _correct_values(
        self,
        columns: Array,
        played: Rounds,
        optimal_bets: Array,
        noise: float,
        rng: np.random.Generator,
    ) -> None:
        shoes = played.before["unseen"]
        sizes = np.maximum(np.maximum(optimal_bets, played.bets), 1) * self._model.spread(shoes)
        rows, probs = drawn = self._solves.draw(sizes, noise, self._sampling_config.precision, rng)
        exact = best_values(self._rules, shoes[rows], self._threads)
        best, placed = best_bets(exact, self._sampling_config.bets), played.bets[rows]
        if self._is_slow and len(rows):
            placed = self._player.choose_bets(played.before[rows], rng)
        residuals = np.stack([best * exact, (best - placed) * exact], axis=1)
        residuals -= columns[rows, CEILING:PLAYING_LOSS]
        columns[rows, CEILING:PLAYING_LOSS] += residuals / probs[:, None]
        self._solves.update(drawn, np.abs(residuals).max(axis=1))

    def _play(self, batch_index: int, tables: int) -> Rounds:
        lockstep = Lockstep(
            self._player, tables, self._sampling_config.seed, batch_index, staggered=False
        )
        in_play, steps, parts, rounds = np.arange(tables), [], [], 0
        while len(in_play):
            lockstep.open()
            if not rounds:
                richness = self._richness(lockstep.tables["cards"])
            log: list[Steps] = []
            fixed_bets = np.ones(tables) if self._is_slow else None
            bets = lockstep.play(self._player, log=log, bets=fixed_bets).bets
            parts.append((in_play, copy_records(lockstep.before_deal, in_play), bets[in_play]))
            round_of = np.full(tables, -1)
            round_of[in_play] = rounds + np.arange(len(in_play))
            for step in log:
                is_decision = (round_of[step.tables] >= 0) & (step.views["legal"] != ONLY_STAND)
                steps.append(select_steps(step._replace(tables=round_of[step.tables]), is_decision))
            rounds, in_play = rounds + len(in_play), in_play[~lockstep.tables["spent"][in_play]]
        shoe_of, before, placed = zip(*parts, strict=True)
        return Rounds(
            np.concatenate(shoe_of), join_records(before), np.concatenate(placed), steps, richness
        )

    def _add_losses(
        self,
        columns: Array,
        played: Rounds,
        drawn: SampledRows,
        estimated_losses: Array,
        optimal_bets: Array,
    ) -> ValuedDecisions:
        weights, bets = np.zeros(len(columns)), played.bets
        weights[drawn.rows] = 1 / drawn.probs
        chosen = [select_steps(step, weights[step.tables] > 0) for step in played.steps]
        rounds, actions = (np.concatenate([step[place] for step in chosen]) for place in (0, 2))
        views = join_records([step.views for step in chosen])
        values = decision_values(self._rules, views, self._threads)
        losses = (np.nanmax(values, axis=1) - values[np.arange(len(views)), actions]) * bets[rounds]
        exact = np.zeros_like(estimated_losses)
        np.add.at(exact, (rounds, views["legal"] >> INSURANCE & 1), losses)
        # If the policy is better than the model, the model's estimates only add noise.
        helps = weights**2 @ (exact - estimated_losses) ** 2 < weights**2 @ exact**2
        residuals = exact - estimated_losses * helps
        columns[:, PLAYING_LOSS:] = estimated_losses * helps + weights[:, None] * residuals
        self._decisions.update(drawn, residuals[drawn.rows].sum(axis=1))
        if self._seats > 1:
            gains = weights[rounds] * self._information_gains(
                views, values, rounds, played.before["unseen"]
            )
            np.add.at(columns[:, CEILING], rounds, gains * optimal_bets[rounds])
            np.add.at(columns[:, BETTING_LOSS], rounds, gains * (optimal_bets - bets)[rounds])
        best = np.nanargmax(values, axis=1)
        return ValuedDecisions(views, actions, best, losses * weights[rounds], weights[rounds])

    def _information_gains(self, views: Array, values: Array, rounds: Array, shoes: Array) -> Array:
        """Return how much seeing the other players' cards adds to each opening hand's value."""
        opening = np.flatnonzero((views["length"] == 2) & (views["held"] == 1))
        alone, gains = copy_records(views, opening), np.zeros(len(views))
        in_view = all_hands().counts[hand_indices(alone["key"])] + (alone["up"][:, None] == VALUES)
        alone["unseen"] = np.maximum(shoes[rounds[opening]] - removal_of(self._rules) * in_view, 0)
        # After an offer of early surrender, only the cards drawn since are new information.
        offers = {
            rounds[row]: views["unseen"][row]
            for row in np.flatnonzero(views["legal"] == EARLY_OFFER)
        }
        for row in np.flatnonzero(
            (alone["legal"] >> HIT & 1 == 1) & np.isin(rounds[opening], list(offers))
        ):
            alone["unseen"][row] = offers[rounds[opening[row]]]
        without = decision_values(self._rules, alone, self._threads)
        gains[opening] = np.nanmax(values[opening], axis=1) - np.nanmax(without, axis=1)
        return gains
