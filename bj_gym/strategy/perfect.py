"""The player who remembers every card, and what a round is worth to that player."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.threads import cores, in_threads
from bj_gym.actions import PLAYS, STAND
from bj_gym.cards import ACE, TEN, full_shoe
from bj_gym.config import EnvConfig
from bj_gym.counting import HI_LO
from bj_gym.policy.bound import SOLVER_COST, BoundPolicy
from bj_gym.rules import Rules
from bj_gym.solver.decision import decision_values
from bj_gym.solver.game import Game
from bj_gym.strategy.base import Strategy

_FITTED_SHOES = 200
_FEWEST_CARDS = 8
_DOUBT = 6
"""An estimate this many of its errors from 0 is taken to have the right sign."""


def best_values(rules: Rules, shoes: Array, threads: int = 1) -> Array:
    """What a round off each shoe wins at a unit bet, played and insured as well as it can be."""
    shoes = _dealable(rules, shoes)
    listed = [tuple(shoe) for shoe in shoes.tolist()]
    solved = in_threads(lambda shoe: _solved(rules, shoe), listed, threads)
    return np.asarray(np.array(solved) + _insurance_gain(rules, shoes))


@lru_cache(maxsize=256)
def _solved(rules: Rules, shoe: tuple[float, ...]) -> float:
    return Game(rules, np.array(shoe)).ev


def _dealable(rules: Rules, shoes: Array) -> Array:
    """A shoe that is sure to run out is taken with the discards that will come back."""
    too_few = shoes.sum(axis=1, keepdims=True) < _FEWEST_CARDS
    return np.where(too_few, full_shoe(rules.deck_count), shoes).astype(float)


def _insurance_gain(rules: Rules, shoes: Array) -> Array:
    if not rules.insurance or rules.infinite:
        return np.zeros(len(shoes))
    tens, cards = shoes[:, TEN - 1], shoes.sum(axis=1) - 1
    others = cards - tens
    ways = others * (others - 1), 2 * tens * others, tens * (tens - 1)  # by the tens in the hand
    gain = sum(
        each * np.maximum(1.5 * (tens - held) / (cards - 2) - 0.5, 0)
        for held, each in enumerate(ways)
    )
    return np.asarray(shoes[:, ACE - 1] / (cards + 1) * gain / (cards * (cards - 1)))


class ValueModel:
    """A quick estimate of `best_values`: a quadratic in a shoe's shares, fitted to solved ones."""

    def __init__(self, rules: Rules, threads: int) -> None:
        self._rules, full = rules, np.array(full_shoe(rules.deck_count))
        self._full, rng = full, np.random.default_rng(0)
        deepest = (
            0
            if rules.infinite
            else max(rules.penetration * full.sum(), rules.burn_cards * rules.show_burn)
        )
        # Deep shoes differ most, so more of them are taken.
        left = full.sum() - np.rint(deepest * np.linspace(0, 1, _FITTED_SHOES) ** 0.6).astype(int)
        shoes = _dealable(rules, np.array([rng.multivariate_hypergeometric(full, n) for n in left]))
        solved = best_values(rules, shoes, threads) - _insurance_gain(rules, shoes)
        scale = self.spread(shoes)
        terms = self._terms(shoes).T / scale[:, None]
        self._weights = np.linalg.lstsq(terms, solved / scale)[0]
        misses = solved / scale - terms @ self._weights
        self.error = float(np.sqrt(misses @ misses / (len(misses) - 1.5 * terms.shape[1])))
        """The usual miss, over `spread`."""

    def __call__(self, shoes: Array) -> Array:
        shoes = _dealable(self._rules, shoes)
        return np.asarray(self._weights @ self._terms(shoes) + _insurance_gain(self._rules, shoes))

    def spread(self, shoes: Array) -> Array:
        """Grows as a shoe is dealt, about as the estimate's misses do."""
        return np.asarray(self._full.sum() / np.maximum(shoes.sum(axis=1), _FEWEST_CARDS) - 0.8)

    def _terms(self, shoes: Array) -> Array:
        cards = shoes.sum(axis=1)
        shifts = shoes.T / cards - (self._full / self._full.sum())[:, None]
        count, depth = HI_LO.tags @ shifts, self._full.sum() / cards
        first, second = np.triu_indices(9)
        extra = cards**0, depth, count * depth, count**2 * depth, count**3, np.abs(count) ** 3
        return np.vstack([shifts[:9], shifts[first] * shifts[second], *extra])


_MODELS: dict[Rules, ValueModel] = {}


def value_model(rules: Rules, threads: int = 1) -> ValueModel:
    if rules not in _MODELS:
        _MODELS[rules] = ValueModel(rules, threads)
    return _MODELS[rules]


def best_bets(values: Array, bets: Sequence[float]) -> Array:
    return np.where(values > 0, max(bets), min(bets))


class PerfectPlayer(Strategy):
    """It bets, insures and plays each round as well as the cards then unseen allow."""

    name = "perfect"

    def __init__(self, rules: Rules, bets: Sequence[float] | None = None) -> None:
        self.rules, self._bets = rules, tuple(bets or (1.0,))

    @property
    def bets(self) -> tuple[float, ...]:
        return self._bets

    def bound_to(self, config: EnvConfig) -> BoundPolicy:
        """It is perfect under whichever rules are played."""
        here = PerfectPlayer(config.rules, self._bets)
        return replace(Strategy.bound_to(here, config), cost=SOLVER_COST)

    def decide(self, views: Array) -> Array:
        actions, betting = np.zeros(len(views), np.int64), views["total"] == 0
        choosing = ~betting & (views["legal"] != 1 << STAND)
        actions[choosing] = np.nanargmax(
            decision_values(self.rules, views[choosing], cores()), axis=1
        )
        actions[betting] = PLAYS + self._bet_indices(views["unseen"][betting])
        return actions

    def _bet_indices(self, shoes: Array) -> Array:
        values, in_doubt = np.zeros(len(shoes)), np.full(len(shoes), len(self._bets) > 1)
        if in_doubt.sum() > _FITTED_SHOES // 10:
            model = value_model(self.rules, cores())
            values = model(shoes)
            in_doubt = np.abs(values) < _DOUBT * model.error * model.spread(shoes)
        values[in_doubt] = best_values(self.rules, shoes[in_doubt], cores())
        return np.where(values > 0, np.argmax(self._bets), np.argmin(self._bets))
