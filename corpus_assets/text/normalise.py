"""A text's normal form for comparison: its characters folded, and its white space collapsed."""

import hashlib
import sys
import unicodedata
from functools import cache, partial
from itertools import chain, filterfalse, pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.folding import ALIKE, han_variants
from corpus_assets.text.lanes import LANES, STOP, copy_until_stop, load, store
from corpus_assets.text.utf8 import (
    SPACE,
    ascii_lower,
    buffers,
    classes,
    decode,
    is_within,
    item,
    longest,
    lower_case,
    put,
)

# The ranges of Unicode that have compatibility forms.
WITH_FORMS = [
    (0x80, 0x3400),
    (0xA640, 0xD7A4),
    (0xF900, 0x10000),
    (0x1D400, 0x1D800),
    (0x2F800, 0x2FA20),
]
# 10³ is not 103.
KEPT_APART = ("<super>", "<sub>", "<fraction>")
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0e\ufe0f"
SPELLINGS = dict.fromkeys(INVISIBLE, "") | dict.fromkeys("‐‑‒–−", "-") | ALIKE
# The most bytes that one character folds to, and the byte that ends a run in the table of runs.
LONGEST_RUN, END = 64, 0xFF
# The table's entry for a space. And a byte that starts no character, for a space that is dropped.
A_SPACE, DROPPED = 1 << 24 | ord(" "), np.uint8(STOP)

Buffers = tuple[np.ndarray, np.ndarray]


def _changes() -> dict[int, str]:
    """What each character folds to, if that is not itself."""
    lower, variants = lower_case(), han_variants() | SPELLINGS
    cased = np.flatnonzero(lower != np.arange(len(lower), dtype=lower.dtype)).tolist()
    lowered = {point: chr(lower[point]) for point in cased}
    every = chain.from_iterable(map(chr, range(*block)) for block in WITH_FORMS)
    chars = [*filterfalse(partial(unicodedata.is_normalized, "NFKD"), every), *variants]
    chars = [char for char in chars if not unicodedata.decomposition(char).startswith(KEPT_APART)]
    plain = unicodedata.normalize("NFKD", "\0".join(chars))
    forms = plain.translate(lowered | {ord(old): new for old, new in variants.items()}).split("\0")
    blanks = dict.fromkeys(np.flatnonzero(classes() & SPACE).tolist(), " ")
    return (
        lowered
        | blanks
        | {ord(c): form.strip() or form for c, form in zip(chars, forms, strict=True)}
    )


@cache
def _folding() -> Buffers:
    """An entry for each code point: 0 if it stays; up to three bytes of UTF-8, with their number in
    the fourth; or -n for the bytes from runs[n] on."""
    runs, entries = bytearray([END]), {}
    for point, form in _changes().items():
        if len(form) == 1 and len(content := form.encode()) < 4:
            entries[point] = len(content) << 24 | int.from_bytes(content, "little")
        else:
            entries[point] = -len(runs)
            runs += form.encode()
            runs.append(END)
    table = np.zeros(sys.maxunicode + 1, np.int32)
    table[list(entries)] = list(entries.values())
    return table, np.frombuffer(runs, np.uint8)


def normal_forms(texts: pl.Series) -> Buffers:
    """As `utf8.buffers`, for the texts' normal forms."""
    return _normalised(*buffers(texts), *_folding())


def normalised(texts: pl.Series) -> pl.Series:
    offsets, data = map(pa.py_buffer, normal_forms(texts))
    return pl.Series(pa.LargeStringArray.from_buffers(len(texts), offsets, data))


def digests(forms: Buffers) -> pl.Series:
    """SHA-1 of each normal form. Null for a blank text."""
    spans, view = pairwise(forms[0].tolist()), forms[1].data
    found = [
        hashlib.sha1(view[start:end]).digest() if end > start else None for start, end in spans
    ]
    return pl.Series("digest", found, pl.Binary)


@njit(cache=True, nogil=True)
def _normalised(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, runs: np.ndarray
) -> Buffers:
    # Only a run can outgrow its character by more than half. If they do, there is another try.
    room = (offsets[-1] - offsets[0]) * 3 // 2 + 64 * LONGEST_RUN
    ends = np.zeros(len(offsets), np.int64)
    out = np.empty(room, np.uint8)
    while not _fold(offsets, data, table, runs, out, ends):
        out = np.empty(2 * len(out), np.uint8)
    return ends, out[: ends[-1]]


@njit(cache=True)
def _fold(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    runs: np.ndarray,
    out: np.ndarray,
    ends: np.ndarray,
) -> bool:
    """Returns False if `out` is too short."""
    text, end = np.empty(longest(offsets) + LANES + 1, np.uint8), 0
    for row in range(len(offsets) - 1):
        at, length, after_space = 0, offsets[row + 1] - offsets[row], True
        _fold_ascii(data, offsets[row], length, text)
        while at < length:
            if item(text, at) <= STOP:
                at += (item(text, at) == DROPPED) | (item(text, at) == 32) & after_space
                copied = copy_until_stop(text, at, out, end)
                at, end = at + copied, end + copied
                after_space = item(text, at - 1) == 32 if copied else after_space
                continue
            start = at
            point, at = decode(text, at)
            entry = np.int64(item(table, point))
            if entry == 0:
                store(out, end, load(text, start))
                end, after_space = end + at - start, False
            elif entry > 0:
                store(out, end, np.uint64(entry))
                end += (entry >> 24) - ((entry == A_SPACE) & after_space)
                after_space = entry == A_SPACE
            elif len(out) - end < (offsets[-1] - offsets[row] - at) * 3 // 2 + LONGEST_RUN + LANES:
                return False
            else:
                while runs[-entry] != END:
                    put(out, end, runs[-entry])
                    end, entry, after_space = end + 1, entry - 1, False
        if after_space and end > ends[row]:
            end -= 1
        ends[row + 1] = end
    return True


@njit(cache=True)
def _fold_ascii(data: np.ndarray, start: int, length: int, text: np.ndarray) -> None:
    """Copies a text with its ASCII folded, in a loop that is vectorised."""
    if length:
        put(text, 0, 32 if _is_space(item(data, start)) else ascii_lower(item(data, start)))
    for i in range(1, length):
        byte, before = item(data, start + i), item(data, start + i - 1)
        space = DROPPED if _is_space(before) else np.uint8(32)
        put(text, i, space if _is_space(byte) else ascii_lower(byte))
    put(text, length, STOP)


@njit(inline="always")
def _is_space(byte: np.uint8) -> bool:
    return is_within(byte, 0x09, 0x0D) | is_within(byte, 0x1C, 0x20)
