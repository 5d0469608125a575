"""The adapter for an SB3 model of the textbook env or of `Blackjack-v1`.

The model's observations must be flattened, or be a `MultiDiscrete`.
"""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.formats.q_tables import STATES
from bj_gym.game.actions import HIT
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rule_loading import load_rules, textbook_rules
from bj_gym.game.rules import Rules
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.q_table import from_hit_probs
from bj_gym.policy.sb3.asking import (
    network_of,
    normalizer_of,
    predict_arguments,
    query_model,
    workaround,
)
from bj_gym.policy.sb3.model import (
    ATTACHED_ENV_REASON,
    DEFAULT_ENV_REASON,
    describe_model,
    env_attribute,
)
from bj_gym.policy.sb3.scaling import check_unscaled
from bj_gym.policy.sb3.spaces import to_model_inputs
from bj_gym.policy.sb3.wrappers import Probe, check_wrappers
from bj_gym.policy.source import Source, name_of

_SIZES = np.array([32, 11, 2])
_STATE_SPACE = spaces.MultiDiscrete(_SIZES)


def reads_textbook_states(model: Any) -> bool:
    net = network_of(model)
    fits = net.observation_space.shape == (_SIZES.sum(),) or net.observation_space == _STATE_SPACE
    return bool(fits and net.action_space == spaces.Discrete(2))


def textbook_source(model: Any) -> Source:
    rules = _attached_rules(model)
    env_kwargs = {"rules": rules or load_rules("sutton-barto")}
    return Source(
        name_of(model),
        partial(_bind, model),
        env_kwargs=env_kwargs,
        env_reason=ATTACHED_ENV_REASON if rules else DEFAULT_ENV_REASON,
        **describe_model(model, env_kwargs),
    )


def _attached_rules(model: Any) -> Rules | None:
    """The rules of `model.env`, if that is the textbook env or `Blackjack-v1`."""
    if rules := env_attribute(model, "bj_gym_rules"):
        return load_rules(rules[0])
    sab, natural = env_attribute(model, "sab"), env_attribute(model, "natural")
    return textbook_rules("sutton-barto", sab[0], natural[0]) if sab and natural else None


def _bind(model: Any, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    net, name = network_of(model), name_of(model)
    check_wrappers(model, _TextbookProbe)
    plain = to_model_inputs(
        np.array([*np.ndindex(*_SIZES)]), _STATE_SPACE, net.observation_space, None
    )
    check_unscaled(model, lambda batch: {*map(tuple, batch)} <= {*map(tuple, plain)})
    if hasattr(net, "lstm_actor"):
        raise InputError(
            f"{name} has a memory, so it cannot be graded state by state; {workaround(model)}"
        )
    states, args = np.array(STATES, int), predict_arguments(model)
    inputs = to_model_inputs(states, _STATE_SPACE, net.observation_space, normalizer_of(model))
    outputs, _ = query_model(model, args, inputs, None, None, None, deterministic)
    hit_probs = np.ravel(outputs) if deterministic else outputs[:, HIT]
    return from_hit_probs(hit_probs, name, config, deterministic)


class _TextbookProbe(Probe):
    def expected(self) -> tuple[Array, spaces.Space[Any], Array]:
        states = np.array([base_env._get_obs() for base_env in self._base_envs], int)
        return states, _STATE_SPACE, np.full((len(states), HIT + 1), True)
