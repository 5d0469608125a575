"""`from_logits`: a policy from a network that scores each action."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.values import as_bool
from bj_gym.formats.q_tables import STATES
from bj_gym.game.actions import HIT
from bj_gym.game.env_config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_observations import from_observations
from bj_gym.policy.networks import is_network, scores_of
from bj_gym.policy.q_table import TEXTBOOK, from_hit_probs
from bj_gym.policy.source import Source, WrappedFunction, name_of

Network = Callable[[Any], object]


def from_logits(net: Network, *, textbook: bool = False) -> WrappedFunction:
    """Make a policy from a network that gives a score for each action: logits or Q values.

    The policy plays the legal action with the highest score, or with `deterministic=False` draws
    from the softmax over the legal actions. It always uses the network's current weights.

    Arguments:
        net: maps a batch of observations to scores of shape [observation, action], or to a
            `Categorical`. An actor-critic may return its values too. A PyTorch module, or a method
            of one, is given tensors on its own device. Any other function gets NumPy arrays.
            Modules run in eval mode without gradients, and are left as they were.
        textbook: True if `net` reads rows of (total, up card, usable ace), as floats, and scores
            standing and hitting. The policy's default rules are then `sutton-barto`.

    Returns:
        A policy for `grade`, `ground_truth` and the like. It can still be called like `net`.
    """
    if not is_network(net):
        raise InputError(f"from_logits takes a PyTorch module or a function, not {short_repr(net)}")
    is_textbook = as_bool("textbook", textbook)
    bind = partial(_bind_textbook if is_textbook else _bind, net)
    env_kwargs = TEXTBOOK if is_textbook else {}
    return WrappedFunction(net, Source(name_of(net), bind, identity=id(net), env_kwargs=env_kwargs))


def _bind(net: Network, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    return from_observations(partial(_predict, net), name_of(net), config)


def _bind_textbook(net: Network, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    masks = np.full((len(STATES), HIT + 1), True)
    outputs = _choose(net, np.array(STATES, np.float32), masks, deterministic)
    hit_probs = outputs if deterministic else outputs[:, HIT]
    return from_hit_probs(hit_probs, name_of(net), config, deterministic)


def _predict(
    net: Network, batch: Observation, encoding: Encoding, _: Any, __: Any, deterministic: bool
) -> tuple[Array, None]:
    return _choose(net, batch, encoding.masks_in(batch), deterministic), None


def _choose(net: Network, batch: Observation, masks: Array, deterministic: bool) -> Array:
    """The best legal actions if `deterministic`, or else the softmax over the legal actions."""
    scores = np.where(masks, scores_of(net, batch, masks.shape), -np.inf)
    highest = scores.max(axis=1, keepdims=True)
    if not np.isfinite(highest).all():
        raise InputError(
            f"{name_of(net)} gives scores that are not finite for legal actions; "
            "check its weights for NaN"
        )
    if deterministic:
        return np.asarray(scores.argmax(axis=1))
    weights = np.exp(scores.astype(float) - highest)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
