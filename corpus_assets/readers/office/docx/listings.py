"""Finds code that only its monospace font marks as such, and writes code with its indents."""

import re
from itertools import groupby
from typing import Literal, NamedTuple

from corpus_assets.readers.html.spacing import LINE, hardened
from corpus_assets.readers.office.docx.elements import attribute, child, number
from corpus_assets.readers.office.package import Element

_MONOSPACE = re.compile(
    r"courier|mono(?!type)|consol|menlo|monaco|typewriter|fixedsys|\bcode\b|cascadia"
)
# Manuscripts and pasted plain text are in such fonts too.
_PROSE = re.compile(
    r"(?:[^\W\d_]++[,'’]? ){6}|[^\W\d_]{2} [^\W\d_]+[.!?][\"”’]?$|[^\x00-\u2e7f]{6}"
)
_COMMENT_OR_STRING = re.compile(r"(?:#|//|/\*|--\s).*|(?<=[(=,] )[\"'].*|\([\"'].*")
_SIGN_OF_CODE = re.compile(r"[={}<>]|\w\(|[;:]$", re.M)


class Block(NamedTuple):
    # This decides how it is joined to its neighbours.
    kind: Literal["", "blank", "item", "monospace", "code"]
    text: str
    # The paragraph's own indent, in twentieths of a point.
    indent: int = 0


def is_monospace(font: str) -> bool:
    return bool(_MONOSPACE.search(font))


def indent_of(chain: list[Element]) -> int:
    indent = child(chain[0], "pPr/ind")
    return sum(number(attribute(indent, name), 0) for name in ("left", "start", "firstLine"))


def with_listings(blocks: list[Block]) -> list[Block]:
    """Each stretch of monospace paragraphs becomes code, unless it reads as prose."""
    found: list[Block] = []
    for may_be, group in groupby(blocks, lambda block: block.kind in ("monospace", "blank")):
        stretch = list(group)
        if may_be and _is_code([block for block in stretch if block.text]):
            filled = [at for at, block in enumerate(stretch) if block.text]
            code = [block._replace(kind="code") for block in stretch[filled[0] : filled[-1] + 1]]
            stretch = [*stretch[: filled[0]], *code, *stretch[filled[-1] + 1 :]]
        found += stretch
    return found


def _is_code(blocks: list[Block]) -> bool:
    lines = [line for block in blocks for line in block.text.split(LINE)]
    prose = sum(
        len(line) for line in lines if _PROSE.search(_COMMENT_OR_STRING.sub("", line)[:300])
    )
    if len(lines) < 2 or prose > sum(map(len, lines)) / 2:
        return False
    indented = any(line[:1].isspace() for line in lines) or len({b.indent for b in blocks}) > 1
    return indented or bool(_SIGN_OF_CODE.search("\n".join(lines)))


def fenced(blocks: list[Block]) -> str:
    """Each step by which the paragraphs are indented becomes four spaces."""
    steps = {at: step for step, at in enumerate(sorted({b.indent for b in blocks if b.text}))}
    lines = [
        ("    " * min(steps.get(block.indent, 0), 20) + line.replace("\xa0", " ")).rstrip()
        for block in blocks
        for line in block.text.split(LINE)
    ]
    return hardened("\n".join(["```", *lines, "```"]))
