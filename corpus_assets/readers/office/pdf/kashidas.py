"""Removes the strokes, called kashidas, by which Arabic words are stretched to fill a line."""

import re
from itertools import groupby, pairwise

from corpus_assets.readers.office.pdf.drawing import Glyph
from corpus_assets.readers.office.pdf.fonts import UNKNOWN

KASHIDA = "\u0640"
_LETTER = re.compile("[\u0621-\u063f\u0641-\u064a\u066e-\u06d3\u0750-\u077f]")


def without_kashidas(glyphs: list[Glyph]) -> list[Glyph]:
    """A letter beside the strokes takes their place on the line, so that no gap is left."""
    groups = [list(group) for _, group in groupby(glyphs, _may_be_stroke)]
    inside = [
        (before[-1], group, after[0])
        for before, group, after in zip(groups, groups[1:], groups[2:], strict=False)
        if _may_be_stroke(group[0]) and _in_a_word(before[-1], after[0])
    ]
    for _, group, _ in inside:
        # A font may not say what its stroke is. But no letter is drawn over itself.
        for one, other in pairwise(group):
            overlaps = abs(other.left - one.left) < 0.95 * (one.right - one.left)
            if overlaps and one.code == other.code and one.face is other.face:
                one.face.kashidas.add(one.code)
    gone: set[int] = set()
    for before, group, after in inside:
        if all(each.text[0] == KASHIDA or each.code in each.face.kashidas for each in group):
            # Vowel signs that were drawn on a stroke belong to the letter on its right.
            letter = max(before, after, key=lambda each: each.left)
            letter.text += "".join(each.text[1:] for each in group)
            letter.left = min(each.left for each in [letter, *group])
            gone.update(each.order for each in group)
    return [glyph for glyph in glyphs if glyph.order not in gone] if gone else glyphs


def _may_be_stroke(glyph: Glyph) -> bool:
    return glyph.text.startswith((KASHIDA, UNKNOWN))


def _in_a_word(before: Glyph, after: Glyph) -> bool:
    level = abs(before.baseline - after.baseline) < 0.5 * before.size
    return level and bool(_LETTER.match(before.text) and _LETTER.match(after.text))
