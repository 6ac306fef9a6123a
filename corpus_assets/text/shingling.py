"""Splits a normal form into the tokens that MinHash's shingles are made of.

A token is one Han character or hiragana, a run of other letters, marks and digits, an operator, or
a minus sign. In Thai, Lao, Khmer and Burmese a run also ends between a mark and the next letter.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.lanes import STOP, copy_until_stop, load, store
from corpus_assets.text.utf8 import (
    ACCENTS,
    ALNUM,
    HAN,
    MARK,
    SOUTHEAST_ASIAN,
    ascii_lower,
    classes,
    decode,
    is_common_han,
    is_within,
    item,
    put,
)

# What a character is to the tokens. An operator and a Han character each stand `ALONE`. Those that
# are markup too count only as an `INFIX` between two operands, and `-` only as a `SIGN`.
# The last two are in a run, which ends where a `THAI_LETTER` follows a `THAI_MARK`.
NOTHING, IN_RUN, ALONE, INFIX, SIGN, THAI_LETTER, THAI_MARK = range(7)
OPERATORS = dict.fromkeys("+=%^&±×÷≤≥≠≈√", ALONE) | dict.fromkeys("*/<>", INFIX) | {"-": SIGN}
OPERATORS |= dict.fromkeys(map(chr, range(0x2200, 0x2300)), ALONE)  # ∪, ∈, ∑ and the like
HIRAGANA = slice(0x3041, 0x3097)
CLOSERS, OPENERS = tuple(b")]"), tuple(b"([")
ASCII_OPERATORS = tuple(np.uint8(ord(char)) for char in OPERATORS if char.isascii())


@cache
def token_roles() -> np.ndarray:
    kinds = classes()
    table = (kinds & (ALNUM | MARK) > 0) * np.uint8(IN_RUN)
    table[kinds & HAN > 0] = ALONE
    table[ACCENTS], table[HIRAGANA] = IN_RUN, ALONE
    for block in (slice(first, last + 1) for first, last in SOUTHEAST_ASIAN):
        table[block][kinds[block] & ALNUM > 0] = THAI_LETTER
        table[block][kinds[block] & MARK > 0] = THAI_MARK
    table[list(map(ord, OPERATORS))] = list(OPERATORS.values())
    return table


@njit(cache=True)
def append_tokens(
    text: np.ndarray, roles: np.ndarray, plain: np.ndarray, joined: np.ndarray, end: int
) -> int:
    """Writes the tokens to `joined` from `end` on, each followed by a space, and returns the new
    end. `plain` is room to work in."""
    _mark_stops(text, plain)
    at = after_mark = 0
    in_run = False
    while at < len(text):
        if item(plain, at) < STOP:
            copied = copy_until_stop(plain, at, joined, end)
            at, end = at + copied, end + copied
            in_run = item(plain, at - 1) != 32
            continue
        if at + 2 < len(text) and is_common_han(text, at):
            put(joined, end, 32)
            end, in_run = end + in_run, False
            while at + 2 < len(text) and is_common_han(text, at):
                store(joined, end, load(plain, at))
                put(joined, end + 3, 32)
                at, end = at + 3, end + 4
            continue
        start = at
        point, at = decode(text, at)
        role, breaks = int(item(roles, point)), False
        if role > SIGN:
            if role == THAI_MARK:
                after_mark = at
            breaks = role == THAI_LETTER and after_mark == start > 0
            role = IN_RUN
        elif role > ALONE:
            before = item(text, at - 2) if at > 1 else 32
            after = item(text, at) if at < len(text) else 0
            opens = (after < 0x80 and item(roles, after) == IN_RUN) or after in OPENERS
            role = ALONE if _is_operator(role, before, after, in_run, opens) else NOTHING
        # Everything is written, and `end` says what counts, since a branch would mispredict.
        put(joined, end, 32)
        end += in_run & (breaks | (role != IN_RUN))
        store(joined, end, np.uint64(point) if point < 0x80 else load(plain, start))
        put(joined, end + at - start, 32)
        end += (at - start) * (role != NOTHING) + (role == ALONE)
        in_run = role == IN_RUN
    put(joined, end, 32)
    return end + in_run


@njit(cache=True)
def _mark_stops(text: np.ndarray, plain: np.ndarray) -> None:
    """Copies ASCII letters and digits, and makes a space of what ends a run of them. All other
    bytes have the `STOP` bit."""
    if len(text):
        put(plain, 0, item(text, 0) | STOP)
    for i in range(1, len(text)):
        byte, is_operator = item(text, i), False
        for each in ASCII_OPERATORS:
            is_operator |= byte == each
        ends_a_run = _is_alnum(item(text, i - 1)) & (byte < STOP) & ~is_operator
        other = np.uint8(32) if ends_a_run else np.uint8(byte | STOP)
        put(plain, i, byte if _is_alnum(byte) else other)
    put(plain, len(text), STOP)


@njit(inline="always")
def _is_alnum(byte: Any) -> bool:
    return is_within(ascii_lower(byte), 0x61, 0x7A) | is_within(byte, 0x30, 0x39)


@njit(inline="always")
def _is_operator(role: Any, before: Any, after: Any, after_run: bool, opens: bool) -> bool:
    """`opens` says whether an operand starts after it."""
    if role == SIGN:
        return opens and not after_run and before != 0x2D
    return (before == 32 and after == 32) or (opens and (after_run or before in CLOSERS))
