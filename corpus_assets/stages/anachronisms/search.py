"""Finds every term, year and sign of a modern note in one pass, however many there are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

import numpy as np
from ahocorasick_rs import BytesAhoCorasick
from numba import njit

from corpus_assets.stages.anachronisms import dates, notes
from corpus_assets.stages.anachronisms.terms import Term, built_in, is_acronym
from corpus_assets.text.utf8 import ALNUM, HAN, SPACE, classes, encode, lower_case

# Text is folded a piece at a time, so that memory does not grow with the book.
PIECE = 1 << 18
# Pieces overlap by more than the longest match, so that none is lost at a cut.
OVERLAP = 1000

# What a character folds to if it is not a letter or a digit.
GAP, WHITE, LINE_END, HYPHEN = 0, 1, 2, 3
SPACED = 1 << 24


@dataclass(frozen=True)
class Target:
    """What a pattern stands for."""

    kind: str  # term, allowed, year, old_year or note
    term: str = ""
    tier: int = 0
    # The spelling that the text must have, and whether its capitals must match too.
    spelling: str = ""
    capitals: bool = False


Match = tuple[int, int, Target]


@dataclass(frozen=True)
class Search:
    cutoff: int
    automaton: BytesAhoCorasick
    targets: list[list[Target]]

    def matches(self, text: str) -> Iterator[Match]:
        """Yields the matches by start. Of two that start together, the longer comes first."""
        for first in range(0, len(text), PIECE):
            base = max(0, first - OVERLAP)
            folded, places = fold(text[base : first + PIECE + OVERLAP])
            found = self.automaton.find_matches_as_indexes(folded, overlapping=True)
            if not found:
                continue
            patterns, starts, ends = np.array(found).T
            # Every pattern has a space at each end, which is not part of the match.
            starts, ends = places[starts + 1] + base, places[ends - 2] + base + 1
            order = np.lexsort((patterns, -ends, starts))
            order = order[(starts[order] >= first) & (starts[order] < first + PIECE)]
            for pattern, start, end in np.stack([patterns, starts, ends], 1)[order].tolist():
                for target in self.targets[pattern]:
                    yield start, end, target


@lru_cache(maxsize=8)
def searcher(cutoff: int, add: tuple[Term, ...], allow: tuple[str, ...]) -> Search:
    patterns: dict[bytes, list[Target]] = {}

    def look_for(forms: list[bytes], target: Target) -> None:
        for form in forms:
            patterns.setdefault(form, []).append(target)

    # Allowed words go first, and so hide any term or year within them.
    for words in allow:
        look_for(_forms(words), Target("allowed", spelling=words))
    allowed = set(patterns)
    replaced = {form for term in add for form in _forms(term.term)}
    for term, own in [*product(add, [True]), *product(built_in(), [False])]:
        spellings = (term.term, *term.spellings)
        names = {fold(spelling)[0] for spelling in spellings}
        if names & allowed or (names & replaced and not own):
            continue
        if term.year is None or term.year > cutoff:
            for spelling in spellings:
                capitals = is_acronym(spelling) or not own
                look_for(_forms(spelling), Target("term", term.term, term.tier, spelling, capitals))
    for year in range(cutoff - 130, dates.LATEST + 1):
        kind = "year" if year > cutoff else "old_year"
        look_for([fold(each)[0] for each in dates.spellings(year)], Target(kind, str(year)))
    for sign in notes.SIGNS:
        look_for([fold(sign)[0]], Target("note", sign))
    return Search(cutoff, BytesAhoCorasick(list(patterns)), list(patterns.values()))


def _forms(spelling: str) -> list[bytes]:
    """The folded patterns for a spelling, singular and plural. A possessive needs no pattern, since
    its apostrophe ends the word."""
    words = fold(spelling)[0].split()
    # Folding removes a hyphen at a line's end, even between two words, so joined forms are needed.
    stems = [b" ".join(words), b"".join(words)]
    stems += [b" ".join(words[:at]) + b" ".join(words[at:]) for at in range(1, len(words))]
    if is_acronym(spelling) and len(spelling) > 3:
        stems.append(fold(".".join(spelling))[0].strip())
    forms = []
    for stem in dict.fromkeys(stems):
        forms.append(stem)
        if stem[-1:].isalpha():
            forms.append(stem + b"s")
        if stem.endswith((b"s", b"x", b"z", b"ch", b"sh", b"o")) and not is_acronym(spelling):
            forms.append(stem + b"es")
        if stem.endswith(b"y") and not is_acronym(spelling):
            forms.append(stem[:-1] + b"ies")
    return [b" " + form + b" " for form in forms]


def fold(text: str) -> tuple[bytes, np.ndarray]:
    """Folds a text to lower-case words with one space around each. Returns them as UTF-8, with the
    position in `text` that each byte came from.

    Each Han character is a word, and a word hyphenated over a line end is joined.
    """
    folded, places = _fold(np.frombuffer(text.encode("utf-32-le"), np.uint32), _table())
    return folded.tobytes(), places


@cache
def _table() -> np.ndarray:
    kinds = classes()
    table = np.where(kinds & ALNUM, lower_case(), np.where(kinds & SPACE, WHITE, GAP))
    table = table.astype(np.uint32)
    table[0xFF01:0xFF5F] = table[0x21:0x7F]  # full-width ASCII
    table[ord("ſ")] = ord("s")
    table[kinds & HAN != 0] |= SPACED
    table[[ord("〇"), ord("○")]] = ord("〇") | SPACED
    # Superscripts after a word are footnote marks.
    table[[*map(ord, "⁰¹²³⁴⁵⁶⁷⁸⁹")]] = GAP
    table[[*map(ord, "-‐¬\xad")]] = HYPHEN
    table[[*map(ord, "\n\r")]] = LINE_END
    return table


@njit(cache=True, nogil=True)
def _fold(points: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    out = np.empty(6 * len(points) + 2, np.uint8)
    places = np.empty(len(out), np.int32)
    out[0], size, at = 32, 1, 0
    while at < len(points):
        point = int(table[points[at]])
        if HYPHEN < point < 0x80:
            out[size], places[size] = point, at
            size += 1
        elif point > HYPHEN:
            if point & SPACED and out[size - 1] != 32:
                out[size] = 32
                size += 1
            end = encode(point & ~SPACED, out, size)
            places[size:end] = at
            out[end] = 32
            size = end + (point & SPACED != 0)
        elif out[size - 1] != 32:
            if point == HYPHEN and out[size - 1] > ord("9"):
                after, broken = at + 1, points[at] == 0xAD
                while after < len(points) and WHITE <= table[points[after]] <= LINE_END:
                    broken |= table[points[after]] == LINE_END
                    after += 1
                if broken:
                    at = after
                    continue
            out[size] = 32
            size += 1
        at += 1
    out[size] = 32
    return out[: size + (out[size - 1] != 32)], places
