"""Reduces what each page draws to its spans, and to the figures that tell whether it needs OCR."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from pdfminer.pdfinterp import PDFPageInterpreter
from pdfminer.pdfpage import PDFPage

from corpus_assets.readers.office.pdf.drawing import Box, Drawing, Glyph, Recorder
from corpus_assets.readers.office.pdf.fonts import Face, Fonts
from corpus_assets.readers.office.pdf.joining import Joiner
from corpus_assets.readers.office.pdf.kashidas import without_kashidas
from corpus_assets.readers.office.pdf.spans import Span, rows_of, spans_of
from corpus_assets.readers.office.pdf.tables import ruled_tables

# Slanted text of this size or more, in points, is a watermark.
_WATERMARK = 18


class Page(NamedTuple):
    number: int
    # The text that runs in the page's main direction.
    spans: list[Span]
    # Lines in other directions, such as the labels of a chart.
    turned: list[Span]
    # As the page is when turned to read it.
    width: float
    height: float
    from_ocr: bool
    pictured: float
    shapes: int
    # Shapes that fill a gap in a line of text, and so must be characters.
    drawn_characters: int

    def without(self, faces: set[Face]) -> "Page":
        spans = [span for span in self.spans if span.is_table or span.face not in faces]
        return self._replace(spans=spans, turned=[s for s in self.turned if s.face not in faces])


def read_pages(pages: list[PDFPage], fonts: Fonts) -> Iterator[Page]:
    recorder = Recorder(fonts)
    interpreter = PDFPageInterpreter(fonts, recorder)
    for number, page in enumerate(pages, 1):
        interpreter.process_page(page)
        yield _page(number, recorder.drawing)


def _page(number: int, drawing: Drawing) -> Page:
    from_ocr = drawing.pictured > 0.5 and drawing.hidden > drawing.count / 2
    main = max((0, 90, 270, 180), key=lambda angle: len(drawing.glyphs[angle]))
    glyphs = without_kashidas(drawing.glyphs.pop(main))

    def cell_text(cell: list[Glyph]) -> str:
        rows = rows_of(spans_of(cell, from_ocr))
        return Joiner().joined([" ".join(span.text for span in row) for row in rows])

    drawn = 0 if main or from_ocr else _in_lines(drawing.shapes, glyphs)
    tables, glyphs = ruled_tables(glyphs, [] if main else drawing.rules, cell_text)
    turned = [
        span
        for angle, others in sorted(drawing.glyphs.items())
        for span in spans_of(others, from_ocr)
        if not (angle % 90 and span.size >= _WATERMARK)
    ]
    spans, box = tables + spans_of(glyphs, from_ocr), drawing.box
    sides = box.right - box.left, box.bottom - box.top
    width, height = sides[::-1] if main % 180 else sides
    shapes = len(drawing.shapes)
    return Page(number, spans, turned, width, height, from_ocr, drawing.pictured, shapes, drawn)


def _in_lines(shapes: list[Box], glyphs: list[Glyph]) -> int:
    ink = sorted((each for each in glyphs if each.text.strip()), key=lambda each: each.baseline)
    baselines = [glyph.baseline for glyph in ink]
    count = 0
    for shape in shapes:
        height, middle = shape.bottom - shape.top, (shape.left + shape.right) / 2
        start = bisect_left(baselines, shape.bottom - 0.35 * height)
        line = ink[start : bisect_right(baselines, shape.bottom + 0.25 * height)]
        near = [
            g for g in line if 0.4 < height / g.size < 1.3 and abs(g.left - middle) < 5 * g.size
        ]
        before, after = sum(g.right < middle for g in near), sum(g.left > middle for g in near)
        # A bullet has text on one side only, and a badge has text on top of it.
        count += bool(before and after and before + after == len(near))
    return count
