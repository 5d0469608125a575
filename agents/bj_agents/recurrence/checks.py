"""Resolves and validates the cell that `memory=` names, and converts its recurrent state."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from bj_agents.recurrence.cells import CELLS, Tensors
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import torch_defaults
from bj_gym._inputs.users_code import find_object, locate_users_error
from bj_gym._inputs.values import as_choice
from bj_gym.policy.protocol import State

Cell = Callable[[int, int], nn.Module]
INPUTS = 10
CUSTOM_PREFIX = "own "
"""A run stores a custom cell as this prefix and the class name, never as a path to import."""
_STEPS, _TABLES = 7, 5


def memory_name(name: str, value: Any) -> str:
    if isinstance(value, type):
        return CUSTOM_PREFIX + value.__name__
    if not isinstance(value, str) or value.endswith(".py"):
        raise InputError(f"{name} must be {', '.join(CELLS)}, a cell's class, or FILE.py:CLASS")
    if ":" in value:
        return CUSTOM_PREFIX + value.rpartition(":")[2]
    return value if value.startswith(CUSTOM_PREFIX) else as_choice(name, value, tuple(CELLS))


def find_cell(name: str, given: Any) -> Cell:
    """Return the cell class for a run. Code is imported only from the caller's `given`."""
    if given is not None and memory_name("memory", given) != name:
        raise InputError(f"this run's memory is {name}, not {memory_name('memory', given)}")
    if name in CELLS:
        return CELLS[name]
    if given is None or given == name:
        class_name = name.removeprefix(CUSTOM_PREFIX)
        raise InputError(
            "this run uses a custom recurrent cell, and a run never imports code by itself; name "
            f'the cell, as in bj_agents.load(run, memory="cell.py:{class_name}") '
            f"or --memory cell.py:{class_name}"
        )
    cell = find_object(*given.rsplit(":", 1))[0] if isinstance(given, str) else given
    if not (isinstance(cell, type) and issubclass(cell, nn.Module)):
        raise InputError(f"memory {given} must be a subclass of torch.nn.Module")
    return cell


class StateLayout:
    """Converts between a cell's state tensors and a policy's arrays of shape [1, table, size]."""

    def __init__(self, cell: Cell, units: int) -> None:
        """Probe the cell, and reject one whose stepwise play would differ from its training."""
        name = getattr(cell, "__name__", "the cell")
        try:
            with torch_defaults(), torch.no_grad(), torch.random.fork_rng(devices=[]):
                self._probe(cell(INPUTS, units), units)
        except InputError as error:
            raise InputError(f"the memory {name} {error}") from None
        except Exception as error:
            cause = locate_users_error(error) or f"{type(error).__name__}: {error}"
            raise InputError(
                f"the memory {name} fails as {name}(inputs, units).forward(shown, state), with "
                f"shown of shape [step, table, input]: {cause}"
            ) from error

    def unpack(self, state: State) -> Tensors | None:
        if state is None:
            return None
        return tuple(
            torch.from_numpy(part).reshape(part.shape[1], *shape).movedim(0, axis).contiguous()
            for part, (axis, shape) in zip(state, self._parts, strict=True)
        )

    def pack(self, state: Tensors) -> State:
        parts = zip(state, self._parts, strict=True)
        arrays = (part.movedim(at, 0).reshape(1, part.shape[at], -1) for part, (at, _) in parts)
        return tuple(part.numpy() for part in arrays) or None

    def _probe(self, cell: nn.Module, units: int) -> None:
        shown = torch.randint(3, (_STEPS, _TABLES, INPUTS), generator=torch.Generator()).float()
        batch_out, state = _call(cell, shown, None, units)
        first_out, one_state = _call(cell, shown[:1, :1], None, units)
        self._parts = []
        for many, one in zip(state, one_state, strict=True):
            sizes = list(zip(many.shape, one.shape, strict=True))
            if [pair for pair in sizes if pair[0] != pair[1]] != [(_TABLES, 1)]:
                raise InputError(
                    f"has a state of shape {list(many.shape)} after {_STEPS} steps at {_TABLES} "
                    "tables; it needs one axis for the tables, and none that grows with the steps"
                )
            axis = sizes.index((_TABLES, 1))
            self._parts.append((axis, many.movedim(axis, 0).shape[1:]))
        steps = [first_out]
        for step in shown[1:, :1].split(1):  # type: ignore[no-untyped-call]
            outputs, one_state = _call(cell, step, self.unpack(self.pack(one_state)), units)
            steps.append(outputs)
        if not torch.allclose(torch.cat(steps), batch_out[:, :1], atol=1e-3, rtol=1e-3):
            raise InputError(
                "gives different outputs step by step than for a whole batch of sequences; it "
                "must continue from its state, and not look ahead, mix tables or use randomness"
            )
        zeros = tuple(map(torch.zeros_like, state))
        if not torch.allclose(_call(cell, shown, zeros, units)[0], batch_out, atol=1e-3, rtol=1e-3):
            raise InputError(
                "must treat a state of zeros like None, since a shuffle resets the state to zeros"
            )


def _call(
    cell: nn.Module, shown: Tensor, state: Tensors | None, units: int
) -> tuple[Tensor, Tensors]:
    result = cell(shown, state)
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[0], Tensor)):
        raise InputError("must return two things: a tensor of outputs, and its next state")
    outputs, next_state = result
    expected = [*shown.shape[:2], units]
    if list(outputs.shape) != expected or outputs.dtype != shown.dtype:
        raise InputError(
            f"returns {outputs.dtype} outputs of shape {list(outputs.shape)}, where "
            f"[step, table, unit] is {expected}, in {shown.dtype}"
        )
    if not (isinstance(next_state, tuple) and all(isinstance(part, Tensor) for part in next_state)):
        raise InputError("must return its state as a tuple of tensors, such as (hidden,)")
    return outputs, next_state
