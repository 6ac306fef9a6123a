"""A book as arrays with an entry for each non-blank line, which also track what was removed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpus_assets.core.tables import AuditEntry
from corpus_assets.stages.brake import Allowance, flag
from corpus_assets.text.protected import Protected, inline, is_born_digital

Mask = NDArray[np.bool_]
Places = NDArray[Any]


class Kind(IntEnum):
    """Why a line was removed. The audit uses these names."""

    gutenberg = 1
    digitiser = 2
    library_stamp = 3
    transcriber_note = 4
    modern_header = 5
    front_matter = 6
    running_head = 7
    page_number = 8
    page_marker = 9


# Python's `re` sees no more of a line than this, which bounds the cost of any pattern.
LONG = 1000
CONTEXT = 60
PART_CHARS = 2_000_000
# A table of contents or a boxed note may be laid out as a table.
MAY_BE_TABLES = (Kind.gutenberg, Kind.transcriber_note, Kind.front_matter)

PLAIN_WORDS = re.compile(r"(?=.*[^\W\d]{4})[^\\{}^_=<>|&$]{1,72}")
PROSE = r"\p{Ll}{2}[,;:]? \p{Ll}+[,;]? (?:\S+ )?\p{Ll}{2}|\p{Han}{8}"
ENDED = r"""[.!?:。！？][\s"'”’)\]_*]*$"""


class Lines:
    """A book's non-blank lines. A "place" is an index into them.

    Each rule has cues: a regex that finds its few candidate lines, which it then reads in Python.
    polars keeps its last 32 patterns compiled, and this package uses nearly that many. With one too
    many, all are compiled again for each book, so `found` uses Arrow's regex engine instead.
    """

    def __init__(self, text: str, cues: Iterable[str], whole: int | None = None) -> None:
        """`whole` is the book's length, if `text` is only some of it."""
        self.whole = whole or len(text)
        # The Internet Archive's text has two spaces between words.
        step = len(text) // 10 + 1
        sample = "".join(text[at : at + min(step, 500)] for at in range(0, len(text), step))
        single, double = (len(re.findall(f"[a-z]{gap}[a-z]", sample)) for gap in (" ", "  "))
        table = pl.concat(_split(text, double > single + 2), rechunk=True)
        self.number, self.indented = table["number"].to_numpy(), table["indented"].to_numpy()
        # Each line in three forms: as in the source, as it is written out unless it is reflowed,
        # and as the rules read it.
        self.source, self.laid_out, self.text = table["source"], table["laid_out"], table["text"]
        self.length = self.text.str.len_chars().to_numpy().astype(np.int32)
        self.after_blank = np.diff(self.number, prepend=-1) > 1
        self.prose = self.matching(PROSE)
        self.ended = self.matching(ENDED)
        self.lower = self.matching(r"^\p{Ll}")
        self.kind = np.zeros(len(self), np.uint8)
        # One pass finds the lines that match any rule's cues.
        self._cued = np.flatnonzero(self.matching("|".join(f"(?:{cue})" for cue in cues)))
        protected = Protected(text if "\n" in text else (text := text.replace("\r", "\n")))
        self.is_program, self.is_born_digital = protected.is_program, is_born_digital(text)
        # Formulas count as `code`. The last two are less sure: see `protected.Kind`.
        self.code, self.table, self.figures, self.set_off = np.zeros((4, len(self)), np.bool_)
        masks = {"table": self.table, "figures": self.figures, "indented": self.set_off}
        for first, last, kind in protected.line_numbers(text):
            places = slice(*np.searchsorted(self.number, [first, last + 1]))
            masks.get(kind, self.code)[places] = True
            if kind in ("formula", "table"):
                masks.get(kind, self.code)[self._interruptions(places)] = False
        self._cuts: list[AuditEntry] = []
        self.flags: list[AuditEntry] = []

    def _interruptions(self, block: slice) -> list[int]:
        """Plain words that stand apart inside a formula or a table, as where a page broke it."""
        apart = self.after_blank[block][:-1] & self.after_blank[block][1:]
        places = map(int, block.start + np.flatnonzero(apart))
        return [each for each in places if PLAIN_WORDS.fullmatch(self[each])]

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, place: int) -> str:
        return str(self.text[int(place)])[:LONG]

    def matching(self, pattern: str) -> Mask:
        return self.text.str.contains(pattern).to_numpy()

    def found(self, cue: str) -> dict[int, str]:
        """The lines not yet removed that match `cue`, by place. `cue` must be one of the patterns
        that the constructor searched for."""
        places = self._cued[self.kind[self._cued] == 0]
        if not len(places):
            return {}
        matches = pc.match_substring_regex(self.text.gather(places).to_arrow(), cue)
        return self.read(places[matches.to_numpy(zero_copy_only=False)])

    def read(self, places: Places) -> dict[int, str]:
        if not len(places):
            return {}
        texts = [line[:LONG] for line in self.text.gather(places).to_list()]
        return dict(zip(places.tolist(), texts, strict=True))

    def left(self) -> Places:
        return np.flatnonzero(self.kind == 0)

    def paragraph_end(self, place: int, most: int = 15) -> int:
        """The place after the paragraph's last line. If no blank line follows within `most` lines,
        the place after the sentence's last line."""
        breaks = np.flatnonzero(self.after_blank[place + 1 : place + most + 1])
        if len(breaks):
            return place + 1 + int(breaks[0])
        ends = np.flatnonzero(self.ended[place : place + 4])
        return place + 1 + (int(ends[0]) if len(ends) else 0)

    def remove(
        self, places: Places | slice | int | list[int], kind: Kind, surely: bool = False
    ) -> None:
        """Marks lines as removed, unless they are protected. A line that is already removed keeps
        its first kind."""
        before = self.kind[places]
        stays = self.code[places] | (self.table[places] & (kind not in MAY_BE_TABLES))
        self.kind[places] = np.where((before == 0) & (~stays | surely), kind, before)

    @contextmanager
    def braked(self, rule: str, allowance: Allowance) -> Iterator[None]:
        """Puts back all that is removed inside, if that is more than the allowance."""
        before = self.kind.copy(), self.length.copy(), self.text, self.laid_out, list(self._cuts)
        yield
        taken = np.where(self.kind == before[0], before[1] - self.length, before[1])
        if not allowance.covers(int(taken.sum()), self.whole):
            self.kind, self.length, self.text, self.laid_out, self._cuts = before
            self.flag(rule, int(np.argmax(taken > 0)), int(taken.sum()))

    def flag(self, rule: str, place: int, chars: int) -> None:
        self.flags.append(flag(rule, int(self.number[place]), self[place], chars, self.whole))

    def cut(self, places: list[int], pattern: re.Pattern[str], kind: Kind) -> None:
        """Removes only the matches of `pattern` from these lines, which also hold body text."""
        rests = {}
        for place in sorted(each for each in set(places) if not self.code[each]):
            line = self.text[place]
            kept, end = [], 0
            spans = list(inline(line))
            for match in pattern.finditer(line):
                if any(match.start() < each.end and each.start < match.end() for each in spans):
                    continue
                # The words or figures on its two sides must not run together.
                sides = line[match.start() - 1 : match.start()], line[match.end() :][:1]
                kept.append(line[end : match.start()] + " " * all(map(str.isalnum, sides)))
                end = match.end()
                around = line[max(match.start() - CONTEXT, 0) : match.end() + CONTEXT]
                self._cuts.append((kind.name, int(self.number[place]), match[0].strip(), around))
            if kept:
                rests[place] = "".join([*kept, line[end:]]).strip()
        if rests:
            changed, texts = list(rests), pl.Series(list(rests.values()))
            self.text = self.text.clone().scatter(changed, texts)
            self.laid_out = self.laid_out.clone().scatter(changed, texts)
            self.length[changed] = texts.str.len_chars().to_numpy()
            self.remove([place for place in changed if not rests[place]], kind)

    def audit(self) -> list[AuditEntry]:
        gone = np.flatnonzero(self.kind)
        if not len(gone):
            return sorted(self._cuts, key=lambda entry: entry[1])
        before = self.text.gather(np.maximum(gone - 1, 0)).str.tail(CONTEXT).to_list()
        after = self.text.gather(np.minimum(gone + 1, len(self) - 1)).str.head(CONTEXT).to_list()
        if gone[0] == 0:
            before[0] = ""
        if gone[-1] == len(self) - 1:
            after[-1] = ""
        names = {kind.value: kind.name for kind in Kind}
        entries = zip(
            [names[kind] for kind in self.kind[gone].tolist()],
            self.number[gone].tolist(),
            self.source.gather(gone).to_list(),
            [f"{one} […] {other}".strip() for one, other in zip(before, after, strict=True)],
            strict=True,
        )
        return sorted([*entries, *self._cuts], key=lambda entry: entry[1])


def _split(text: str, double_spaced: bool) -> Iterator[pl.DataFrame]:
    """Splits the text into lines a part at a time, so that a long book's copies stay small."""
    ending = "\n" if "\n" in text else "\r"
    start, first = 0, 1
    while start <= len(text):
        stop = text.find(ending, start + PART_CHARS)
        part = text[start:stop] if stop >= 0 else text[start:]
        every = pl.Series([part]).str.split(ending).explode().str.strip_chars_end()
        filled = every.str.len_bytes() > 0
        source = laid_out = every.filter(filled)
        if double_spaced:
            laid_out = laid_out.str.replace_all("  ", " ", literal=True)
        if "\f" in part or "\ufeff" in part:
            laid_out = laid_out.str.strip_chars_start("\f\ufeff")
        bare = laid_out.str.strip_chars_start()
        indented = laid_out.str.len_bytes() - bare.str.len_bytes() > 1
        if len(spaced := bare.str.contains("  |\t").arg_true()):
            squeezed = bare.gather(spaced).str.replace_all("(?:  | ?\t)[ \t]*", " ")
            bare = bare.scatter(spaced, squeezed)
        number = np.flatnonzero(filled.to_numpy()).astype(np.int32) + first
        yield pl.DataFrame(
            [number, indented, source, laid_out, bare],
            ["number", "indented", "source", "laid_out", "text"],
            orient="col",
        )
        start, first = start + len(part) + 1, first + len(every)


def among(texts: pl.Series, places: Places, pattern: str) -> Mask:
    """Whether the text at each place matches."""
    if not len(places):
        return np.zeros(0, np.bool_)
    return texts.gather(places).str.contains(pattern).to_numpy()


def clusters(places: list[int], reach: int) -> list[list[int]]:
    """Groups sorted places into runs in which neighbours are at most `reach` apart."""
    runs: list[list[int]] = []
    for place in places:
        if runs and place - runs[-1][-1] <= reach:
            runs[-1].append(place)
        else:
            runs.append([place])
    return runs


def shifted(values: NDArray[Any], by: int) -> NDArray[Any]:
    """Each place gets the value `by` places later, or zero past either end."""
    padded = np.zeros(len(values) + 2 * abs(by), values.dtype)
    padded[abs(by) : abs(by) + len(values)] = values
    return padded[abs(by) + by : abs(by) + by + len(values)]


def sentences_with(pattern: str) -> re.Pattern[str]:
    """A regex for `Lines.cut` that matches the whole sentence around `pattern`. It tries only at
    the start of a sentence, which keeps the time linear."""
    return re.compile(
        rf"(?:^|(?<=[.!?] ))(?:(?![.!?] ).){{0,300}}?(?:{pattern})(?:(?![.!?] ).){{0,300}}+[.!?]? ?"
        rf"|{pattern}",
        re.I,
    )
