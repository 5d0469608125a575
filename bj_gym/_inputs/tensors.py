"""Helpers for users' PyTorch tensors and modules. Nothing here imports torch."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_gym._inputs.errors import InputError


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_module(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def as_array(given: Any) -> NDArray[Any]:
    """`np.asarray`, which also takes a tensor that has a gradient or is on another device."""
    if is_tensor(given):
        given = given.detach().cpu()
        given = given.float() if given.dtype == sys.modules["torch"].bfloat16 else given
    return np.asarray(given)


def sum_tolerance(probs: object) -> float:
    """How far from 1 the sum of these probabilities may be, given the precision of their type."""
    is_float = is_tensor(probs) and probs.is_floating_point()  # type: ignore[attr-defined]
    return max(1e-3, sys.modules["torch"].finfo(probs.dtype).eps if is_float else 0)  # type: ignore[attr-defined]


def as_tensor(array: NDArray[Any], like: Any) -> Any:
    """Convert an array to a tensor on the device of `like`, and in its dtype if both are floats."""
    is_float = like is not None and array.dtype.kind == "f" and like.is_floating_point()
    return sys.modules["torch"].tensor(
        array, dtype=like.dtype if is_float else None, device=getattr(like, "device", "cpu")
    )


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Make new tensors float32 and on the CPU within the block, whatever the user's defaults."""
    torch = sys.modules["torch"]
    dtype, is_cpu = torch.get_default_dtype(), torch.get_default_device().type == "cpu"
    torch.set_default_dtype(torch.float32)
    try:
        with nullcontext() if is_cpu else torch.device("cpu"):  # That context slows every call.
            yield
    finally:
        torch.set_default_dtype(dtype)


@contextmanager
def inference_mode(module: Any = None) -> Iterator[None]:
    """Run `module` in eval mode and without gradients, and leave it as it was.

    In training mode, our queries would update batch norm's statistics, and dropout would make the
    outputs random. Without a `module`, this applies to every module that the block calls.
    """
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    seen: set[Any] = set()
    in_training: list[Any] = []
    buffers: list[tuple[Any, Any]] = []
    thread = threading.get_ident()

    def prepare(called: Any, *_: object) -> None:
        if called in seen or threading.get_ident() != thread:
            return
        parts = [part for part in called.modules() if part not in seen]
        seen.update(parts)
        for part in parts:
            if isinstance(part, torch.jit.ScriptModule | torch.fx.GraphModule):
                buffers.extend((buffer, buffer.clone()) for buffer in part.buffers())
            if getattr(part, "training", False):  # Frozen and exported modules refuse `eval()`.
                in_training.append(part)
                part.training = False

    watch = torch.nn.modules.module.register_module_forward_pre_hook
    try:
        with torch.no_grad(), watch(prepare) if module is None else nullcontext(prepare(module)):  # type: ignore[func-returns-value]
            yield
    finally:
        for part in in_training:
            part.training = True
        changed = [buffer.copy_(saved) for buffer, saved in buffers if not buffer.equal(saved)]
    if changed:
        raise InputError(
            "the network was traced or exported in training mode, so every call changes it; "
            "call its eval() before you trace or export it"
        )


class TensorFriendly(np.ndarray):
    """An array whose sum, difference or product with a tensor is a tensor, with its gradient."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context)

    def _operand_for(self, other: Any) -> Any:
        return as_tensor(np.asarray(self), other) if is_tensor(other) else super()

    def __add__(self, other: Any) -> Any:
        return self._operand_for(other).__add__(other)

    def __radd__(self, other: Any) -> Any:
        return self._operand_for(other).__radd__(other)

    def __sub__(self, other: Any) -> Any:
        return self._operand_for(other).__sub__(other)

    def __rsub__(self, other: Any) -> Any:
        return self._operand_for(other).__rsub__(other)

    def __mul__(self, other: Any) -> Any:
        return self._operand_for(other).__mul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self._operand_for(other).__rmul__(other)
