"""Writes the pages as Markdown, each after a comment with its number."""

import re
from collections import Counter

from corpus_assets.readers.office.pdf.blocks import Block, Body, blocks_of, leadings
from corpus_assets.readers.office.pdf.columns import columns_of
from corpus_assets.readers.office.pdf.edges import framed
from corpus_assets.readers.office.pdf.headings import heading, mark_headings
from corpus_assets.readers.office.pdf.joining import Joiner
from corpus_assets.readers.office.pdf.lines import BULLETS, spaces
from corpus_assets.readers.office.pdf.overflow import join_columns
from corpus_assets.readers.office.pdf.pages import Page
from corpus_assets.readers.office.pdf.spans import Span

_BULLET = re.compile(rf"^(?:[{BULLETS}] |[•●] ?)")


def markdown(pages: list[Page]) -> str:
    frames = framed([page.spans for page in pages])
    columns = [columns_of(frame.body) for frame in frames]
    body = _body([column for page in columns for column in page])
    # By page and by column. Where there is only one, short lines are not taken for full ones.
    blocks = [
        [blocks_of(each, body, page.from_ocr, page.width * 0.5 / len(found)) for each in found]
        for page, found in zip(pages, columns, strict=True)
    ]
    mark_headings(
        [(b, p.from_ocr) for p, page in zip(pages, blocks, strict=True) for c in page for b in c],
        body,
    )
    join_columns([column for page in blocks for column in page or [[]]], body)
    joiner = Joiner([span.text for page in pages for span in page.spans if span.ems > 9])
    parts = []
    for page, frame, found in zip(pages, frames, blocks, strict=True):
        written = [_written(block, joiner) for column in found for block in column]
        parts += [f"<!-- Page {page.number} -->", *frame.head, *written]
        parts += ["\n".join(span.text for span in page.turned), *frame.foot]
    return "\n\n".join(filter(None, parts)) + "\n"


def _body(columns: list[list[Span]]) -> Body:
    sizes: Counter[float] = Counter()
    faces: Counter[tuple[str, bool, bool]] = Counter()
    for span in (span for column in columns for span in column if not span.is_table):
        # A listing may be longer than the prose around it.
        weight = len(span.text) // (4 if span.fixed else 1)
        sizes[span.size] += weight
        faces[span.face.name, span.bold, span.fixed] += weight
    size = max(sizes, key=sizes.__getitem__, default=10)
    found = sorted(each for column in columns for each in leadings(column, size) if 0.9 < each < 3)
    face = max(faces, key=faces.__getitem__, default=("", False, False))
    return Body(size, found[len(found) // 3] if found else 1.3, *face)


def _written(block: Block, joiner: Joiner) -> str:
    if block.kind == "code" and len(block.lines) > 1:
        left = min(line.left for line in block.lines)
        lines = [spaces(line, line.left - left) + line.text for line in block.lines]
        return "\n".join(["```", *lines, "```"])
    text = joiner.joined([line.text for line in block.lines])
    return heading(text, block.level) if block.level else _BULLET.sub("- ", text)
