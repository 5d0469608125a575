"""Three low-level operations that numba lacks.

Each has a plain Python body, which defines its meaning, and an LLVM implementation for compiled
code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from bj_gym._compiled.records import Array

_INT16, _INT32 = ir.IntType(16), ir.IntType(32)


def copy_into(target: Array, start: int, source: Array) -> None:
    """Copy `source` into `target` at `start`, without bounds checks.

    Both arrays must be contiguous and of one dtype. A fixed-size copy compiles to a few moves.
    """
    target[start : start + len(source)] = source


def prefetch(memory: object, byte: int) -> None:
    """Ask the processor to start loading this byte of a record or array into its cache."""


def weighted_sum(weights: Array, counts: Array) -> tuple[float, int]:
    """Return the dot product of ten floats and ten int16 counts, and the sum of the counts.

    The order of addition is fixed, so the rounding is the same on every processor.
    """
    products = weights * counts
    pairs = products[:4] + products[4:8]
    low, high = pairs[:2] + pairs[2:] + products[8:]
    return float(low + high), int(np.sum(counts))


def _address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Record):
        return value
    return context.make_array(kind)(context, builder, value).data


def _copy_into(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kinds = signature.args
    start = context.cast(builder, arguments[1], kinds[1], types.intp)
    target = builder.gep(_address(context, builder, kinds[0], arguments[0]), [start])
    source = context.make_array(kinds[2])(context, builder, arguments[2])
    cgutils.raw_memcpy(builder, target, source.data, source.nitems, source.itemsize)
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    memory = _address(context, builder, signature.args[0], arguments[0])
    byte = builder.gep(builder.bitcast(memory, cgutils.voidptr_t), [arguments[1]])
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    to_read, nearest_cache, is_data = map(_INT32, (0, 3, 1))
    builder.call(function, [byte, to_read, nearest_cache, is_data])
    return context.get_dummy_value()


def _weighted_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def load(place: int, element: Any) -> Any:
        data = _address(context, builder, signature.args[place], arguments[place])
        return builder.load(builder.bitcast(data, ir.VectorType(element, 10).as_pointer()), align=1)

    def part(vector: Any, start: int, end: int) -> Any:
        lanes = ir.VectorType(_INT32, end - start)(list(range(start, end)))
        return builder.shuffle_vector(vector, vector, lanes)

    def total(vector: Any, add: Any) -> Any:
        pairs = add(part(vector, 0, 4), part(vector, 4, 8))
        two = add(add(part(pairs, 0, 2), part(pairs, 2, 4)), part(vector, 8, 10))
        return add(*(builder.extract_element(two, _INT32(lane)) for lane in (0, 1)))

    counts = builder.sext(load(1, _INT16), ir.VectorType(_INT32, 10))
    floats = builder.sitofp(counts, ir.VectorType(ir.DoubleType(), 10))
    products = builder.fmul(load(0, ir.DoubleType()), floats)
    sums = total(products, builder.fadd), total(counts, builder.add)
    return context.make_tuple(builder, signature.return_type, sums)


def _holds(array: Any, dtype: Any) -> bool:
    return bool(array.layout == "C" and array.dtype == dtype)


def _compile_as(function: Any, build: Any, result: Callable[..., Any]) -> None:
    """Register `build` as the compiled implementation of `function`.

    `result` maps the argument types to the return type, or to None to reject them.
    """
    type_callable(function)(lambda context: result)
    lower_builtin(function, types.VarArg(types.Any))(build)


_compile_as(prefetch, _prefetch, lambda memory, byte: types.none)
_compile_as(
    copy_into,
    _copy_into,
    lambda target, start, source: (
        types.none if _holds(target, source.dtype) and _holds(source, target.dtype) else None
    ),
)
_compile_as(
    weighted_sum,
    _weighted_sum,
    lambda weights, counts: (
        types.Tuple((types.float64, types.int32))
        if _holds(weights, types.float64) and _holds(counts, types.int16)
        else None
    ),
)
