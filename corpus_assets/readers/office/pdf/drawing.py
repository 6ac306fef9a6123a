"""Records what a page draws: glyphs, straight lines, small shapes and pictures.

Places are in points. They grow to the right and downwards.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from pdfminer.pdfdevice import PDFDevice
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream, resolve1
from pdfminer.utils import Matrix, Point, apply_matrix_pt, decode_text, mult_matrix

from corpus_assets.readers.office.pdf.fonts import UNKNOWN, Face, Fonts, usual_form

# A filled shape that is thinner than this is a line.
HAIRLINE = 2.5
_INVISIBLE = 3


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)


@dataclass(slots=True)
class Glyph:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    face: Face
    code: int
    order: int = 0


@dataclass
class Drawing:
    box: Box
    # By the text's angle in degrees. Their places are as if the page were turned to read them.
    glyphs: defaultdict[int, list[Glyph]] = field(default_factory=lambda: defaultdict(list))
    rules: list[Box] = field(default_factory=list)
    # Outlines and one-bit pictures that are as small and intricate as characters.
    shapes: list[Box] = field(default_factory=list)
    # The share of the page under pictures. Those that overlap count twice.
    pictured: float = 0
    count: int = 0
    # How many of the glyphs are invisible or lie under a picture, as those from OCR do.
    hidden: int = 0


class Recorder(PDFDevice):
    def __init__(self, fonts: Fonts) -> None:
        super().__init__(fonts)
        self.fonts = fonts
        self.outer: list[Matrix | None] = []
        self.tags: list[tuple[Any, int]] = []

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        self.ctm, self.tags = ctm, []
        left, bottom, right, top = page.cropbox
        self.drawing = Drawing(self._box([(left, bottom), (right, top)]))
        self.latest: list[Glyph] = []
        self.waiting = ""

    def begin_figure(self, name: str, bbox: Any, matrix: Matrix) -> None:
        self.outer.append(self.ctm)

    def end_figure(self, name: str) -> None:
        self.ctm = self.outer.pop()

    def begin_tag(self, tag: Any, props: Any = None) -> None:
        actual = props.get("ActualText") if isinstance(props, dict) else None
        self.tags.append((actual, self.drawing.count))

    def end_tag(self) -> None:
        """A file may say what a group of glyphs means, as for a ligature or a Hindi syllable."""
        actual, start = self.tags.pop() if self.tags else (None, 0)
        count = self.drawing.count - start
        if isinstance(actual, bytes) and count and (group := self.latest[-count:]):
            group[0].text = usual_form(decode_text(actual).replace("\t", " "))
            group[0].left = min(glyph.left for glyph in group)
            group[0].right = max(glyph.right for glyph in group)
            self.latest[-count:] = group[:1]

    def render_string(self, textstate: Any, seq: Any, ncs: Any, graphicstate: Any) -> None:
        assert self.ctm
        state, font, drawing = textstate, textstate.font, self.drawing
        face, vertical = self.fonts.faces[font], font.is_vertical()
        a, b, c, d, e, f = mult_matrix(state.matrix, self.ctm)
        stretch = 1 if vertical else state.scaling / 100
        sign = math.copysign(1, state.fontsize * stretch)
        angle = _angle(-c, -d) if vertical else _angle(sign * a, sign * b)
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        unit = math.hypot(c, d) if vertical else math.hypot(a, b)
        size = abs(state.fontsize * (a * d - b * c)) / (math.hypot(a, b) or 1) * face.em
        x, y = state.linematrix
        face.on_page |= not self.outer
        box, self.latest = drawing.box, drawing.glyphs[angle]
        for part in seq:
            for code in _codes(font, part) if isinstance(part, bytes) else [None]:
                if code is None:
                    step = -part * state.fontsize / 1000 if isinstance(part, int | float) else 0
                else:
                    text, width = face.glyph(code) if code >= 0 else (UNKNOWN, 0.5)
                    step = width * state.fontsize + state.charspace
                    px, py = a * x + c * (y + state.rise) + e, b * x + d * (y + state.rise) + f
                    if size and box.left - size <= px <= box.right and box.top <= -py <= box.bottom:
                        # Slight letter spacing belongs to the letter. More of it makes a gap.
                        spaced = abs(state.charspace) < 0.2 * abs(state.fontsize)
                        length = abs((step if spaced else width * state.fontsize) * stretch) * unit
                        left, baseline = px * cos + py * sin, px * sin - py * cos
                        self._add(Glyph(text, left, left + length, baseline, size, face, code))
                        face.used[code] += 1
                        drawing.hidden += state.render == _INVISIBLE
                    step += state.wordspace if code == 32 and not font.is_multibyte() else 0
                x, y = (x, y + step) if vertical else (x + step * stretch, y)
        state.linematrix = x, y

    def _add(self, glyph: Glyph) -> None:
        # An accent or a vowel sign stays with its letter, wherever it is drawn.
        is_mark = glyph.text >= "\u0300" and unicodedata.category(glyph.text[0]) == "Mn"
        is_mark = is_mark and not (self.tags and self.tags[-1][0])
        if is_mark and "\u0590" < glyph.text < "\u0900":
            # Arabic and Hebrew are drawn backwards, so their signs come before the letter.
            self.waiting += glyph.text
        elif is_mark and self.latest:
            self.latest[-1].text += glyph.text
        else:
            glyph.text, self.waiting = glyph.text + self.waiting, ""
            glyph.order = self.drawing.count
            self.drawing.count += 1
            self.latest.append(glyph)

    def paint_path(
        self, graphicstate: Any, stroke: bool, fill: bool, evenodd: bool, path: Sequence[Any]
    ) -> None:
        curves = sum(step[0] in "cvy" for step in path)
        # A dot, a circle and a rounded box have four curves, and most characters have more.
        if fill and (curves > 4 or len(path) > 10):
            box = self._box(step[-2:] for step in path if len(step) > 2)
            if HAIRLINE < box.bottom - box.top < 30:
                self.drawing.shapes.append(box)
                return
        for points in [] if curves else _outlines(path):
            parts = pairwise(points) if stroke else [points]
            for box in map(self._box, parts):
                thin, long = sorted((box.right - box.left, box.bottom - box.top))
                if thin < HAIRLINE < long:
                    self.drawing.rules.append(box)

    def render_image(self, name: str, stream: PDFStream) -> None:
        drawing, box = self.drawing, self._box([(0, 0), (0, 1), (1, 0), (1, 1)])
        page = drawing.box
        shown = Box(*map(max, box[:2], page[:2]), *map(min, box[2:], page[2:]))
        share = shown.area / (page.area or 1)
        drawing.pictured += share
        if share > 0.8:
            drawing.hidden = drawing.count
        one_bit = resolve1(stream.get_any(("BitsPerComponent", "BPC"), 1)) == 1
        if one_bit and HAIRLINE < box.bottom - box.top < 30:
            drawing.shapes.append(box)

    def _box(self, points: Iterable[Point]) -> Box:
        assert self.ctm
        xs, ys = zip(*(apply_matrix_pt(self.ctm, point) for point in points), strict=True)
        return Box(min(xs), -max(ys), max(xs), -min(ys))


def _angle(x: float, y: float) -> int:
    """Rounded, so that the text of a page that was scanned askew counts as upright."""
    return round(math.degrees(math.atan2(y, x)) / 15) * 15 % 360


def _codes(font: Any, string: bytes) -> list[int]:
    """pdfminer gives no codes for an encoding that it lacks. Then -1 stands for each character."""
    return list(font.decode(string)) or [-1] * (len(string) // 2)


def _outlines(path: Sequence[Any]) -> list[list[Point]]:
    found: list[list[Point]] = []
    for kind, *point in path:
        if kind == "m":
            found.append([(point[0], point[1])])
        elif found:
            found[-1].append((point[0], point[1]) if point else found[-1][0])
    return found
