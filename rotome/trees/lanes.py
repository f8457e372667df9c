"""Sixteen float32 values that numba treats as one, for kernels that must be vectorised.

`Lanes` is a plain LLVM vector, so it compiles for any processor: to one AVX-512 register, two AVX2
ones or four NEON ones. Lanes add, subtract, multiply, divide and compare with each other and with
numbers. Offsets count elements of the flattened array, and nothing checks them.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16

# Calls leave out the first parameter, which a type checker cannot know.
intrinsic: Any = extending.intrinsic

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


def _pick(builder: Any, vector: Any, indices: Any, following: Any = None) -> Any:
    indices = list(indices)
    order = ir.Constant(ir.VectorType(_I32, len(indices)), indices)
    return builder.shuffle_vector(vector, following or vector, order)


def _copies(builder: Any, vector: Any, number: Any) -> Any:
    return _pick(builder, builder.insert_element(_all(vector, 0), number, _I32(0)), [0] * LANES)


def _widened(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The arguments, with each number copied into every lane."""
    widened = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, _Vector):
            value = _copies(builder, _FLOATS, context.cast(builder, value, kind, types.float32))
        widened.append(value)
    return widened


def _address(
    context: Any, builder: Any, signature: Any, args: Any, count: int, first: int = 0
) -> Any:
    """A pointer to `count` elements of the array `args[first]`, from the offset that follows it."""
    kind, offset_kind = signature.args[first : first + 2]
    data = context.make_array(kind)(context, builder, args[first]).data
    offset = context.cast(builder, args[first + 1], offset_kind, types.intp)
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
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
def fields(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Four vectors of four records of four values, as the lanes of their first three fields."""
    triple = types.UniTuple(Lanes, 3)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = (_pick(builder, args[i], range(2 * LANES), args[i + 1]) for i in (0, 2))
        low, high = halves
        picked = [_pick(builder, low, range(field, 4 * LANES, 4), high) for field in range(3)]
        return context.make_tuple(builder, triple, picked)

    return triple(first, second, third, fourth), emit


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, rounded once on processors that can."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v16f32")
        return builder.call(function, _widened(context, builder, signature.args, args))

    return Lanes(a, b, c), emit


@intrinsic
def unpack(typing: Any, lanes: Any) -> Any:
    """The lanes as a tuple of numbers."""
    numbers = types.UniTuple(types.float32, LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_element(args[0], _I32(lane)) for lane in range(LANES)]
        return context.make_tuple(builder, numbers, values)

    return numbers(lanes), emit


@intrinsic
def first_clear_bit(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(builder.not_(args[0]), cgutils.true_bit)

    return types.uint32(types.uint32), emit


@intrinsic
def lane_numbers(typing: Any) -> Any:
    return Lanes(), lambda *_: ir.Constant(_FLOATS, list(range(LANES)))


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


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (size := vector.type.count) > 1:
        halves = range(size // 2), range(size // 2, size)
        vector = combine(*(_pick(builder, vector, half) for half in halves))
    return builder.extract_element(vector, _I32(0))


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, in the same order on every processor."""
    return types.float32(lanes), lambda _, builder, __, args: _fold(builder, args[0], builder.fadd)


@intrinsic
def highest(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _fold(
            builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
        )

    return types.float32(lanes), emit


def padded(size: int) -> int:
    """`size` rounded up to whole vectors."""
    return -(-size // LANES) * LANES


@intrinsic
def store_keys(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Store uint32 keys that compare as the values do, with NaN lowest, and -0 below 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lowest = _all(_FLOATS, float("-inf"))
        values = builder.select(builder.fcmp_ordered(">", args[2], lowest), args[2], lowest)
        bits = builder.bitcast(values, _INTEGERS)
        flip = builder.or_(builder.ashr(bits, _all(_INTEGERS, 31)), _all(_INTEGERS, -(2**31)))
        address = _address(context, builder, signature, args, LANES)
        builder.store(builder.xor(bits, flip), address, align=4)

    return types.none(array, offset, lanes), emit


@intrinsic
def flag_above(typing: Any, array: Any, offset: Any, key: Any, bits: Any, flags: Any) -> Any:
    """`flags`, taken as 32 bits a lane, with `bits` set where the stored uint32 is above `key`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        keys = builder.load(_address(context, builder, signature, args, LANES), align=4)
        limit, new = (_copies(builder, _INTEGERS, number) for number in args[2:4])
        old = builder.bitcast(args[4], _INTEGERS)
        chosen = builder.select(builder.icmp_unsigned(">", keys, limit), builder.or_(old, new), old)
        return builder.bitcast(chosen, _FLOATS)

    return Lanes(array, offset, types.uint32, types.uint32, flags), emit


@intrinsic(prefer_literal=True)
def add_run(typing: Any, array: Any, offset: Any, source: Any, start: Any, size: Any) -> Any:
    """`array[offset:offset + size] += source[start:start + size]`, for a constant `size`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target = _address(context, builder, signature, args, size.literal_value)
        origin = _address(context, builder, signature, args, size.literal_value, first=2)
        total = builder.fadd(builder.load(target, align=4), builder.load(origin, align=4))
        builder.store(total, target, align=4)

    return types.none(array, offset, source, start, size), emit


def aligned(size: int, dtype: type = np.float32) -> Any:
    """An empty array of a four-byte type that starts on a cache line, as vectors should."""
    spare: Any = np.empty(size + LANES, dtype)
    skip = -spare.ctypes.data // 4 % LANES
    return spare[skip : skip + size]
