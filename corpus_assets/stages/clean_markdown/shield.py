"""Hides code and formulas from the rules for markup and blank lines.

The characters that those rules look for are swapped, one for one, with halves of surrogate pairs,
which no document holds.
"""

import re

from corpus_assets.text import protected
from corpus_assets.text.markers import MARKER
from corpus_assets.text.protected import Span

STAND_INS = {"<": "\ud800", "`": "\ud801", "\n": "\ud802"}
_TAG_OUTSIDE_QUOTES = re.compile(r"""^[^"'\n]*<(?:su[bp]|br)""", re.M)
_LOOKS_LIKE_CODE = re.compile(r"[<>_(){}\[\]=\\$*|#@]|(?<![\dA-Za-z])(?<!\d )[A-Za-z][a-z]")


def code_of(text: str, blocks: list[Span], paged: bool) -> list[Span]:
    """The code and formulas among the protected blocks, and within the lines between them."""
    found = [each for each in blocks if not _is_converted_equation(text, each)]
    done, every = 0, []
    for block in [*found, Span(len(text), len(text), "code")]:
        for start, end, kind in protected.inline(text[done : block.start]):
            # Converters set backticks around whatever was printed in a typewriter's face.
            if (
                not paged
                or kind == "formula"
                or _LOOKS_LIKE_CODE.search(text, done + start, done + end)
            ):
                every.append(Span(done + start, done + end, kind))
        every.append(block)
        done = block.end
    return every[:-1]


def _is_converted_equation(text: str, block: Span) -> bool:
    """`U = 10<sup>3</sup> V` has the shape of a statement."""
    words = text[block.start : block.end]
    is_marked = block.kind != "code" or words.lstrip().startswith(("```", "~~~", "<pre"))
    return not is_marked and ";" not in words and bool(_TAG_OUTSIDE_QUOTES.search(words))


def hidden(text: str, spans: list[Span]) -> str:
    if not spans:
        return text
    parts = protected.between(text, spans)
    pieces = (_swapped(text[start:end]) for start, end, _ in spans)
    return "".join(each for pair in zip(parts, [*pieces, ""], strict=True) for each in pair)


def _swapped(code: str) -> str:
    for char, stand_in in STAND_INS.items():
        code = code.replace(char, stand_in)
    return code.replace(STAND_INS["<"] + MARKER[1:], MARKER)


def shown(text: str) -> str:
    for char, stand_in in STAND_INS.items():
        text = text.replace(stand_in, char)
    return text
