"""A text's normal form for comparison: its characters folded, and its white space collapsed."""

import hashlib
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.folding import ALIKE, han_variants
from corpus_assets.text.utf8 import SPACE, buffers, classes, decode, encode, item, lower_case, put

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

Buffers = tuple[np.ndarray, np.ndarray]


@cache
def _folding() -> Buffers:
    """What each code point folds to: one code point, or -n for the bytes from runs[n] on."""
    table, variants = lower_case().astype(np.int32), han_variants() | SPELLINGS
    table[classes() & SPACE > 0] = ord(" ")
    runs, translation = bytearray([END]), str.maketrans(variants)
    chars = (chr(point) for block in WITH_FORMS for point in range(*block))
    for char in [*(c for c in chars if not unicodedata.is_normalized("NFKD", c)), *variants]:
        if unicodedata.decomposition(char).startswith(KEPT_APART):
            continue
        plain = unicodedata.normalize("NFKD", char).translate(translation)
        plain = "".join(each.lower()[0] for each in plain.strip() or plain)
        table[ord(char)] = ord(plain) if len(plain) == 1 else -len(runs)
        runs += b"" if len(plain) == 1 else plain.encode() + bytes([END])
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
    end = 0
    for row in range(len(offsets) - 1):
        at, stop, after_space = offsets[row], offsets[row + 1], True
        while at < stop:
            point, at = decode(data, at)
            point = np.int64(item(table, point))
            if point >= 0x80:
                end, after_space = encode(point, out, end), False
            elif point >= 0:  # without a branch on the character, which would mispredict
                put(out, end, point)
                end += (point != 32) | ~after_space
                after_space = point == 32
            elif len(out) - end < (offsets[-1] - at) * 3 // 2 + LONGEST_RUN:
                return False
            else:
                while runs[-point] != END:
                    put(out, end, runs[-point])
                    end, point, after_space = end + 1, point - 1, False
        if after_space and end > ends[row]:
            end -= 1
        ends[row + 1] = end
    return True
