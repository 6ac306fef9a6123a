"""A document's text with each stage's edits marked in place. `why`, the report and the browser all
show edits through this."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import polars as pl

from corpus_assets.core.columns import FOUND_ONLY
from corpus_assets.text.changes import Alignment, Span
from corpus_assets.text.masking import MARGIN, masked_quotes, masked_texts

PART_CHARS = 30_000
CONTEXT, PASSAGE = 60, 600
HIDDEN, PERSONAL = "[…]", "personal detail"
TAG = re.compile(r"</?[A-Za-z][^<>]*>")


class Mark(NamedTuple):
    text: str
    state: Literal["kept", "removed", "added"] = "kept"
    stage: str = ""
    kind: str = ""


@dataclass(frozen=True)
class Revision:
    """The text as a stage left it."""

    stage: str
    text: str
    audit: pl.DataFrame | None = None
    masks: bool = False  # what this stage removed is personal, and is never shown


class Revisions:
    """The first revision is the text as it was read."""

    def __init__(self, revisions: list[Revision], masks: bool) -> None:
        self.all, self.masks = revisions, masks
        self.alignments = [Alignment(old.text, new.text) for old, new in pairwise(revisions)]

    def between(self, first: int, last: int) -> "Revisions":
        some = Revisions(self.all[first : last + 1], self.masks)
        some.alignments = self.alignments[first:last]
        return some

    @cached_property
    def parts(self) -> list[tuple[int, int]]:
        """Stretches of the first revision that are short enough for a page."""
        text, cuts = self.all[0].text, [0]
        while (limit := cuts[-1] + PART_CHARS) < len(text):
            ends = (text.rfind(mark, limit - PART_CHARS // 3, limit) for mark in "\n。 ")
            cuts.append(next((end + 1 for end in ends if end > 0), limit))
        return list(pairwise([*cuts, len(text)]))

    def marked(self, start: int, end: int) -> list[Mark]:
        """Without the added marks this is that stretch of the first revision, and without the
        removed ones it is what became of it. Masking apart."""
        marks, is_last = [Mark(self.all[0].text[start:end])], end == len(self.all[0].text)
        for revision, alignment in zip(self.all[1:], self.alignments, strict=True):
            safe = _Masked(alignment.before, start, end) if self.masks else None
            marks = _edited(marks, alignment, revision, (start, end, is_last), safe)
            start = alignment.position(start)
            end = len(alignment.after) if is_last else alignment.position(end)
        if self.masks:
            safe = _Masked(self.all[-1].text, start, end)
            hiding = Revision("", safe.alignment.after, masks=True)
            marks = _edited(
                marks, safe.alignment, hiding, (start - safe.at, end - safe.at, is_last), None
            )
            quotes = masked_quotes(pl.Series([each.text for each in marks], dtype=pl.String))
            marks = [
                mark._replace(text=quote) if mark.state == "removed" else mark
                for mark, quote in zip(marks, quotes, strict=True)
            ]
        return [mark for mark in marks if mark.text]

    def passages(self) -> Iterator[list[Mark]]:
        """The first edit's changes in order, each with a little of its line around it."""
        text, group = self.all[0].text, list[Span]()
        for change in self.alignments[0].changes():
            apart = group and change.start - group[-1].end > 2 * CONTEXT
            if apart or (group and change.end - group[0].start > PASSAGE):
                yield self._passage(text, group, change.start)
                group = []
            group.append(change)
        if group:
            yield self._passage(text, group, len(text))

    def _passage(self, text: str, group: list[Span], limit: int) -> list[Mark]:
        start, end = group[0].start, group[-1].end
        if (shown := start + 4 * PASSAGE) < end:
            cut = max(text.rfind(mark, start + PASSAGE, shown) for mark in "\n。 ") + 1 or shown
            more = Mark(f"… and {end - cut:,} more characters", "kept", kind="gap")
            return [*self.marked(start, cut), more]
        earlier = self.alignments[0].changes(max(0, start - CONTEXT), start)
        low = max([start - CONTEXT, *(each.end for each in earlier if each.end < start)])
        low = max(low, text.rfind("\n", max(0, low), start) + 1)
        high = min(end + CONTEXT, limit)
        if (line_end := text.find("\n", end, high)) >= 0:
            high = max(line_end, min(end + (group[-1].start == end), high))
        whole_lines = start == low and text[end - 1 : end] == "\n" and group[-1].start < end
        whole_lines = whole_lines and group[-1].new_start == group[-1].new_end and len(group) == 1
        return self.marked(low, end if whole_lines else high)


class _Masked:
    """A stretch of a text beside the same with its personal details masked."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.at = max(0, start - MARGIN)
        around = text[self.at : end + MARGIN]
        self.alignment = Alignment(around, masked_texts(pl.Series([around]))[0])

    def __call__(self, start: int, end: int) -> str:
        start, end = (self.alignment.position(each - self.at) for each in (start, end))
        return self.alignment.after[start:end] or HIDDEN


def _edited(
    marks: list[Mark],
    alignment: Alignment,
    revision: Revision,
    stretch: tuple[int, int, bool],
    safe: _Masked | None,
) -> list[Mark]:
    """The marks of a stretch of `alignment.before`, with one more edit. Text that is put in at the
    stretch's end belongs to the next stretch, unless this one is the last."""
    start, end, is_last = stretch
    found: list[Mark] = []
    waiting, at = marks[::-1], start
    kinds = _Kinds(alignment.before, revision.audit, start, end)
    hidden = Mark(HIDDEN, "removed", revision.stage, PERSONAL)

    def take(until: int, removing: bool, is_cut: bool = False) -> None:
        nonlocal at
        while waiting and (at < until or waiting[-1].state == "removed"):
            mark = waiting.pop()
            if mark.state == "removed":
                found.append(mark)
                continue
            if rest := mark.text[until - at :]:
                waiting.append(mark._replace(text=rest))
            stop = at + len(mark.text) - len(rest)
            if not removing:
                found.append(mark._replace(text=mark.text[: stop - at]))
            elif revision.masks:
                # Masking that is for showing alone has no stage, and is no change to the text.
                if revision.stage and found[-1:] != [hidden]:
                    found.append(hidden)
            elif mark.state == "kept":
                for a, b, kind in [(at, stop, "end cut off")] if is_cut else kinds.of(at, stop):
                    text = safe(a, b) if safe else alignment.before[a:b]
                    found.append(Mark(text, "removed", revision.stage, kind))
            at = stop

    for change in alignment.changes(start, end):
        take(min(max(change.start, start), end), False)
        is_cut = change.end == len(alignment.before) and change.new_start == change.new_end
        is_cut = is_cut and revision.audit is None and alignment.before.startswith(alignment.after)
        take(min(change.end, end), True, is_cut and not alignment.before[change.start :].isspace())
        if start <= change.start and (change.start < end or is_last):
            new = alignment.after[change.new_start : change.new_end]
            kind = "masked" if revision.masks else "new text" if new.strip() else "white space"
            found.append(Mark(new, "added", revision.stage, kind))
    take(end, False)
    return found


class _Kinds:
    """Names removed text by the stage's audit, which lists it by line."""

    def __init__(self, text: str, audit: pl.DataFrame | None, start: int, end: int) -> None:
        self.text, self.at = text, start
        self.entries: dict[int, list[tuple[str, str]]] = defaultdict(list)
        self.line = 1 + text.count("\n", 0, start) if audit is not None else 1
        if audit is not None:
            line, last = pl.col("line"), self.line + text.count("\n", start, end)
            ends = line + pl.col("text").str.count_matches("\n", literal=True)
            near = (line == 0) | ((line <= last) & (ends >= self.line))
            removed = audit.filter(near, ~pl.col("kind").str.contains(FOUND_ONLY))
            for kind, first, words in removed.select("kind", "line", "text").iter_rows():
                for number in range(first, first + 1 + (words.count("\n") if first else 0)):
                    self.entries[number].append((kind, "".join(words.split())))

    def of(self, start: int, end: int) -> list[tuple[int, int, str]]:
        """A removal, cut where its kind changes. Calls have to come in the text's order."""
        found: list[tuple[int, int, str]] = []
        for match in re.compile(r"\s*(\S[^\n]*)\s*").finditer(self.text, start, end):
            self.line += self.text.count("\n", self.at, match.start(1))
            self.at, words = match.start(1), "".join(match[1].split())
            listed = self.entries[self.line] + self.entries[0]
            fitting = (
                kind for kind, entry in listed if entry and (words in entry or entry in words)
            )
            kind = next(fitting, None) or _by_its_look(words)
            kind = kind.replace("_", " ")
            begun = found.pop()[0] if found and found[-1][2] == kind else match.start()
            found.append((begun, match.end(), kind))
        return found or [(start, end, "white space")]


def _by_its_look(words: str) -> str:
    if words in ("-", "‐", "¬", "\u00ad"):
        return "hyphen"
    # With its tags may go what they held, as when `<sup>3</sup>` becomes `³`.
    return "tags" if 2 * len(TAG.sub("", words)) < len(words) else "other"
