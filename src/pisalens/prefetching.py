"""A hint to the processor, for compiled loops that jump about in a large array."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _hint(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
    kind = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    # It is for reading, into the nearest cache, and of data.
    builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])


def _typed(typing: Any, array: Any, place: Any) -> Any:
    return types.void(array, place), _hint


prefetch: Any = intrinsic(_typed)
"""`prefetch(array, place)` starts to load a cell of a flat C array. No place can fail."""
