"""Tells from an observation alone how it is encoded, for strategies that are given no env."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_gym.game.actions import HIT, STAND
from bj_gym.game.env_config import EnvConfig, read_config
from bj_gym.observation.encoding import Encoding, Observation, encoding_of

_PLAIN = encoding_of(read_config({"observation": "discrete", "count": None}))
_COLUMNS = np.eye(_PLAIN.mask_columns[-1] + 1, dtype=int)
_FROM_TEXTBOOK = _COLUMNS[[_PLAIN.columns(name).start for name in ("total", "up_card", "soft")]]
_HIT_OR_STAND = _COLUMNS[_PLAIN.mask_columns[[STAND, HIT]]].sum(axis=0)


class Outline(NamedTuple):
    """All that an observation shows of its encoding."""

    form: str
    shape: tuple[int, ...] = ()
    has_bet: bool = False


def outlined(observation: Observation) -> tuple[Observation, Outline]:
    """Return an observation and its outline. A textbook state is changed to the discrete form."""
    if not isinstance(observation, np.ndarray):
        if isinstance(observation, Mapping):
            return observation, Outline("dict", has_bet="bet" in observation)
        # The textbook vector env gives a tuple of three columns.
        is_columns = isinstance(observation, tuple) and len(observation) == 3
        is_columns = is_columns and isinstance(observation[0], np.ndarray)
        observation = np.asarray(observation)
        if is_columns and observation.dtype.kind in "iu":
            observation = observation.T
    if observation.shape[-1:] == (3,):
        observation = observation @ _FROM_TEXTBOOK + _HIT_OR_STAND
    form = "vector" if observation.dtype.kind == "f" else "discrete"
    return observation, Outline(form, observation.shape[-1:])


@lru_cache(maxsize=64)
def fitting_encoding(outline: Outline, config: EnvConfig) -> Encoding:
    """The encoding of observations with this outline, given a strategy's count and bets."""
    with_bets = encoding_of(replace(config, observation=outline.form))
    fits = outline.has_bet if outline.form == "dict" else outline.shape == with_bets.space().shape
    return with_bets if fits else encoding_of(replace(with_bets.config, bets=()))
