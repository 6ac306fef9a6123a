"""Scores OCR by OCRoscope's method: the share of short runs of words whose language can still be
identified, which misread words prevent."""

import re
from collections import Counter
from operator import itemgetter

import numpy as np
import polars as pl
import pycld2
from numba import njit

from corpus_assets.core.languages import DEFAULT_LANGUAGES, PRESUMED
from corpus_assets.text.cld2 import CODES, relatives_of
from corpus_assets.text.letters import HAN_WEIGHT
from corpus_assets.text.utf8 import (
    ALNUM,
    HAN,
    LETTER,
    SPACE,
    UNSPACED,
    buffers,
    classes_with_marks,
    decode,
)

SEGMENT_WORDS = 7
# For other languages. CLD2 cannot place a quarter of the 7-word runs of clean Spanish or Russian.
LONG_SEGMENT_WORDS = 21
BLOCK_WORDS = 1000
SEGMENTS = 1000
LANGUAGE_PERCENT = 20
# CLD2 reads only about 20 MB a second, so a text's languages are found from this many blocks,
# spread over it. Up to as many again are read around segments that seem to be in another language.
BLOCKS = 8
# A run is cut at this many bytes for each word, so that a text with few spaces is no slower.
BYTES_A_WORD = 40

HYPHEN, NEWLINE, RETURN = b"-\n\r"
# CLD2 refuses control characters and non-characters.
REFUSED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
    + "]"
)
GOLDEN = 0.6180339887498949

# CLD2's three likeliest languages, each as its name, code, percentage and score.
Languages = tuple[tuple[str, str, int, float], ...]


def ocr_scores(texts: pl.Series, language: str = PRESUMED) -> pl.DataFrame:
    # Empty for Chinese and English, which are scored just as OCRoscope does.
    related = set() if language in DEFAULT_LANGUAGES else {CODES[n] for n in relatives_of(language)}
    offsets, data = buffers(texts.str.normalize("NFC") if related else texts)
    rows = [_measure(data[offsets[row] : offsets[row + 1]], related) for row in range(len(texts))]
    return pl.DataFrame(
        rows, {"ocr_score": pl.Float64, "ocr_alnum_ratio": pl.Float64}, orient="row"
    )


def _measure(data: np.ndarray, related: set[str]) -> tuple[float | None, float]:
    starts, alphabetic, (visible, alnum, letters, unspaced) = _words(data, classes_with_marks())
    ratio = alnum / visible if visible else 0.0
    # Chinese and Thai have no words to count, even where line ends and headings put spaces in them.
    if len(alphabetic) <= SEGMENT_WORDS or unspaced * HAN_WEIGHT > letters - unspaced:
        return None, ratio
    return _score(data, starts, alphabetic, related), ratio


def _score(
    data: np.ndarray, starts: np.ndarray, alphabetic: np.ndarray, related: set[str]
) -> float | None:
    def detect(runs: list[int], words: int) -> list[Languages]:
        first = np.array(runs, np.int64) * words
        ends = np.minimum(starts[first + words], starts[first] + words * BYTES_A_WORD)
        spans = zip(starts[first].tolist(), ends.tolist(), strict=True)
        return [_languages(bytes(text[start:end])) for start, end in spans]

    text = data.data
    length = LONG_SEGMENT_WORDS if related else SEGMENT_WORDS
    segments = _spread(_usable(alphabetic, length), SEGMENTS)
    if not segments:
        return None
    found = [max(each, key=itemgetter(2))[1] for each in detect(segments, length)]

    size = min(BLOCK_WORDS, len(alphabetic))
    blocks = _usable(alphabetic, size) if size == BLOCK_WORDS else np.zeros(1, np.int64)

    def languages_of(block: int) -> set[str]:
        [shares] = detect([block], size)
        return {code for _, code, percent, _ in shares if percent > LANGUAGE_PERCENT}

    read = _spread(blocks, BLOCKS)
    languages = related.union(*map(languages_of, read))
    unread = set(blocks.tolist()) - set(read)
    doubts = Counter(
        (segment * length // size, code)
        for segment, code in zip(segments, found, strict=True)
        if code not in languages and code != "un"
    )
    for (block, code), _ in doubts.most_common():
        if code not in languages and block in unread and len(read) < 2 * BLOCKS:
            languages |= languages_of(block)
            unread.remove(block)
            read.append(block)
    return sum(code in languages for code in found) / len(found)


def _usable(alphabetic: np.ndarray, words: int) -> np.ndarray:
    """The indexes of the runs of `words` words that have enough alphabetic ones: over 0.3 for each
    other word, which is two in a run of seven."""
    counts = alphabetic[: len(alphabetic) // words * words].reshape(-1, words).sum(axis=1)
    return np.flatnonzero(counts > 0.3 * (words - counts))


def _spread(runs: np.ndarray, most: int) -> list[int]:
    """Picks at most `most` runs, one from each equal part of the list. The places vary, so that the
    picks do not fall on the same spot of every page."""
    if len(runs) > most:
        parts = np.arange(most + 1) * len(runs) // most
        runs = runs[parts[:-1] + (np.arange(most) * GOLDEN % 1 * np.diff(parts)).astype(np.int64)]
    return runs.tolist()


def _languages(run: bytes) -> Languages:
    run = run.replace(b"-\n", b"").replace(b"-\r\n", b"")
    try:
        return pycld2.detect(run)[2]
    except pycld2.error:
        return pycld2.detect(REFUSED.sub(" ", run.decode(errors="ignore")))[2]


@njit(cache=True, nogil=True)
def _words(
    data: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[int, int, int, int]]:
    """Where each word starts, whether it is all letters, and counts of kinds of character."""
    # Sized for the most words that there could be. The part that is never written takes no memory.
    starts = np.empty(len(data) // 2 + 2, np.uint32)
    alphabetic = np.empty(len(data) // 2 + 2, np.bool_)
    words = visible = alnum = letters = unspaced = at = 0
    inside = False
    while at < len(data):
        point, after = decode(data, at)
        kind = table[point]
        if kind & SPACE:
            inside = False
            at = after
            continue
        visible += 1
        if point == HYPHEN:
            end = after + (after < len(data) and data[after] == RETURN)
            if end < len(data) and data[end] == NEWLINE:
                at = end + 1
                continue
        if not inside:
            starts[words], alphabetic[words] = at, True
            words += 1
            inside = True
        if kind & LETTER:
            letters += 1
            unspaced += kind & (HAN | UNSPACED) != 0
        else:
            alphabetic[words - 1] = False
        alnum += kind & ALNUM != 0
        at = after
    starts[words] = len(data)
    return starts[: words + 1], alphabetic[:words], (visible, alnum, letters, unspaced)
