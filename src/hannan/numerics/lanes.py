"""Arithmetic on rows whose length is a multiple of four. The compiler's own vector loops only pay on longer ones."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline

LANES = 4


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


@inline
def scale_and_add(out: Floats, kept: float, factor: float, values: Floats, first: int = 0) -> None:
    """`out = kept × out + factor × values`, from the group of four that holds `first`. Nothing is checked."""
    for group in range(first // LANES, values.size // LANES):
        _on_four(out, kept, factor, values, group * LANES)


@intrinsic  # type: ignore[untyped-decorator]
def _on_four(_: Any, out: Any, kept: Any, factor: Any, values: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def address(k: int) -> Any:
            data = context.make_array(signature.args[k])(context, builder, arguments[k]).data
            return builder.bitcast(builder.gep(data, [arguments[4]]), vector.as_pointer())

        def product(scalar: Any, pointer: Any) -> Any:
            repeated = ir.Constant(vector, ir.Undefined)
            for lane in range(LANES):
                repeated = builder.insert_element(repeated, scalar, cgutils.int32_t(lane))
            return builder.fmul(repeated, builder.load(pointer, align=8, typ=vector), flags=("contract",))

        target = address(0)
        total = builder.fadd(product(arguments[1], target), product(arguments[2], address(3)), flags=("contract",))
        builder.store(total, target, align=8)

    return types.void(out, types.float64, types.float64, values, types.intp), emit
