"""Q-learning with action values that are linear in the shares of the unseen cards.

The learner observes the shoe's composition or, with `show_cards`, sums the cards shown since the
shuffle. That sum is its only recurrent state. During training it is read from the engine.
"""

from dataclasses import dataclass

import numpy as np

from bj_agents.base.q_learning import (
    SHOE_FEATURES,
    VISITS,
    WEIGHTS,
    QLearner,
    QSettings,
    fill_features,
)
from bj_gym._compiled.jit import entry
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_bool, optional, setting
from bj_gym.game.cards import full_shoe
from bj_gym.game.situations import situations
from bj_gym.policy.protocol import State


@dataclass(frozen=True, kw_only=True)
class LinearSettings(QSettings):
    algorithm = "linear"

    composition: bool | None = setting(
        None, optional(as_bool), "observe each card value's unseen share; true unless `show_cards`"
    )
    show_cards: bool = setting(False, as_bool, "observe the cards as dealt, and sum them")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.composition is None:
            object.__setattr__(self, "composition", not self.show_cards)

    def check_trainable(self) -> None:
        if self.composition == self.show_cards:
            raise InputError("linear needs either composition or show_cards; set exactly one")
        self.env_config.rules.require_finite_shoe("the linear learner")


class LinearLearner(QLearner):
    features = SHOE_FEATURES
    policy_table = None

    def __init__(self, settings: LinearSettings) -> None:
        super().__init__(settings)
        self._full = np.array(full_shoe(self._config.rules.deck_count))
        # Scale each feature by its standard deviation, averaged over the depths that are dealt.
        cards, shares = self._full.sum(), self._full / self._full.sum()
        dealt = np.linspace(3, max(self._config.rules.penetration * cards, 3), 50)
        left = cards - dealt.clip(max=cards - 5)
        self._scales = (shares * (1 - shares) * np.mean(1 / left - 1 / cards)) ** -0.5

    @property
    def tags(self) -> tuple[float, ...]:
        """The learned count: the effect of each seen card value on a bet, scaled so a ten is -1."""
        weights = self._wagers[0, np.argmax(self._bets), WEIGHTS : WEIGHTS + 10] * self._scales
        effects = weights @ self._full / self._full.sum() - weights
        return tuple((effects / (abs(effects[-1]) or 1)).tolist())

    def worth(self, observations: Array, state: State) -> tuple[Array, State]:
        inputs, state = self._linear_inputs(observations, state)
        return inputs @ self._wagers[0, np.argmax(self._bets)] / max(self._bets), state

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        encoding, (inputs, state) = self._encoding, self._linear_inputs(observations, state)
        cells = self._plays[situations(encoding.decode(observations).hands)]
        values = np.einsum("npk,nk->np", cells, inputs) - 1e6 * (cells[..., VISITS] == 0)
        values = np.hstack([values, inputs @ self._wagers[0, : len(self._config.bets)].T])
        values = np.where(encoding.masks_in(observations), values, -np.inf)
        return np.eye(encoding.actions)[values.argmax(axis=1)], state

    def _linear_inputs(self, observations: Array, state: State) -> tuple[Array, State]:
        """Return the inputs that multiply a Q-table cell's entries, and the next state."""
        if self._config.show_cards:
            shown = observations[:, self._encoding.columns("shown")]
            if state is not None:
                shown = shown + state[0][0]
            unseen, state = self._full - shown.astype(float), (shown[None].copy(),)
        else:
            unseen, state = 1e4 * self._encoding.decode(observations)["composition"], None
        features = np.empty((len(unseen), SHOE_FEATURES))
        _fill_all(np.ascontiguousarray(unseen.clip(min=0), float), self._scales, features)
        return np.column_stack([np.ones(len(unseen)), np.zeros(len(unseen)), features]), state


@entry
def _fill_all(unseen: Array, scales: Array, features: Array) -> None:
    for index in range(len(unseen)):
        fill_features(unseen[index], scales, features[index])
