"""MinHash signatures with the same bits as datasketch's `affine32` scheme over xxHash32.

A text is first brought into its normal form. A token is then one Han character or hiragana, a run
of other letters, marks and digits, an operator, or a minus sign. In Thai, Lao, Khmer and Burmese a
run also ends between a mark and the next letter. A shingle is five tokens joined by spaces, so
Chinese and Japanese get character shingles, English word shingles, and Thai something near those.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.normalise import Buffers
from corpus_assets.text.utf8 import (
    ACCENTS,
    ALNUM,
    HAN,
    MARK,
    SOUTHEAST_ASIAN,
    classes,
    decode,
    encode,
    item,
    put,
)
from corpus_assets.text.xxh32 import PRIME_1, STRIPE, U32, xxh32

PERMUTATIONS = 128
SHINGLE = 5
# What a character is to the tokens. An operator and a Han character each stand `ALONE`. Those that
# are markup too count only as an `INFIX` between two operands, and `-` only as a `SIGN`.
# The last two are in a run, which ends where a `THAI_LETTER` follows a `THAI_MARK`.
NOTHING, IN_RUN, ALONE, INFIX, SIGN, THAI_LETTER, THAI_MARK = range(7)
OPERATORS = dict.fromkeys("+=%^&±×÷≤≥≠≈√", ALONE) | dict.fromkeys("*/<>", INFIX) | {"-": SIGN}
OPERATORS |= dict.fromkeys(map(chr, range(0x2200, 0x2300)), ALONE)  # ∪, ∈, ∑ and the like
HIRAGANA = slice(0x3041, 0x3097)
CLOSERS, OPENERS = tuple(b")]"), tuple(b"([")


def signatures(forms: Buffers) -> tuple[np.ndarray, np.ndarray]:
    """For each normal form: a row of 128 uint32, and its number of shingles."""
    return _signatures(*forms, _roles(), *_permutations())


@cache
def _roles() -> np.ndarray:
    kinds = classes()
    table = (kinds & (ALNUM | MARK) > 0) * np.uint8(IN_RUN)
    table[kinds & HAN > 0] = ALONE
    table[ACCENTS], table[HIRAGANA] = IN_RUN, ALONE
    for block in (slice(first, last + 1) for first, last in SOUTHEAST_ASIAN):
        table[block][kinds[block] & ALNUM > 0] = THAI_LETTER
        table[block][kinds[block] & MARK > 0] = THAI_MARK
    table[list(map(ord, OPERATORS))] = list(OPERATORS.values())
    return table


@cache
def _permutations() -> tuple[np.ndarray, np.ndarray]:
    """The multipliers and offsets that datasketch draws. numpy never changes this stream."""
    draw = np.random.RandomState(1).randint
    return draw(2**31, size=PERMUTATIONS, dtype=U32) * 2 + 1, draw(
        2**32, size=PERMUTATIONS, dtype=U32
    )


def one_byte_each(full: np.ndarray) -> np.ndarray:
    """Reduces each value to one byte (b-bit MinHash). Unequal values then agree 1 time in 256."""
    # The low byte would not do: it depends only on the low byte of the shingle's hash.
    return (full * PRIME_1 >> U32(24)).astype(np.uint8)


@njit(cache=True)
def similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The Jaccard similarity that two one-byte signatures estimate."""
    agreeing = 0
    for i in range(PERMUTATIONS):
        agreeing += first[i] == second[i]
    return max(0.0, (agreeing * 256 / PERMUTATIONS - 1) / 255)


@njit(cache=True, nogil=True)
def _signatures(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    out = np.empty((len(offsets) - 1, PERMUTATIONS), U32)
    shingles = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(offsets) - 1):
        joined, starts = _tokens(data[offsets[row] : offsets[row + 1]], table)
        hashes = _hashes(joined, starts)
        shingles[row] = len(hashes)
        for k in range(0, PERMUTATIONS, 2):  # two at a time, to load each hash half as often
            first = second = U32(0xFFFFFFFF)
            for i in range(len(hashes)):
                first = min(first, U32(a[k] * hashes[i] + b[k]))
                second = min(second, U32(a[k + 1] * hashes[i] + b[k + 1]))
            out[row, k], out[row, k + 1] = first, second
    return out, shingles


@njit(cache=True)
def _tokens(text: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, Any]:
    """The tokens, each followed by a space, and the offsets of their starts and the last end."""
    joined = np.empty(2 * len(text) + 1 + STRIPE, np.uint8)
    starts = np.empty(len(text) + 2, np.int32)
    starts[0] = at = end = count = after_mark = 0
    in_run = False
    while at < len(text):
        point, at = decode(text, at)
        role = int(item(roles, point))
        runs = role == IN_RUN
        if (point < 0x80) & (role < ALONE):  # without a branch on the rest, which would mispredict
            put(joined, end, 32 + (point - 32) * role)
            end += runs | in_run
            put(starts, count + 1, end)
            count += in_run & ~runs
            in_run = runs
            continue
        if role > SIGN:
            if role == THAI_MARK:
                after_mark = at
            elif in_run and after_mark == at - 3 > 0:  # these letters have three bytes
                end, count = _close(joined, end, starts, count)
            role, runs = IN_RUN, True
        elif role > ALONE:
            before = item(text, at - 2) if at > 1 else 32
            after = item(text, at) if at < len(text) else 0
            opens = (after < 0x80 and item(roles, after) == IN_RUN) or after in OPENERS
            role = ALONE if _is_operator(role, before, after, in_run, opens) else NOTHING
        if in_run and not runs:
            end, count = _close(joined, end, starts, count)
        if role != NOTHING:
            end = encode(point, joined, end)
        if role == ALONE:
            end, count = _close(joined, end, starts, count)
        in_run = runs
    if in_run:
        end, count = _close(joined, end, starts, count)
    return joined, starts[: count + 1]


@njit(inline="always")
def _is_operator(role: Any, before: Any, after: Any, after_run: bool, opens: bool) -> bool:
    """`opens` says whether an operand starts after it."""
    if role == SIGN:
        return opens and not after_run and before != 0x2D
    return (before == 32 and after == 32) or (opens and (after_run or before in CLOSERS))


@njit(inline="always")
def _close(joined: np.ndarray, end: int, starts: np.ndarray, count: int) -> tuple[int, int]:
    put(joined, end, 32)
    put(starts, count + 1, end + 1)
    return end + 1, count + 1


@njit(cache=True)
def _hashes(joined: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The hash of each shingle, without its last space."""
    lengths = np.empty(max(0, len(starts) - SHINGLE), np.int32)
    for i in range(len(lengths)):
        lengths[i] = starts[i + SHINGLE] - starts[i] - 1
    hashes = xxh32(joined, starts[: len(lengths)], lengths)
    for i in range(len(hashes)):
        hashes[i] = _murmur_finish(hashes[i])
    return hashes


@njit(inline="always")
def _murmur_finish(value: Any) -> Any:
    value = U32((value ^ value >> U32(16)) * U32(0x85EBCA6B))
    value = U32((value ^ value >> U32(13)) * U32(0xC2B2AE35))
    return U32(value ^ value >> U32(16))
