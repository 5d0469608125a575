"""Plays whole shoes, and estimates their rounds' best value and what a policy loses of it.

Solving every round would take too long. So a quick model estimates each round's value and what each
decision loses. A few rounds, drawn with known chances, are solved and stand for the model's misses;
a few more have their decisions valued, likewise. Dividing by those chances (Horvitz and Thompson's
estimator) leaves no bias, whatever the model.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.actions import HIT, INSURANCE
from bj_gym.counting import HI_LO
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.rollout.lockstep import Lockstep, Steps
from bj_gym.evaluation.shoes.control_variate import ControlVariate
from bj_gym.policy.bound import NET_COST, SOLVER_COST, TABLE_COST, BoundPolicy
from bj_gym.solver.dealer import removal_of
from bj_gym.solver.decision import decision_values
from bj_gym.solver.hands import EARLY_OFFER, VALUES, all_hands, places_of
from bj_gym.strategy.estimates import best_values, value_model
from bj_gym.strategy.perfect import best_bets
from bj_gym.true_count import count_buckets, counts, new_counter

ROUNDS, CEILING, BETTING_LOSS, PLAYING_LOSS, INSURANCE_LOSS = range(5)
"""The columns of what is added up."""
DEPTHS = 10
MIN_BATCHES = 4
_SOLVE_COST, _DECISION_COST = 25_000, 15
"""In rounds of a lookup table. Costs are not timed, so that a seed gives one result."""


class SampledRows(NamedTuple):
    rows: Array
    probs: Array


class ValuedDecisions(NamedTuple):
    """Decisions that were valued. Each stands for `weights` like it, as its loss does, in money."""

    views: Array
    played: Array
    best: Array
    losses: Array
    weights: Array


class Rounds(NamedTuple):
    """Whole shoes as they were played, by round."""

    shoe_of: Array
    before: Array  # the view before the deal
    bets: Array
    steps: list[Steps]  # those with a choice; `tables` holds the round
    richness: Array  # by shoe


class ShoeBatch(NamedTuple):
    columns: Array  # [round, column]
    shoe_of: Array
    count_of: Array  # the round's bucket of true counts
    depth_of: Array  # and its tenth of the shoe
    richness: Array  # by shoe
    valued: ValuedDecisions | None


@dataclass
class _Draws:
    """Draws rounds for one costly measurement: as many as make the error fall fastest."""

    cost: float
    fewest: int
    most: int
    squares: float = 0.0
    rounds: float = 0.0

    def draw(self, sizes: Array, noise: float, aim: float, rng: np.random.Generator) -> SampledRows:
        """Rounds, drawn in proportion to `sizes`.

        `noise` is the variance that a round has anyway, over the cost of playing it. No more are
        drawn than a standard error of `aim` needs.
        """
        self._shares = sizes / sizes.mean()
        variance = self.squares / self.rounds if self.rounds else 0.0
        best = len(sizes) * math.sqrt(variance / self.cost / max(noise, 1e-30))
        wanted = np.clip(min(best, variance / aim**2 / 2), self.fewest, self.most)
        probs = np.minimum(wanted / len(sizes) * self._shares, 1)
        rows = np.flatnonzero(rng.random(len(sizes)) < probs)
        return SampledRows(rows, probs[rows])

    def learn(self, drawn: SampledRows, measured: Array) -> None:
        self.squares += float((measured**2 / self._shares[drawn.rows] / drawn.probs).sum())
        self.rounds += len(self._shares)


@dataclass(frozen=True)
class SamplingConfig:
    """How shoes are sampled, and until when."""

    bets: tuple[float, ...]  # open to the best player
    seed: int
    threads: int
    precision: float  # the standard error to reach
    shoes: int | None = None  # a budget, in place of that
    share_precision: float | None = None  # or else that of the share of the ceiling


class ShoeSampler:
    def __init__(
        self, player: BoundPolicy, sampling_config: SamplingConfig, *, losses: bool
    ) -> None:
        self._player, self._rules, self._seats = player, player.rules, player.config.seats
        self._sampling_config, self._threads = sampling_config, sampling_config.threads
        self._values_decisions = losses or self._seats > 1
        # Bets change no card, so a player who is slow to ask is asked only where a shoe is solved.
        self._is_slow = player.cost >= SOLVER_COST
        (dealt,) = player.config.dealt
        self.tables = {TABLE_COST: 8192, NET_COST: 4096}.get(player.cost, 256)
        if not dealt.penetration or dealt.infinite:
            self.tables = 8192
        self._model = value_model(dealt, sampling_config.threads)
        self._richness = ControlVariate(dealt, self._model, sampling_config.bets)
        self._solves = _Draws(_SOLVE_COST, 16, 100)
        self._decisions = _Draws(_DECISION_COST, 4000, 40_000)

    def batch(self, number: int, tables: int) -> ShoeBatch:
        """One shoe at each of many tables."""
        rng, played = (
            np.random.default_rng([self._sampling_config.seed, number, 1]),
            self._play(number, tables),
        )
        shoes, columns = played.before["unseen"], np.zeros((len(played.bets), 5))
        estimates = np.concatenate(
            [self._model(part) for part in np.array_split(shoes, len(shoes) // 512 + 1)]
        )
        stakes = best_bets(estimates, self._sampling_config.bets)
        if self._is_slow:
            played = played._replace(bets=stakes)
        columns[:, ROUNDS], columns[:, CEILING] = 1, stakes * estimates
        columns[:, BETTING_LOSS] = (stakes - played.bets) * estimates
        guesses = self._guess_losses(played)
        noise = self._noise(played, played.bets * estimates - guesses.sum(axis=1))
        self._correct_values(columns, played, stakes, noise, rng)
        valued = None
        if self._values_decisions:
            sizes = np.maximum(played.bets, 1)
            drawn = self._decisions.draw(sizes, noise, self._sampling_config.precision, rng)
            valued = self._add_losses(columns, played, drawn, guesses, stakes)
        counter = new_counter(self._player.count or HI_LO, self._rules.deck_count)
        found = counts(played.before, counter)
        return ShoeBatch(
            columns,
            played.shoe_of,
            count_buckets(found.true, MAX_TALLIED),
            np.minimum(found.depletion * DEPTHS + 1e-9, DEPTHS - 1).astype(int),
            played.richness,
            valued,
        )

    def _guess_losses(self, played: Rounds) -> Array:
        """[round, 2]: about what each round loses in play, and in insurance."""
        guesses = np.zeros((len(played.bets), 2))
        if self._values_decisions and not self._is_slow:
            for rounds, views, actions in played.steps:
                losses = self._model.losses(views, actions) * played.bets[rounds]
                guesses[rounds, views["legal"] >> INSURANCE & 1] += losses
        return guesses

    def _noise(self, played: Rounds, wins: Array) -> float:
        """The variance of a round that richness leaves, over the cost of playing one."""
        by_shoe, richness = np.bincount(played.shoe_of, wins - wins.mean()), played.richness
        rest = by_shoe - richness * (richness @ by_shoe) / max(float(richness @ richness), 1e-30)
        return float(rest @ rest / len(wins) / self._player.cost)

    def _correct_values(
        self, columns: Array, played: Rounds, stakes: Array, noise: float, rng: np.random.Generator
    ) -> None:
        shoes = played.before["unseen"]
        sizes = np.maximum(np.maximum(stakes, played.bets), 1) * self._model.spread(shoes)
        rows, probs = drawn = self._solves.draw(sizes, noise, self._sampling_config.precision, rng)
        exact = best_values(self._rules, shoes[rows], self._threads)
        best, placed = best_bets(exact, self._sampling_config.bets), played.bets[rows]
        if self._is_slow and len(rows):
            placed = self._player.choose_bets(played.before[rows], rng)
        misses = np.stack([best * exact, (best - placed) * exact], axis=1)
        misses -= columns[rows, CEILING:PLAYING_LOSS]
        columns[rows, CEILING:PLAYING_LOSS] += misses / probs[:, None]
        self._solves.learn(drawn, np.abs(misses).max(axis=1))

    def _play(self, number: int, tables: int) -> Rounds:
        room = Lockstep(self._player, tables, self._sampling_config.seed, number, staggered=False)
        in_play, steps, parts, rounds = np.arange(tables), [], [], 0
        while len(in_play):
            room.open()
            if not rounds:
                richness = self._richness(room.tables["cards"])
            log: list[Steps] = []
            given = np.ones(tables) if self._is_slow else None
            bets = room.play(self._player, log=log, bets=given).bets
            parts.append((in_play, copy_records(room.before_deal, in_play), bets[in_play]))
            round_of = np.full(tables, -1)
            round_of[in_play] = rounds + np.arange(len(in_play))
            for step in log:
                counts_now = (round_of[step.tables] >= 0) & (step.views["legal"] != ONLY_STAND)
                steps.append(_some(step._replace(tables=round_of[step.tables]), counts_now))
            rounds, in_play = rounds + len(in_play), in_play[~room.tables["spent"][in_play]]
        shoe_of, before, placed = zip(*parts, strict=True)
        return Rounds(
            np.concatenate(shoe_of), join_records(before), np.concatenate(placed), steps, richness
        )

    def _add_losses(
        self, columns: Array, played: Rounds, drawn: SampledRows, guesses: Array, stakes: Array
    ) -> ValuedDecisions:
        weights, bets = np.zeros(len(columns)), played.bets
        weights[drawn.rows] = 1 / drawn.probs
        chosen = [_some(step, weights[step.tables] > 0) for step in played.steps]
        rounds, actions = (np.concatenate([step[place] for step in chosen]) for place in (0, 2))
        views = join_records([step.views for step in chosen])
        values = decision_values(self._rules, views, self._threads)
        losses = (np.nanmax(values, axis=1) - values[np.arange(len(views)), actions]) * bets[rounds]
        exact = np.zeros_like(guesses)
        np.add.at(exact, (rounds, views["legal"] >> INSURANCE & 1), losses)
        # For a player who is better than the guesses, they only add noise.
        helps = weights**2 @ (exact - guesses) ** 2 < weights**2 @ exact**2
        misses = exact - guesses * helps
        columns[:, PLAYING_LOSS:] = guesses * helps + weights[:, None] * misses
        self._decisions.learn(drawn, misses[drawn.rows].sum(axis=1))
        if self._seats > 1:
            gains = weights[rounds] * self._gains(views, values, rounds, played.before["unseen"])
            np.add.at(columns[:, CEILING], rounds, gains * stakes[rounds])
            np.add.at(columns[:, BETTING_LOSS], rounds, gains * (stakes - bets)[rounds])
        best = np.nanargmax(values, axis=1)
        return ValuedDecisions(views, actions, best, losses * weights[rounds], weights[rounds])

    def _gains(self, views: Array, values: Array, rounds: Array, shoes: Array) -> Array:
        """What the sight of the other seats' cards adds to the best value of an opening hand."""
        opening = np.flatnonzero((views["length"] == 2) & (views["held"] == 1))
        alone, gains = copy_records(views, opening), np.zeros(len(views))
        in_view = all_hands().counts[places_of(alone["key"])] + (alone["up"][:, None] == VALUES)
        alone["unseen"] = np.maximum(shoes[rounds[opening]] - removal_of(self._rules) * in_view, 0)
        # After an offer of early surrender, only the cards drawn since are news.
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


def _some(step: Steps, which: Array) -> Steps:
    rows = np.flatnonzero(which)
    return Steps(step.tables[rows], copy_records(step.views, rows), step.actions[rows].astype(int))
