"""Runs a user's network on a batch of observations, and finds the scores in what it returns."""

import sys
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import as_array, as_tensor, inference_mode, is_module, sum_tolerance
from bj_gym.observation.encoding import Observation
from bj_gym.policy.source import name_of

_CALL_ERRORS = TypeError, RuntimeError, AssertionError


def is_network(net: object) -> bool:
    return callable(net) or _is_torch(net, "ExportedProgram")


def _is_torch(thing: object, class_name: str) -> bool:
    return type(thing).__name__ == class_name and type(thing).__module__.startswith("torch")


def scores_of(net: Any, batch: Observation, shape: tuple[int, ...]) -> Array:
    """The network's score for each action, in `shape`. Probabilities are turned into logits."""
    name, net = name_of(net), net.module() if _is_torch(net, "ExportedProgram") else net
    module = _module_of(net)
    takes_tensors = module is not None or _is_torch(net, "ScriptFunction")
    size = _fixed_batch_size(module) or shape[0]

    def run(start: int) -> Array:
        rows = np.arange(start, start + size) % shape[0] if size != shape[0] else slice(None)
        part = _each_part(lambda array: array[rows], batch)
        output = _call_with_tensors(net, module, part) if takes_tensors else net(part)
        return _find_scores(output, (size, shape[1]), name)

    try:
        with inference_mode(module):
            return np.concatenate([run(start) for start in range(0, shape[0], size)])[: shape[0]]
    except _CALL_ERRORS as error:
        input_type = "NumPy arrays; to have a module given tensors, pass the module itself"
        if takes_tensors:
            input_type = "observations as tensors, so check that env_kwargs match its training env"
        raise InputError(f"{name} failed ({error}); it is given {input_type}") from error


def _module_of(net: Any) -> Any:
    """The module that `net` is, or is a method of; or None."""
    if _is_torch(net, "ScriptMethod"):
        return sys.modules["torch"].jit._recursive.wrap_cpp_module(net.owner)
    return next(filter(is_module, (net, getattr(net, "__self__", None))), None)


def _fixed_batch_size(module: Any) -> int | None:
    """An exported module takes only batches of its example's size, unless that is dynamic."""
    if module is None or not isinstance(module, sys.modules["torch"].fx.GraphModule):
        return None
    example = next(iter(module.graph.find_nodes(op="placeholder"))).meta.get("val")
    return example.shape[0] if example is not None and type(example.shape[0]) is int else None


def _each_part(convert: Any, batch: Observation) -> Any:
    if isinstance(batch, Mapping):
        return {name: convert(part) for name, part in batch.items()}
    return convert(batch)


def _call_with_tensors(net: Any, module: Any, batch: Observation) -> Any:
    """Pass whole numbers as integers, which an embedding needs, or else as floats."""
    like = next(chain(module.parameters(), module.buffers()), None) if is_module(module) else None
    try:
        return net(_each_part(lambda part: as_tensor(part, like), batch))
    except _CALL_ERRORS:
        return net(_each_part(lambda part: as_tensor(part.astype(np.float32), like), batch))


def _find_scores(output: Any, shape: tuple[int, int], name: str) -> Array:
    """The one part of the output that has `shape`. Any other must be a value, as a critic's is."""
    parts = output.values() if isinstance(output, Mapping) else output
    parts = (
        parts if isinstance(output, tuple | Mapping) or _is_list_of_batches(output) else [output]
    )
    parts = [getattr(part, "logits", part) for part in parts if part is not None]
    shapes = [getattr(part, "shape", None) or _list_shape(part) for part in parts]
    scores = [part for part, each in zip(parts, shapes, strict=True) if each == shape]
    if len(scores) != 1 or not all(each in (shape, shape[:1], (shape[0], 1)) for each in shapes):
        actual = " and ".join(str(list(each)) if each else "something else" for each in shapes)
        raise InputError(
            f"{name} must return a score for each action, in the shape {list(shape)}, and at most "
            f"its values besides, but returns {actual or 'nothing'}; give from_logits a method of "
            "the module that returns only the scores"
        )
    array = as_array(scores[0])
    is_softmax = (array >= 0).all() and (abs(array.sum(1) - 1) < sum_tolerance(scores[0])).all()
    return np.log(np.maximum(array, 1e-300, dtype=float)) if is_softmax else array


def _is_list_of_batches(output: object) -> bool:
    return isinstance(output, list) and any(getattr(part, "ndim", 0) == 2 for part in output)


def _list_shape(part: object) -> tuple[int, ...]:
    return np.shape(part) if isinstance(part, list) else ()
