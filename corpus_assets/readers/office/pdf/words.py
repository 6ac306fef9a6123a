"""Writes the glyphs of a line as words. Many files have no spaces, only gaps."""

import re
import unicodedata
from dataclasses import replace
from itertools import groupby

from corpus_assets.readers.office.pdf.direction import in_reading_order
from corpus_assets.readers.office.pdf.drawing import Glyph
from corpus_assets.readers.office.pdf.fonts import UNKNOWN
from corpus_assets.readers.office.symbols import scripted

# Chinese and Japanese characters and their punctuation, which take no spaces.
WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
is_wide = re.compile(f"[{WIDE}]").match
# The marks that may hang beyond the edge of a Chinese or Japanese column.
HANGING = tuple("、。，．")
# Titles and names are often set with gaps between their characters.
_SPREAD = re.compile(rf"(?<![^\s\d])[{WIDE}](?: [{WIDE}](?!\S))+")
_ACCENTS = dict(zip("´`¨ˆ˜ˇ¸˚", "\u0301\u0300\u0308\u0302\u0303\u030c\u0327\u030a", strict=True))


def text_of(
    run: list[Glyph], size: float, baseline: float, spaces: set[tuple[int, int]], from_ocr: bool
) -> str:
    """`spaces` has the places of the page's spaces, which may be drawn apart from their line."""
    pieces = []
    spaced = _spaced(run, spaces, from_ocr)
    for sign, group in groupby(spaced, lambda e: "" if from_ocr else _script(e[1], size, baseline)):
        texts = [text for text, _ in group]
        pieces += [scripted("".join(texts), sign)] if sign else texts
    return unspread("".join(in_reading_order(pieces)).strip())


def unspread(text: str) -> str:
    return _SPREAD.sub(lambda match: match[0].replace(" ", ""), text)


def _spaced(
    run: list[Glyph], spaces: set[tuple[int, int]], from_ocr: bool
) -> list[tuple[str, Glyph]]:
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
            end, height = round(last.right), round(last.baseline)
            if not from_ocr:
                placed = gap > 0.15 and any((end + x, height) in spaces for x in (-1, 0, 1))
                typed = placed or (typed and gap > 0.03)
            # Bold is faked by drawing a glyph again, slightly moved.
            if text == last.text and moved < min(0.1 * glyph.size, (last.right - last.left) / 3):
                continue
            if gap < -0.2 and last.text in _ACCENTS and text.isalpha():
                text = text.replace("ı", "i") + _ACCENTS[found.pop()[0]]
                text = unicodedata.normalize("NFC", text)
            elif gap < -0.5 and (last.text, text) == ("c", UNKNOWN) and not glyph.face.is_text:
                # TeX draws a circle around the letter.
                text, glyph = "©", replace(found.pop()[1], right=glyph.right)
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
    # Word processors leave a small gap where East Asian text meets Latin letters or digits.
    korean = ("가" <= before <= "힣") != ("가" <= after <= "힣") and (before + after).isalnum()
    return typed or gap > (0.45 if wide or korean else 0.14)


def _script(glyph: Glyph, size: float, baseline: float) -> str:
    """`^` for a superscript and `_` for a subscript. Other glyphs have no sign."""
    if glyph.size > 0.9 * size:
        return ""
    drop = (glyph.baseline - baseline) / size
    return "^" if drop < -0.2 else "_" if drop > 0.07 else ""
