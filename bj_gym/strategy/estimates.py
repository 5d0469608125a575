"""Fast estimates of the value of a round, and of each play, for any shoe.

The estimates are fitted to a sample of solved shoes, once for each set of rules, and cached.
"""

from functools import lru_cache, partial

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.disk_cache import disk_cached
from bj_gym._system.threads import in_threads
from bj_gym.charts.cells import by_situation
from bj_gym.game.actions import HIT, INSURANCE, PLAYS
from bj_gym.game.cards import ACE, TEN, full_shoe
from bj_gym.game.counting import HI_LO
from bj_gym.game.rules import Rules
from bj_gym.game.view import legal_masks
from bj_gym.solver.dealer import removal_of
from bj_gym.solver.decision import insurance_values
from bj_gym.solver.game import Game
from bj_gym.solver.hands import VALUES, all_hands, hand_indices
from bj_gym.solver.solution import game_of
from bj_gym.strategy.chart import every_hand

FITTED_SHOES = 200
_MAX_HAND_LENGTH = 4
"""Longer hands are rare, and get no estimate."""
_MIN_CARDS = 8


def best_values(rules: Rules, shoes: Array, threads: int = 1) -> Array:
    """The exact value of a unit-bet round from each shoe, with optimal play and insurance."""
    shoes = _dealable(rules, shoes)
    listed = [tuple(shoe) for shoe in shoes.tolist()]
    solved = in_threads(lambda shoe: _solved(rules, shoe), listed, threads)
    return np.asarray(np.array(solved) + _insurance_gain(rules, shoes))


@lru_cache(maxsize=256)
def _solved(rules: Rules, shoe: tuple[float, ...]) -> float:
    return Game(rules, np.array(shoe)).ev


def _dealable(rules: Rules, shoes: Array) -> Array:
    """Replace each nearly empty shoe with a full one, since its discards will be reshuffled."""
    too_few = shoes.sum(axis=1, keepdims=True) < _MIN_CARDS
    return np.where(too_few, full_shoe(rules.deck_count), shoes).astype(float)


def _insurance_gain(rules: Rules, shoes: Array) -> Array:
    if not rules.insurance or rules.infinite:
        return np.zeros(len(shoes))
    tens, cards = shoes[:, TEN - 1], shoes.sum(axis=1) - 1
    others = cards - tens
    ways = others * (others - 1), 2 * tens * others, tens * (tens - 1)  # by the tens in the hand
    gain = sum(
        combinations * np.maximum(1.5 * (tens - held) / (cards - 2) - 0.5, 0)
        for held, combinations in enumerate(ways)
    )
    return np.asarray(shoes[:, ACE - 1] / (cards + 1) * gain / (cards * (cards - 1)))


class ValueModel:
    """A regression model in which each play's value is linear in the shoe's card fractions.

    Calling the model estimates `best_values`. That estimate uses a quadratic in the fractions, and
    the gain from changing plays according to the linear models.
    """

    def __init__(self, rules: Rules, threads: int) -> None:
        self._rules, self._full = rules, np.array(full_shoe(rules.deck_count))
        self._is_short = all_hands().length <= _MAX_HAND_LENGTH
        fitted = disk_cached(("values", rules, FITTED_SHOES), partial(self._fit, threads))
        self._weights, self._play_weights = fitted["rounds"], fitted["plays"]
        self._changes = fitted["changes"]
        self.error = float(fitted["error"])
        """The typical error of an estimate, as a multiple of `spread`."""

    def _fit(self, threads: int) -> dict[str, Array]:
        rules, full, rng = self._rules, self._full, np.random.default_rng(0)
        deepest = max(rules.penetration * full.sum(), rules.burn_cards * rules.show_burn)
        if rules.infinite:
            deepest = 0
        # Deeply dealt shoes vary the most, so they are sampled more often.
        left = full.sum() - np.rint(deepest * np.linspace(0, 1, FITTED_SHOES) ** 0.6).astype(int)
        shoes = _dealable(rules, np.array([rng.multivariate_hypergeometric(full, n) for n in left]))
        distinct, places = np.unique(shoes, axis=0, return_inverse=True)
        solved = in_threads(self._solve, list(distinct), threads)
        scale = self.spread(shoes)[:, None]
        rounds, plays = (np.array(part)[places] / scale for part in zip(*solved, strict=True))
        lines = (np.linalg.pinv(self._linear_features(shoes) / scale) @ plays).T.astype(np.float32)
        lines = np.ascontiguousarray(lines).reshape(-1, 10, INSURANCE, 11)
        self._changes = self._changes_of_play(lines, shoes)
        features = self._features(shoes).T / scale
        weights = np.linalg.lstsq(features, rounds[:, 0], rcond=1e-9)[0]
        residuals = rounds[:, 0] - features @ weights
        error = np.sqrt(residuals @ residuals / (len(residuals) - 2.5 * features.shape[1]))
        return {"rounds": weights, "plays": lines, "changes": self._changes, "error": error}

    def _changes_of_play(self, lines: Array, shoes: Array) -> Array:
        """Linear models, [change, feature], of the gain from each deviation that ever pays."""
        game, short = game_of(self._rules, tuple(self._full.tolist())), self._is_short
        visits = game.hand_values.visit_probs(game.start, np.eye(PLAYS)[game.best])
        best = np.take_along_axis(lines, game.best[short][..., None, None], axis=2)
        weights = legal_masks(game.legal, INSURANCE) * (visits * game.hand_values.alive)[..., None]
        gains = (lines - best) * weights[short][..., None]
        where = every_hand(game)[0][short].ravel()
        changes = by_situation(where, gains.reshape(len(where), -1)).reshape(-1, 11)
        ever_pays = (changes @ self._linear_features(shoes).T).max(axis=1) > 1e-7
        return np.asarray(changes[ever_pays], np.float32)

    def _solve(self, shoe: Array) -> tuple[list[float], Array]:
        game = Game(self._rules, shoe)
        plays = game.values / np.maximum(game.hand_values.alive, 0.1)[..., None]
        return [game.ev], plays[self._is_short, :, :INSURANCE].ravel().astype(np.float32)

    def __call__(self, shoes: Array) -> Array:
        shoes = _dealable(self._rules, shoes)
        return np.asarray(
            self._weights @ self._features(shoes) + _insurance_gain(self._rules, shoes)
        )

    def losses(self, views: Array, played: Array) -> Array:
        """Estimate how much each action in `played` loses against the best play, in bets."""
        hands, places, legal = all_hands(), hand_indices(views["key"]), views["legal"]
        in_view = hands.counts[places] + (views["up"][:, None] == VALUES)
        line = self._linear_features(views["unseen"] + removal_of(self._rules) * in_view).astype(
            np.float32
        )
        rows = (np.cumsum(self._is_short) - 1)[places]
        values = np.zeros((len(views), PLAYS))
        values[:, :INSURANCE] = np.einsum(
            "npk,nk->np", self._play_weights[rows, views["up"] - 1], line
        )
        values[~self._is_short[places] | (legal >> HIT & 1 == 0)] = 0
        values[:, INSURANCE] = insurance_values(views)
        best = np.where(legal_masks(legal, PLAYS), values, -np.inf).max(axis=1)
        return np.asarray(best - values[np.arange(len(views)), played])

    def spread(self, shoes: Array) -> Array:
        """The relative scale of the estimate's error, which grows as the shoe is dealt."""
        return np.asarray(self._full.sum() / np.maximum(shoes.sum(axis=1), _MIN_CARDS) - 0.8)

    def _linear_features(self, shoes: Array) -> Array:
        cards = shoes.sum(axis=1, keepdims=True)
        features = np.hstack([shoes, np.full_like(cards, self._full.sum())])
        return np.asarray(features / np.maximum(cards, 1))

    def _features(self, shoes: Array) -> Array:
        cards = shoes.sum(axis=1)
        shifts = np.ascontiguousarray(shoes.T) / cards - (self._full / self._full.sum())[:, None]
        count, depth = HI_LO.tags @ shifts, self._full.sum() / cards
        first, second = np.triu_indices(9)
        square = count * count
        extra = cards**0, depth, count * depth, square * depth, square * count, square * abs(count)
        gains = self._changes @ self._linear_features(shoes).T.astype(np.float32)
        gain = np.maximum(gains, 0, out=gains).sum(axis=0)
        by_gain = gain, gain * count, gain * depth, gain * gain
        return np.vstack([shifts[:9], shifts[first] * shifts[second], *extra, *by_gain])


_MODELS: dict[Rules, ValueModel] = {}


def value_model(rules: Rules, threads: int = 1) -> ValueModel:
    if rules not in _MODELS:
        _MODELS[rules] = ValueModel(rules, threads)
    return _MODELS[rules]
