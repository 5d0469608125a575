"""Asks an SB3 model as its user does: through its own `predict`."""

from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import inference_mode
from bj_gym.observation.encoding import Observation
from bj_gym.policy.predictor import arguments_of, call_predict
from bj_gym.policy.protocol import State
from bj_gym.policy.source import name_of

_STOCK_PACKAGES = "stable_baselines3", "sb3_contrib", "bj_agents"


def network_of(model: Any) -> Any:
    return getattr(model, "policy", model)


def predict_arguments(model: Any) -> set[str]:
    """Those that its `predict` takes. With `**kwargs`, it passes on all that its network takes."""
    return arguments_of(model, passed_on=arguments_of(network_of(model)))


def workaround(model: Any, *, normalized: bool = False) -> str:
    """The advice in every refusal of a model, which keeps its normaliser and its masks."""
    takes, env = predict_arguments(model), getattr(model, "env", None)
    normalized = normalized or (env is not None and model.get_vec_normalize_env() is not None)
    observations = "env.normalize_obs(obs)" if normalized else "obs"
    masks = ", action_masks=masks_of(obs)" if "action_masks" in takes else ""
    call = f"lambda obs: model.predict({observations}, deterministic=True{masks})[0]"
    if hasattr(network_of(model), "lstm_actor"):
        return (
            "wrap it in an object whose predict passes the state on, and changes observations and "
            "actions as its env does; give that, with the env's rules and env_kwargs"
        )
    return (
        f"wrap it in a function that changes observations and actions as its env does, such as "
        f"`{call}`; give that, with the env's rules and env_kwargs"
    )


def ask(
    model: Any,
    takes: set[str],
    inputs: Observation,
    masks: Array | None,
    state: State,
    starts: Array | None,
    deterministic: bool,
) -> tuple[Any, State]:
    """Its actions; or, if not `deterministic`, the probabilities that it samples from."""
    net = network_of(model)
    with inference_mode(net):
        if deterministic:
            return call_predict(model, takes, inputs, masks, state, starts, True)
        _check_samples_as_stock(model)
        if not hasattr(net, "get_distribution"):  # A Q-network is epsilon-greedy.
            actions, state = call_predict(model, takes, inputs, masks, state, starts, True)
            epsilon, count = getattr(model, "exploration_rate", 0), net.action_space.n
            return (1 - epsilon) * np.eye(count)[actions] + epsilon / count, state
        seen = net.obs_to_tensor(inputs)[0]
        if hasattr(net, "lstm_actor"):
            found, state = _recurrent_distribution(net, seen, state, starts)
        else:
            found = net.get_distribution(seen, *([] if masks is None else [masks]))
        return found.distribution.probs.detach().cpu().double().numpy(), state


def _check_samples_as_stock(model: Any) -> None:
    net = network_of(model)
    for method in (model.predict, net.predict, net._predict):
        if getattr(method, "__module__", "").partition(".")[0] not in _STOCK_PACKAGES:
            raise InputError(
                f"{name_of(model)} chooses its actions in its own way, so their probabilities "
                "cannot be read; give a function that returns them, or use deterministic=True"
            )


def _recurrent_distribution(
    net: Any, seen: Any, state: State, starts: Array | None
) -> tuple[Any, State]:
    import torch

    tables = len(seen["action_mask"] if isinstance(seen, dict) else seen)
    layers, _, units = net.lstm_hidden_state_shape
    before = state or (np.zeros((layers, tables, units)),) * 2
    hidden, cell, begins = (
        torch.as_tensor(part, dtype=torch.float32, device=net.device)
        for part in (*before, np.zeros(tables) if starts is None else starts)
    )
    found, after = net.get_distribution(seen, (hidden, cell), begins)
    return found, tuple(part.detach().cpu().numpy() for part in after)
