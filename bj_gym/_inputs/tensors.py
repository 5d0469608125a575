"""Helpers for users' PyTorch tensors and modules. Nothing here imports torch."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray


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


def as_tensor(array: NDArray[Any], like: Any) -> Any:
    """Convert an array to a tensor on the device of `like`, and in its dtype if both are floats."""
    like = sys.modules["torch"].zeros(0) if like is None else like
    is_float = array.dtype.kind == "f" and like.is_floating_point()
    return sys.modules["torch"].tensor(
        array, dtype=like.dtype if is_float else None, device=like.device
    )


@contextmanager
def inference_mode(module: Any = None) -> Iterator[None]:
    """Disable gradients, and put `module` in eval mode, for the duration of the block.

    In training mode, our queries would update batch norm's statistics, and dropout would make the
    outputs random.
    """
    modes = [] if module is None else [(part, part.training) for part in module.modules()]
    try:
        if module is not None:
            module.eval()
        with sys.modules["torch"].no_grad() if "torch" in sys.modules else nullcontext():
            yield
    finally:
        for part, training in modes:
            part.training = training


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
