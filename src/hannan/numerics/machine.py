"""A few machine operations that Numba does not offer. Only compiled code can call them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline

_FLOATS_PER_CACHE_LINE = 8  # floats


def _without_nan(instruction: str) -> Callable[[float, float], float]:
    def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        function_type = ir.FunctionType(pair[0].type, [pair[0].type] * 2)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, instruction), pair, fastmath=("fast",)
        )

    def typed(context: Any, first: Any, second: Any) -> Any:
        return types.float64(types.float64, types.float64), emit

    return intrinsic(typed)  # type: ignore[no-any-return]


# `max` and `min` for finite numbers. The built-ins allow for NaN, which keeps a running maximum from vectorising.
larger = _without_nan("llvm.maxnum.f64")
smaller = _without_nan("llvm.minnum.f64")

# An index that is known not to be negative needs no check for counting from the end.
unsigned = cast(Callable[[Any], int], np.uintp)


@inline
def prefetch(row: Floats) -> None:
    """Ask for memory ahead of its use, so that it arrives while the current round is worked out."""
    for i in range(0, row.size + _FLOATS_PER_CACHE_LINE - 1, _FLOATS_PER_CACHE_LINE):
        prefetch_at(row, i)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch_at(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, keep_close, as_data])

    return types.void(array, index), emit


@intrinsic  # type: ignore[untyped-decorator]
def _window(_: Any, array: Any, start: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        part = context.make_array(signature.return_type)(context, builder)
        data, stride = builder.gep(whole.data, [arguments[1]]), cgutils.intp_t(8)
        populate_array(part, data=data, shape=[arguments[2]], strides=[stride], itemsize=stride, meminfo=None)
        return part._getvalue()

    return types.float64[::1](array, types.intp, types.intp), emit


window: Callable[[Floats, int, int], Floats] = _window
"""`array[start : start + size]`, unchecked. A slice hides its size from the compiler; here loops over it unroll."""


@intrinsic  # type: ignore[untyped-decorator]
def as_record(_: Any, floats: Any, like: Any) -> Any:
    """The memory of `floats` as one record of the array `like`. Viewing it as an array is three times slower."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(floats)(context, builder, arguments[0]).data
        return builder.bitcast(data, context.get_value_type(like.dtype))

    return like.dtype(floats, like), emit


@intrinsic  # type: ignore[untyped-decorator]
def borrow(_: Any, boxed: Any) -> Any:
    """A box's content, for `inline` code. `boxed.content` would count a reference to each of its arrays."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t])
        data_of = cgutils.get_or_insert_function(builder.module, function_type, "NRT_MemInfo_data_fast")
        data = builder.call(data_of, [cgutils.create_struct_proxy(boxed)(context, builder, arguments[0]).meminfo])
        payload = boxed.get_data_type()
        address = builder.bitcast(data, context.get_value_type(payload).as_pointer())
        return cgutils.create_struct_proxy(payload)(context, builder, ref=address).content

    return boxed.field_dict["content"](boxed), emit
