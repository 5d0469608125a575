"""Parts of the PPO and DQN networks. Stored models pickle these names, so the module stays here."""

from dataclasses import dataclass

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from bj_gym._compiled.records import Array
from bj_gym.game.cards import DECK, PER_DECK
from bj_gym.game.env_config import read_config
from bj_gym.observation.encoding import encoding_of

LEGAL_PLAYS = encoding_of(read_config({})).columns("legal_plays")
"""The mask's columns. They are the same in every env, because optional features come later."""
ILLEGAL = -1e8
"""Stands in for the logit or value of an illegal action."""
_SHARE_SCALE = 30.0


class CentredShares(BaseFeaturesExtractor):
    """Centres each card share on a fresh shoe's, and scales up the difference of about 0.01."""

    _centre: torch.Tensor
    _scale: torch.Tensor

    def __init__(self, observation_space: spaces.Box, start: int) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.start = start
        centre, scale = torch.zeros(self.features_dim), torch.ones(self.features_dim)
        centre[start : start + 10] = torch.tensor(PER_DECK) / DECK
        scale[start : start + 10] = _SHARE_SCALE
        # Buffers follow `.to(device)`. They are not persistent, since stored weights lack them.
        self.register_buffer("_centre", centre, persistent=False)
        self.register_buffer("_scale", scale, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations - self._centre) * self._scale


@dataclass(frozen=True)
class DecaySchedule:
    """An SB3 schedule that decays from `start` to 0, as `progress_remaining ** power`."""

    start: float
    power: float = 1

    def __call__(self, progress_remaining: float) -> float:
        return float(self.start * max(progress_remaining, 0) ** self.power)


def gumbel_like(scores: torch.Tensor) -> torch.Tensor:
    """Return Gumbel noise. The argmax of `scores` plus this noise samples their softmax."""
    return -(-torch.rand_like(scores).clamp_min(1e-30).log()).log()


def one_hot_best(scores: torch.Tensor) -> Array:
    return np.asarray(np.eye(scores.shape[1])[scores.numpy().argmax(axis=1)])


Falling = DecaySchedule
"""An alias that older stored models need, because they pickled the schedule under this name."""
