"""Joins glyphs into spans: stretches of one line that no wide gap divides."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TypeVar

from corpus_assets.readers.office.pdf.drawing import Glyph
from corpus_assets.readers.office.pdf.fonts import Face
from corpus_assets.readers.office.symbols import scripted

# Chinese and Japanese characters and their punctuation, which take no spaces.
WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
is_wide = re.compile(f"[{WIDE}]").match
# Titles and names are often set with gaps between their characters.
_SPREAD = re.compile(rf"(?<![^\s\d])[{WIDE}](?: [{WIDE}](?!\S))+")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff]")
_ACCENTS = dict(zip("´`¨ˆ˜ˇ¸˚", "\u0301\u0300\u0308\u0302\u0303\u030c\u0327\u030a", strict=True))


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
    runs: list[list[Glyph]] = []
    for glyph in glyphs:
        last = runs[-1][-1] if runs else None
        if last and _level(last, glyph) and -1 < (glyph.left - last.right) / glyph.size < 0.9:
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    inked = [run for run in runs if any(glyph.text.strip() for glyph in run)]
    return [_span(run, from_ocr) for run in _merged(inked)]


def _merged(runs: list[list[Glyph]]) -> list[list[Glyph]]:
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
            if level and gap < 0.5 and 0.5 < main.size / other.size < 2:
                line += run
                if gap < -0.5:
                    line.sort(key=lambda glyph: glyph.left)
                break
        else:
            lines[band].append((main, run))
            merged.append(run)
    return merged


def _span(run: list[Glyph], from_ocr: bool) -> Span:
    ink = [glyph for glyph in run if glyph.text.strip()]
    sizes = Counter(round(glyph.size, 1) or 0.1 for glyph in ink)
    # The largest of the common sizes, since an index may be longer than its letter.
    size = max(size for size, count in sizes.items() if count >= max(sizes.values()) / 3)
    baselines = sorted(glyph.baseline for glyph in ink if abs(glyph.size - size) < 0.11)
    baseline = baselines[len(baselines) // 2]
    faces = Counter(glyph.face for glyph in ink)
    bold = sum(count for face, count in faces.items() if face.bold) > 0.9 * len(ink)
    fixed = sum(count for face, count in faces.items() if face.fixed) > 0.9 * len(ink)
    pieces = []
    for sign, group in groupby(
        _spaced(run, from_ocr), lambda each: "" if from_ocr else _script(each[1], size, baseline)
    ):
        texts = [text for text, _ in group]
        pieces += [scripted("".join(texts), sign)] if sign else texts
    text = unspread("".join(_in_reading_order(pieces)).strip())
    face = faces.most_common(1)[0][0]
    return Span(text, ink[0].left, ink[-1].right, baseline, size, face, run[0].order, bold, fixed)


def unspread(text: str) -> str:
    return _SPREAD.sub(lambda match: match[0].replace(" ", ""), text)


def _spaced(run: list[Glyph], from_ocr: bool) -> list[tuple[str, Glyph]]:
    """The characters and the spaces between words, each with the glyph that places it."""
    found: list[tuple[str, Glyph]] = []
    last, typed = None, False
    for glyph in run:
        text = glyph.text
        if not text.strip():
            typed = typed or bool(text)
            continue
        if last:
            gap = (glyph.left - last.right) / max(glyph.size, last.size)
            moved = abs(glyph.left - last.left)
            # Bold is faked by drawing a glyph again, slightly moved.
            if text == last.text and moved < min(0.1 * glyph.size, (last.right - last.left) / 3):
                continue
            if gap < -0.2 and last.text in _ACCENTS and text.isalpha():
                text = text.replace("ı", "i") + _ACCENTS[found.pop()[0]]
                text = unicodedata.normalize("NFC", text)
            elif _apart(last.text[-1], text[0], gap, typed, from_ocr):
                found.append((" ", glyph))
        found.append((text, glyph))
        last, typed = glyph, False
    return found


def _apart(before: str, after: str, gap: float, typed: bool, from_ocr: bool) -> bool:
    wide = bool(is_wide(before)) + bool(is_wide(after))
    if wide == 2:
        return gap > 0.8 or (typed and not from_ocr and gap > 0.2)
    if from_ocr and not typed and before.isdigit() and after.isdigit():
        return gap > 0.6
    return typed or gap > (0.45 if wide else 0.14)


def _script(glyph: Glyph, size: float, baseline: float) -> str:
    """`^` for a superscript and `_` for a subscript. Other glyphs have no sign."""
    if glyph.size > 0.9 * size:
        return ""
    drop = (glyph.baseline - baseline) / size
    return "^" if drop < -0.2 else "_" if drop > 0.07 else ""


def is_right_to_left(text: str) -> bool:
    return len(_RIGHT_TO_LEFT.findall(text)) > len(re.findall("[A-Za-z]", text))


def _in_reading_order(pieces: list[str]) -> list[str]:
    """Arabic and Hebrew run from the right, but the numbers and Latin words in them do not."""
    if not _RIGHT_TO_LEFT.search(text := "".join(pieces)):
        return pieces
    backwards = is_right_to_left(text)
    turned = [
        at
        for at, piece in enumerate(pieces)
        if piece[0].isalnum() and bool(_RIGHT_TO_LEFT.match(piece)) != backwards
    ]
    groups = [[at] for at in turned[:1]]
    for before, at in pairwise(turned):
        if any(piece[0].isalnum() for piece in pieces[before + 1 : at]):
            groups.append([])
        groups[-1].append(at)
    for group in groups:
        pieces[group[0] : group[-1] + 1] = pieces[group[0] : group[-1] + 1][::-1]
    return pieces[::-1] if backwards else pieces
