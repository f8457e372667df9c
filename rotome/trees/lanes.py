"""Sixteen float32 values that numba treats as one, for kernels that must be vectorised.

`Lanes` is a plain LLVM vector, so it compiles for any processor: to one AVX-512 register, two AVX2
ones or four NEON ones. Lanes add, subtract, multiply, divide and compare with each other and with
numbers. Offsets count elements of the flattened array, and nothing checks them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

_I32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(_I32, LANES)


class _Vector(types.Type):
    def __init__(self, name: str) -> None:
        super().__init__(name)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        flags = ir.VectorType(ir.IntType(1), LANES)
        super().__init__(manager, vector, _FLOATS if vector == Lanes else flags)


Lanes = _Vector("Lanes")
Mask = _Vector("Mask")


def _all(vector: Any, value: float) -> Any:
    return ir.Constant(vector, [value] * vector.count)


def _pick(builder: Any, vector: Any, indices: Any) -> Any:
    indices = list(indices)
    order = ir.Constant(ir.VectorType(_I32, len(indices)), indices)
    return builder.shuffle_vector(vector, vector, order)


def _widened(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The arguments, with each number copied into every lane."""
    widened = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, _Vector):
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_all(_FLOATS, 0), number, _I32(0))
            value = _pick(builder, first, [0] * LANES)
        widened.append(value)
    return widened


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    """A pointer to `count` elements of the array `args[0]`, from the offset `args[1]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), count)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _define(symbol: Any, operand: _Vector, result: _Vector, emit: Callable[..., Any]) -> None:
    @type_callable(symbol)
    def typed(context: Any) -> Any:
        return lambda a, b: result if operand in (a, b) else None

    def lowered(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *_widened(context, builder, signature.args, args))

    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(symbol, *kinds)(lowered)


for _symbols, _emit in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul,), ir.IRBuilder.fmul),
    ((operator.truediv,), ir.IRBuilder.fdiv),
):
    for _symbol in _symbols:
        _define(_symbol, Lanes, Lanes, _emit)
_define(operator.gt, Lanes, Mask, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.le, Lanes, Mask, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define(operator.and_, Mask, Mask, ir.IRBuilder.and_)


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return Lanes(number), lambda c, b, signature, args: _widened(c, b, signature.args, args)[0]


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(*_widened(context, builder, signature.args, args))

    return Lanes(mask, yes, no), emit


@intrinsic
def count(typing: Any, mask: Any) -> Any:
    """How many lanes are true."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(mask), emit


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """Sixteen consecutive float32 or uint8 values."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args, LANES), align=1)
        return values if array.dtype == types.float32 else builder.uitofp(values, _FLOATS)

    return Lanes(array, offset), emit


@intrinsic
def load_every_fourth(typing: Any, array: Any, offset: Any) -> Any:
    """Sixteen records of four float32 values, as the lanes of their first three fields."""
    fields = types.UniTuple(Lanes, 3)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args, 4 * LANES), align=4)
        picked = [_pick(builder, values, range(field, 4 * LANES, 4)) for field in range(3)]
        return context.make_tuple(builder, fields, picked)

    return fields(array, offset), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, LANES), align=4)

    return types.none(array, offset, lanes), emit


@intrinsic
def add_record(typing: Any, array: Any, offset: Any, record: Any) -> Any:
    """Add a tuple of float32 values to as many consecutive elements, in one instruction."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, record.count)
        vector = _all(ir.VectorType(ir.FloatType(), record.count), 0)
        for index, value in enumerate(cgutils.unpack_tuple(builder, args[2])):
            vector = builder.insert_element(vector, value, _I32(index))
        builder.store(builder.fadd(builder.load(address, align=4), vector), address, align=4)

    return types.none(array, offset, record), emit


@intrinsic
def exponent_and_mantissa(typing: Any, lanes: Any) -> Any:
    """e and m with |x| = m 2^e and m between √½ and √2. Zero gives e = -127 and m = 1."""
    pair = types.UniTuple(Lanes, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.and_(builder.bitcast(args[0], _INTEGERS), _all(_INTEGERS, 0x7FFFFFFF))
        above_root_half = builder.sub(bits, _all(_INTEGERS, 0x3F3504F3))
        exponent = builder.ashr(above_root_half, _all(_INTEGERS, 23))
        mantissa = builder.sub(bits, builder.shl(exponent, _all(_INTEGERS, 23)))
        parts = [builder.sitofp(exponent, _FLOATS), builder.bitcast(mantissa, _FLOATS)]
        return context.make_tuple(builder, pair, parts)

    return pair(lanes), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, in the same order on every processor."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (size := vector.type.count) > 1:
            halves = range(size // 2), range(size // 2, size)
            vector = builder.fadd(*(_pick(builder, vector, half) for half in halves))
        return builder.extract_element(vector, _I32(0))

    return types.float32(lanes), emit


def padded(size: int) -> int:
    """`size` rounded up to whole vectors."""
    return -(-size // LANES) * LANES
