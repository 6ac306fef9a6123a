"""Joins glyphs into spans: stretches of one line that no wide gap divides."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import merge
from typing import TypeVar

from corpus_assets.readers.office.pdf.drawing import Glyph
from corpus_assets.readers.office.pdf.fonts import Face
from corpus_assets.readers.office.pdf.words import HANGING, text_of


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    # The font of most of its characters.
    face: Face
    order: int
    # Whether nearly all of it is so.
    bold: bool = False
    fixed: bool = False
    # A ruled table is one span. Its text is its Markdown, and its baseline is its top.
    is_table: bool = False

    @property
    def ems(self) -> float:
        return (self.right - self.left) / self.size


Placed = TypeVar("Placed", Glyph, Span)


def rows_of(items: Iterable[Placed]) -> list[list[Placed]]:
    """What shares a baseline, from the top down and each from the left."""
    rows: list[list[Placed]] = []
    anchor = None
    for item in sorted(items, key=lambda item: item.baseline):
        if anchor is None or not _level(anchor, item):
            rows.append([])
            anchor = item
        elif item.size > 1.2 * anchor.size:
            anchor = item
        rows[-1].append(item)
    return [sorted(row, key=lambda item: item.left) for row in rows]


def _level(one: Glyph | Span, other: Glyph | Span) -> bool:
    small, large = sorted((one.size, other.size))
    return abs(one.baseline - other.baseline) < min(0.55 * large, 0.9 * small)


def spans_of(glyphs: list[Glyph], from_ocr: bool) -> list[Span]:
    spaces = {(round(g.left), round(g.baseline)) for g in glyphs if g.text == " "}
    return [_span(run, spaces, from_ocr) for run in _merged(_runs(glyphs), from_ocr)]


def _runs(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Glyphs that are drawn one after another along a line. A run never starts with a space."""
    runs: list[list[Glyph]] = []
    last, reach = None, 0.0
    for glyph in glyphs:
        is_ink = bool(glyph.text.strip())
        if (
            last
            and _level(last, glyph)
            and last.left - 0.6 * last.size < glyph.left < reach + 0.9 * glyph.size
        ):
            runs[-1].append(glyph)
        elif is_ink:
            runs.append([glyph])
        else:
            last = None
        last, reach = glyph if is_ink else last, glyph.right
    return runs


def _merged(runs: list[list[Glyph]], from_ocr: bool) -> list[list[Glyph]]:
    """A file may draw a line in parts and in any order, such as its Chinese and then its digits."""
    merged: list[list[Glyph]] = []
    # The largest glyph and the glyphs of each line so far, by the line's height on the page.
    lines: defaultdict[int, list[tuple[Glyph, list[Glyph]]]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run[0].left):
        main = max(run, key=lambda glyph: glyph.size)
        band = int(main.baseline // 4)
        for other, line in (each for at in (band, band - 1, band + 1) for each in lines[at][-2:]):
            gap = (run[0].left - line[-1].right) / other.size
            level = abs(main.baseline - other.baseline) < 0.3 * other.size
            if (
                level
                and gap < 0.5
                and not _in_two_columns(line, run)
                and 0.5 < main.size / other.size < 2
            ):
                # The glyphs of OCR overlap by chance, since their widths are made up.
                apart = from_ocr or gap > -0.5
                line[:] = line + run if apart else merge(line, run, key=lambda glyph: glyph.left)
                break
        else:
            lines[band].append((main, run))
            merged.append(run)
    return merged


def _in_two_columns(line: list[Glyph], run: list[Glyph]) -> bool:
    """A stop that hangs in a narrow gutter nearly touches a line that is drawn much later."""
    long = min(len(line), len(run)) > 9
    return long and line[-1].text in HANGING and run[0].order - line[-1].order > len(line)


def _span(run: list[Glyph], spaces: set[tuple[int, int]], from_ocr: bool) -> Span:
    ink = [glyph for glyph in run if glyph.text.strip()]
    sizes = Counter(round(glyph.size, 1) or 0.1 for glyph in ink)
    # The largest of the common sizes, since an index may be longer than its letter.
    size = max(size for size, count in sizes.items() if count >= max(sizes.values()) / 3)
    baselines = sorted(glyph.baseline for glyph in ink if abs(glyph.size - size) < 0.11)
    baseline = baselines[len(baselines) // 2]
    faces = Counter(glyph.face for glyph in ink)
    bold = sum(count for face, count in faces.items() if face.bold) > 0.9 * len(ink)
    fixed = sum(count for face, count in faces.items() if face.fixed) > 0.9 * len(ink)
    text = text_of(run, size, baseline, spaces, from_ocr)
    face = faces.most_common(1)[0][0]
    return Span(text, ink[0].left, ink[-1].right, baseline, size, face, run[0].order, bold, fixed)
