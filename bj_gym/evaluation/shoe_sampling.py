"""Plays whole shoes, and estimates their rounds' best value and what a policy loses of it.

Solving every round would take too long. So each round's value is estimated by a quick model, and
a few rounds, drawn with known chances, are solved and stand for the model's misses; a few more have
their decisions valued. Dividing by those chances (Horvitz and Thompson's estimator) leaves no bias,
whatever the model. Shoes are independent, so the scatter of their sums gives the error.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.actions import HIT, INSURANCE, STAND
from bj_gym.counting import HI_LO
from bj_gym.engine.tally import MAX_TALLIED
from bj_gym.evaluation.lockstep import Lockstep, Steps
from bj_gym.policy.bound import NET_COST, SOLVER_COST, TABLE_COST, BoundPolicy
from bj_gym.solver.dealer import removal_of
from bj_gym.solver.decision import decision_values
from bj_gym.solver.hands import EARLY_OFFER, VALUES, all_hands, places_of
from bj_gym.strategy.perfect import best_bets, best_values, value_model
from bj_gym.true_count import count_buckets, counts, new_counter

ROUNDS, CEILING, BETTING_LOSS, PLAYING_LOSS, INSURANCE_LOSS = range(5)
"""The columns of what is added up."""
_SOLVE_COST, _DECISION_COST = 50_000, 300
"""In rounds of a lookup table. Costs are not timed, so that a seed gives one result."""


class Valued(NamedTuple):
    """Decisions that were valued. Each stands for `weights` like it, as its loss does, in money."""

    views: Array
    played: Array
    best: Array
    losses: Array
    weights: Array


class ShoeBatch(NamedTuple):
    by_shoe: Array  # [shoe, column]
    by_count: Array  # [count bucket, column]
    valued: Valued | None


@dataclass
class _Draws:
    """Draws rounds for one costly measurement: as many as make the error fall fastest."""

    cost: float
    fewest: int
    most: int
    squares: float = 0.0
    rounds: float = 0.0

    def draw(self, sizes: Array, noise: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """Rounds, drawn in proportion to `sizes`, and the chance of each.

        `noise` is the variance that a round has anyway, over the cost of playing it.
        """
        self._shares = sizes / sizes.mean()
        mine = self.squares / self.rounds / self.cost if self.rounds else 0.0
        wanted = np.clip(len(sizes) * np.sqrt(mine / max(noise, 1e-30)), self.fewest, self.most)
        chances = np.minimum(wanted / len(sizes) * self._shares, 1)
        rows = np.flatnonzero(rng.random(len(sizes)) < chances)
        return rows, chances[rows]

    def learn(self, rows: Array, chances: Array, measured: Array) -> None:
        self.squares += float((measured**2 / self._shares[rows] / chances).sum())
        self.rounds += len(self._shares)


@dataclass(frozen=True)
class Survey:
    """How shoes are sampled."""

    bets: tuple[float, ...]  # open to the best player
    seed: int
    precision: float
    threads: int


class ShoeSampler:
    def __init__(self, player: BoundPolicy, survey: Survey, *, losses: bool) -> None:
        self._player, self._rules, self._seats = player, player.rules, player.config.seats
        self._bets, self._seed, threads = survey.bets, survey.seed, survey.threads
        self._threads, self._cost = threads, player.cost
        self._values_decisions = losses or self._seats > 1
        # Bets change no card, so a player who is slow to ask is asked only where a shoe is solved.
        self._is_slow = player.cost >= SOLVER_COST
        self._tables = {TABLE_COST: 8192, NET_COST: 4096}.get(self._cost, 256)
        if not self._rules.penetration or self._rules.infinite:
            self._tables = 8192
        self._model = value_model(self._rules, threads)
        self._solves = _Draws(_SOLVE_COST, 8, 100)
        self._decisions = _Draws(_DECISION_COST, 2000, 20_000)

    def batch(self, number: int) -> ShoeBatch:
        """One shoe at each of many tables."""
        rng = np.random.default_rng([self._seed, number, 1])
        shoe_of, before, bets, steps = self._play(number)
        shoes, columns = before["unseen"], np.zeros((len(bets), 5))
        estimates = np.concatenate(
            [self._model(part) for part in np.array_split(shoes, len(shoes) // 4096 + 1)]
        )
        stakes = best_bets(estimates, self._bets)
        bets = stakes if self._is_slow else bets
        columns[:, ROUNDS], columns[:, CEILING] = 1, stakes * estimates
        columns[:, BETTING_LOSS] = (stakes - bets) * estimates
        noise = np.bincount(shoe_of, columns[:, CEILING] - columns[:, CEILING].mean()).var()
        noise *= self._tables / len(bets) / self._cost

        sizes = np.maximum(np.maximum(stakes, bets), 1)
        rows, chances = self._solves.draw(sizes * self._model.spread(shoes), noise, rng)
        exact = best_values(self._rules, shoes[rows], self._threads)
        best = best_bets(exact, self._bets)
        placed = (
            self._player.choose_bets(before[rows], rng)
            if self._is_slow and len(rows)
            else bets[rows]
        )
        misses = (
            np.stack([best * exact, (best - placed) * exact], axis=1)
            - columns[rows, CEILING:PLAYING_LOSS]
        )
        columns[rows, CEILING:PLAYING_LOSS] += misses / chances[:, None]
        self._solves.learn(rows, chances, np.abs(misses).max(axis=1))

        valued = None
        if self._values_decisions:
            rows, chances = self._decisions.draw(np.maximum(bets, 1), noise, rng)
            weights = np.zeros(len(bets))
            weights[rows] = 1 / chances
            valued = self._add_losses(columns, steps, shoes, weights, bets, stakes)
            self._decisions.learn(rows, chances, columns[rows, PLAYING_LOSS:].sum(axis=1) * chances)
        counter = new_counter(self._player.count or HI_LO, self._rules.deck_count)
        buckets = count_buckets(counts(before, counter).true, MAX_TALLIED)
        return ShoeBatch(
            _sums(shoe_of, columns, self._tables),
            _sums(buckets, columns, 2 * MAX_TALLIED + 1),
            valued,
        )

    def _play(self, number: int) -> tuple[Array, Array, Array, list[Steps]]:
        """By round: its shoe, the view before the deal, and the bet. And the steps, by round."""
        room = Lockstep(self._player, self._tables, self._seed, number, staggered=False)
        in_play, steps, parts, rounds = np.arange(self._tables), [], [], 0
        while len(in_play):
            room.open()
            log: list[Steps] = []
            given = np.ones(self._tables) if self._is_slow else None
            bets = room.play(self._player, log=log, bets=given).bets
            parts.append((in_play, copy_records(room.before_deal, in_play), bets[in_play]))
            round_of = np.full(self._tables, -1)
            round_of[in_play] = rounds + np.arange(len(in_play))
            steps += [each._replace(tables=round_of[each.tables]) for each in log]
            rounds, in_play = rounds + len(in_play), in_play[~room.tables["spent"][in_play]]
        shoe_of, before, placed = zip(*parts, strict=True)
        return np.concatenate(shoe_of), join_records(before), np.concatenate(placed), steps

    def _add_losses(
        self,
        columns: Array,
        steps: list[Steps],
        shoes: Array,
        weights: Array,
        bets: Array,
        stakes: Array,
    ) -> Valued:
        kept = [
            np.flatnonzero(
                (s.tables >= 0) & (weights[s.tables] > 0) & (s.views["legal"] != 1 << STAND)
            )
            for s in steps
        ]
        chosen = [
            Steps(s.tables[k], copy_records(s.views, k), s.actions[k])
            for s, k in zip(steps, kept, strict=True)
        ]
        rounds, played = (
            np.concatenate([s[place] for s in chosen]).astype(int) for place in (0, 2)
        )
        views = join_records([s.views for s in chosen])
        values = decision_values(self._rules, views, self._threads)
        losses = np.nanmax(values, axis=1) - values[np.arange(len(views)), played]
        insuring = views["legal"] >> INSURANCE & 1 == 1
        column = np.where(insuring, INSURANCE_LOSS, PLAYING_LOSS)
        np.add.at(columns, (rounds, column), losses * (weights * bets)[rounds])
        if self._seats > 1:
            gains = weights[rounds] * self._gains(views, values, rounds, shoes)
            np.add.at(columns[:, CEILING], rounds, gains * stakes[rounds])
            np.add.at(columns[:, BETTING_LOSS], rounds, gains * (stakes - bets)[rounds])
        best = np.nanargmax(values, axis=1)
        return Valued(views, played, best, losses * (weights * bets)[rounds], weights[rounds])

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


def _sums(groups: Array, columns: Array, size: int) -> Array:
    return np.stack([np.bincount(groups, column, size) for column in columns.T], axis=1)
