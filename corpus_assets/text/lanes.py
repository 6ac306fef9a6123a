"""Operations on several bytes at once, which numba has no words for. LLVM turns each into the
vector instructions of the machine at hand.

None of them checks its bounds, so an array that they touch needs `LANES` spare items at its end.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.cpython.unsafe import numbers

# numba's own annotations describe how these are written, and not how a kernel calls them.
intrinsic: Any = extending.intrinsic
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros

LANES = 64
# The bit that no ASCII character has.
STOP = 0x80
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, LANES)


def _pointer(context: Any, builder: Any, kind: Any, given: Any, to: Any) -> Any:
    """The address of an array's item. `given` starts with the array and the index."""
    array, at, *_ = given
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), to.as_pointer())


def _bits_of(builder: Any, values: Any, flags: int) -> Any:
    chosen = builder.and_(values, _BYTES([flags] * LANES))
    return builder.bitcast(builder.icmp_unsigned("!=", chosen, _BYTES([0] * LANES)), _WORD)


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The eight bytes from `at` on, as a little-endian number."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.load(_pointer(context, builder, array, given, _WORD), align=1)

    return types.uint64(array, types.int64), code


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """The inverse of `load`."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[2], _pointer(context, builder, array, given, _WORD), align=1)

    return types.void(array, types.int64, types.uint64), code


@intrinsic(prefer_literal=True)
def bits(typing: Any, array: Any, at: Any, flags: Any) -> Any:
    """Bit i says whether the byte at `at + i` has any of the flags, which are a constant."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = builder.load(_pointer(context, builder, array, given, _BYTES), align=1)
        return _bits_of(builder, values, flags.literal_value)

    return types.uint64(array, types.int64, flags), code


@intrinsic
def spaces(typing: Any, array: Any, at: Any) -> Any:
    """Bit i says whether the byte at `at + i` is a space."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = builder.load(_pointer(context, builder, array, given, _BYTES), align=1)
        return builder.bitcast(builder.icmp_unsigned("==", values, _BYTES([32] * LANES)), _WORD)

    return types.uint64(array, types.int64), code


@intrinsic
def copy_until_stop(typing: Any, source: Any, at: Any, target: Any, to: Any) -> Any:
    """Copies `LANES` bytes to as many items, and says how many came before the first `STOP`."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = builder.load(_pointer(context, builder, source, given, _BYTES), align=1)
        items = ir.VectorType(ir.IntType(target.dtype.bitwidth), LANES)
        place = _pointer(context, builder, target, given[2:], items)
        builder.store(values if items == _BYTES else builder.zext(values, items), place, align=1)
        return builder.cttz(_bits_of(builder, values, STOP), ir.IntType(1)(0))

    return types.int64(source, types.int64, target, types.int64), code


@intrinsic
def _count_ones(typing: Any, value: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, given: builder.ctpop(given[0])


@njit(inline="always")
def note_positions(found: Any, first: int, positions: np.ndarray, count: int) -> int:
    """Appends `first + i` for each bit i that is set, and returns the new count."""
    total = count + _count_ones(found)
    # Writing too many costs less than a loop whose length cannot be predicted.
    while count < total:
        for ahead in range(16):
            positions[np.uint64(count + ahead)] = first + np.int64(trailing_zeros(found))
            found &= found - np.uint64(1)
        count += 16
    return total
