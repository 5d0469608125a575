"""Queries an SB3 model through its own `predict`, so that overrides of it are respected."""

from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import inference_mode
from bj_gym.observation.encoding import Observation
from bj_gym.policy.predictor import accepted_arguments, call_predict
from bj_gym.policy.protocol import State
from bj_gym.policy.source import name_of

_STANDARD_PACKAGES = "stable_baselines3", "sb3_contrib", "bj_agents"


def network_of(model: Any) -> Any:
    """The model's policy network, or `model` itself if it is already that network."""
    return getattr(model, "policy", model)


def predict_arguments(model: Any) -> set[str]:
    """The arguments that `model.predict` accepts. `**kwargs` covers those of its network."""
    return accepted_arguments(model, passed_on=accepted_arguments(network_of(model)))


def normalizer_of(model: Any) -> Any:
    """The `VecNormalize` of the model's env, or None."""
    return None if getattr(model, "env", None) is None else model.get_vec_normalize_env()


def workaround(model: Any, observations: str = "") -> str:
    """The advice that ends a refusal: how to wrap the model by hand.

    `observations` is the code for what the model is given. The default keeps its normaliser.
    """
    if hasattr(network_of(model), "lstm_actor") or "FrameStack" in observations:
        return (
            "wrap it in an object whose predict keeps its state, as Policies in the manual shows; "
            "pass that object, with the env's rules and env_kwargs"
        )
    observations = observations or ("env.normalize_obs(obs)" if normalizer_of(model) else "obs")
    masks = ", action_masks=masks_of(obs)" if "action_masks" in predict_arguments(model) else ""
    return (
        f"wrap it in a function that transforms observations and actions as its env does, such as "
        f"`lambda obs: model.predict({observations}, deterministic=True{masks})[0]`; pass that "
        f"function, with the env's rules and env_kwargs. In the textbook game, use per_state"
    )


def query_model(
    model: Any,
    accepted_args: set[str],
    inputs: Observation,
    masks: Array | None,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    """The model's actions if `deterministic`, or else its action probabilities; and its state."""
    net = network_of(model)
    with inference_mode(net):
        if deterministic:
            return call_predict(model, accepted_args, inputs, masks, state, starts, True)
        _check_standard_sampling(model)
        if not hasattr(net, "get_distribution"):  # A Q-network is epsilon-greedy.
            actions, state = call_predict(model, accepted_args, inputs, masks, state, starts, True)
            epsilon, n_actions = getattr(model, "exploration_rate", 0), net.action_space.n
            return (1 - epsilon) * np.eye(n_actions)[actions] + epsilon / n_actions, state
        obs_tensor = net.obs_to_tensor(inputs)[0]
        if hasattr(net, "lstm_actor"):
            distribution, state = _recurrent_distribution(net, obs_tensor, state, starts)
        else:
            distribution = net.get_distribution(obs_tensor, *([] if masks is None else [masks]))
        return distribution.distribution.probs.detach().cpu().double().numpy(), state


def _check_standard_sampling(model: Any) -> None:
    """Raise if `predict` is overridden, since its probabilities are then unknown."""
    net = network_of(model)
    for method in (model.predict, net.predict, net._predict):
        if getattr(method, "__module__", "").partition(".")[0] not in _STANDARD_PACKAGES:
            raise InputError(
                f"{name_of(model)} overrides how actions are chosen, so their probabilities "
                "cannot be read; pass a function that returns them, or use deterministic=True"
            )


def _recurrent_distribution(
    net: Any, obs_tensor: Any, state: State, starts: Array | None
) -> tuple[Any, State]:
    """A `RecurrentPPO` network's action distribution, and its next LSTM state."""
    import torch

    batch_size = len(obs_tensor["action_mask"] if isinstance(obs_tensor, dict) else obs_tensor)
    layers, _, units = net.lstm_hidden_state_shape
    lstm_state = state or (np.zeros((layers, batch_size, units)),) * 2
    hidden, cell, episode_starts = (
        torch.as_tensor(part, dtype=torch.float32, device=net.device)
        for part in (*lstm_state, np.zeros(batch_size) if starts is None else starts)
    )
    distribution, next_state = net.get_distribution(obs_tensor, (hidden, cell), episode_starts)
    return distribution, tuple(part.detach().cpu().numpy() for part in next_state)
