"""Lanes: a short row of numbers on which compiled code works with one instruction.

numba makes vector instructions of long, plain loops. The solvers' innermost loops are too short for
that, so they say it themselves: `load` takes some neighbouring numbers from an array, arithmetic
and comparisons apply to each lane as in NumPy, and `store` puts them back. A plain number beside
lanes stands for itself in every lane. Nothing checks an array's bounds, so arrays are `padded`.

These are LLVM's own vectors, which it fits to any processor. They exist only in compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

Lanes = Any
"""For annotations. To numba, lanes have a `LanesType`."""
intrinsic: Callable[[Callable[..., Any]], Any] = numba_intrinsic(prefer_literal=True)


def padded(size: int, width: int) -> int:
    """Round a size up to whole rows of lanes."""
    return -(-size // width) * width


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Make zeros that start on a line of the processor's cache, where lanes load quickest."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class LanesType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{width} lanes of {dtype}")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width)
        super().__init__(manager, lanes, vector)


# Each function below is given its arguments' types. It answers with its signature, and with a
# function that writes its instructions. Widths must be constants.


@intrinsic
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """Take `width` neighbouring numbers, from the one at `index` on."""
    lanes = LanesType(array.dtype, width.literal_value)

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, lanes), align=1)

    return lanes(array, index, width), write


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Put lanes into an array of their own type, from `index` on."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=1)

    return (types.none(array, index, lanes), write) if array.dtype == lanes.dtype else None


@intrinsic
def spread(_: Any, number: Any, width: Any) -> Any:
    """Put one number in every lane."""
    lanes = LanesType(number, width.literal_value)

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_lanes(context, builder, values[0], number, lanes)

    return lanes(number, width), write


@intrinsic
def bits_of(_: Any, word: Any) -> Any:
    """Give a lane of true or false for each bit of an integer, the lowest first."""
    lanes = LanesType(types.boolean, word.bitwidth)

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(lanes))

    return lanes(word), write


@intrinsic
def where(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose lane by lane. One of the two choices may be a plain number."""
    lanes = if_true if isinstance(if_true, LanesType) else if_false

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        choices = zip(values[1:], (if_true, if_false), strict=True)
        return builder.select(values[0], *(_as_lanes(context, builder, *c, lanes) for c in choices))

    return lanes(condition, if_true, if_false), write


@intrinsic
def widened(_: Any, lanes: Any, dtype: Any) -> Any:
    """Turn unsigned integers into larger ones or into floats, or floats into larger ones."""
    result = LanesType(dtype.dtype, lanes.width)

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convert = builder.uitofp if isinstance(result.dtype, types.Float) else builder.zext
        convert = builder.fpext if isinstance(lanes.dtype, types.Float) else convert
        return convert(values[0], context.get_value_type(result))

    return result(lanes, dtype), write


@intrinsic
def count_bits(_: Any, lanes: Any) -> Any:
    """Count the bits that are set in each lane."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _call(
            builder, f"ctpop.v{lanes.width}i{lanes.dtype.bitwidth}", values[0].type, values
        )

    return lanes(lanes), write


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Give the place of the lowest bit that is set in one integer."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return word(word), write


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """Give the largest number in lanes of floats."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        name = f"vector.reduce.fmax.v{lanes.width}f{lanes.dtype.bitwidth}"
        return _call(builder, name, values[0].type.element, values)

    return lanes.dtype(lanes), write


@intrinsic
def short_loop(_: Any) -> Any:
    """Keep LLVM from unrolling the loop that holds this.

    An unrolled loop has several ends, and in a short one the processor guesses each of them wrong.
    """

    def write(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.none(), write


def _call(builder: Any, name: str, result: Any, values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, values)


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: LanesType) -> Any:
    array, index = signature.args[:2]
    parts = [(values[1], index)]
    if isinstance(index, types.BaseTuple):
        parts = [*zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)]
    if array.layout != "C" or len(parts) not in (1, array.ndim):
        raise TypeError("Lanes take an array in C order, with a flat index or one for each axis.")
    places = [context.cast(builder, *part, types.intp) for part in parts]
    held = context.make_array(array)(context, builder, values[0])
    if len(places) == 1:
        first = builder.gep(held.data, places)
    else:
        first = cgutils.get_item_pointer(context, builder, array, held, places)
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    if isinstance(kind, LanesType):
        return value
    number, position = context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)
    first = builder.insert_element(context.get_value_type(lanes)(None), number, position(0))
    return builder.shuffle_vector(first, first, ir.VectorType(position, lanes.width)(None))


def _define(operation: Any, of_floats: str, of_unsigned: str, comparison: str = "") -> None:
    """Teach numba an operator, by the names of LLVM's instructions for it."""

    def common(*kinds: Any) -> Any:
        found = {kind for kind in kinds if isinstance(kind, LanesType)}
        return found.pop() if len(found) == 1 else None

    def result(left: Any, right: Any) -> Any:
        lanes = common(left, right)
        return LanesType(types.boolean, lanes.width) if lanes and comparison else lanes

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, given = common(*signature.args), zip(values, signature.args, strict=True)
        sides = [_as_lanes(context, builder, *side, lanes) for side in given]
        make = getattr(builder, of_floats if isinstance(lanes.dtype, types.Float) else of_unsigned)
        return make(comparison, *sides) if comparison else make(*sides)

    type_callable(operation)(lambda _: result)
    for sides in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(operation, *sides)(write)


for _operations, _of_floats, _of_unsigned in (
    ((operator.add, operator.iadd), "fadd", "add"),
    ((operator.sub, operator.isub), "fsub", "sub"),
    ((operator.mul, operator.imul), "fmul", "mul"),
    ((operator.truediv,), "fdiv", "udiv"),
    ((operator.and_, operator.iand), "and_", "and_"),
    ((operator.or_,), "or_", "or_"),
    ((operator.xor, operator.ixor), "xor", "xor"),
):
    for _operation in _operations:
        _define(_operation, _of_floats, _of_unsigned)
for _operation, _comparison in ((operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")):
    _define(_operation, "fcmp_ordered", "icmp_unsigned", _comparison)
