"""Cuts long texts, at a sentence end where one is near."""

import re
from typing import ClassVar

import polars as pl
import regex
from pydantic import PositiveInt

from corpus_assets.core.columns import EDITED, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import measured_rows
from corpus_assets.text.code import is_python
from corpus_assets.text.graphemes import end_before
from corpus_assets.text.protected import Protected, Span, inline
from corpus_assets.text.stops import COMMAS, OTHER_CLOSERS, OTHER_STOPS, WIDE_STOPS, is_wary

# A sentence end is near if stopping there keeps this share of `max_chars`.
NEAR = 0.7
LOOK_AHEAD = 4000  # for the end of a listing or formula that the limit falls in
MOST_PARSES = 300

ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Jr Sr Inc Ltd Co Corp No Fig vs e.g i.e a.m p.m".split()  # noqa: SIM905
NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)})" for word in ABBREVIATIONS)
CLOSERS = "[\"'”’」』）)\\]】》]*+"
SENTENCE_END = re.compile(
    rf"[。！？…]++{CLOSERS}"
    # A full stop after an initial, or before a lower-case word, ends nothing.
    rf"|(?:[!?]|(?<!\b[A-Z]){NOT_ABBREVIATED}\.){CLOSERS}(?=\s++(?![a-z]))"
    # Web pages lose the space between paragraphs.
    rf"|(?<=[a-z]{{3}}){NOT_ABBREVIATED}[.!?]{CLOSERS}(?=[“A-Z][a-z ])"
    rf"|(?<=[\u4e00-\u9fff])[.!?]++{CLOSERS}"
    r"|(?<=\S)(?=[ \t\r]*+\n\s*?\n)"
)
WORD_END = re.compile(rf"(?<=\S)(?=\s)|(?<=[\u3000-\u9fff：{COMMAS}])")

# For the other languages. Single letters and ordinals, as in `z. B.` and `3. Mai`, need no list.
OTHER_ABBREVIATIONS = """
    Abb Abs Art Bd Hr Fr Kap Nr Str Tab bzw ca evtl ggf inkl sog vgl
    MM Mme Mlle art av cf env ex  Dra Sra Srta Ud Uds núm pág  Dott Sig Ing  dhr mevr bijv
    np tzw ul prof dr nr  гг др им рис см стр ул проф
"""
_ABBREVIATED = "|".join(map(re.escape, ABBREVIATIONS + OTHER_ABBREVIATIONS.split()))
_CLOSED = rf"(?:[\"'”’)\]{OTHER_CLOSERS}]|\s»(?!\w))*+"
OTHER_SENTENCE_END = regex.compile(
    rf"[{WIDE_STOPS}．]++(?!\d){CLOSERS}|[{OTHER_STOPS}]++{_CLOSED}"
    rf"|(?:[!?…]|(?<!\b(?:\p{{LC}}|\d\d?|{_ABBREVIATED})|\p{{Thai}})\.){_CLOSED}(?=\s++(?!\p{{Ll}}))"
    # Thai and Lao end a sentence with a space.
    r"|(?<=[\p{Thai}\p{Lao}])(?=\s++[\p{Thai}\p{Lao}](?<![\dๆฯ]))"
    r"|(?<=\S)(?=[ \t\r]*+\n\s*?\n)"
)


def cut(text: str, max_chars: int, wary: bool = False) -> str:
    near = int(max_chars * NEAR)
    # A stop may stand just before `near`, and its closing marks after it.
    start = max(0, near - 4) if wary else near
    for boundary in (OTHER_SENTENCE_END if wary else SENTENCE_END, WORD_END):
        # Looks past the limit, so that the point in 3.14 is not taken for an end.
        found = boundary.finditer(text, start, max_chars + 20)
        if ends := [match.end() for match in found if max(near, 1) <= match.end() <= max_chars]:
            return text[: ends[-1] if boundary is not WORD_END else _whole(text, ends[-1])]
    return text[: end_before(text, max_chars)]


def _whole(text: str, end: int) -> int:
    """After a kana, its voicing mark may follow as a character of its own."""
    return end if text[end : end + 1].isspace() else end_before(text, end)


def cut_outside_code(text: str, max_chars: int, wary: bool = False) -> str:
    """Cuts before a listing, formula or table if that is near, and otherwise between its lines."""
    head = cut(text[: max_chars + 20], max_chars, wary)
    if is_python(text):
        return _while_it_parses(text, max_chars)
    block = Protected(text[: max_chars + LOOK_AHEAD]).touching(len(head) - 1, len(head))
    if not block:
        line = text.rfind("\n", 0, len(head)) + 1
        spans = inline(text[line : max_chars + LOOK_AHEAD].partition("\n")[0])
        found = (Span(line + start, line + end, kind) for start, end, kind in spans)
        block = next((each for each in found if each.start < len(head) < each.end), None)
    if not block or block.end <= len(head):
        return head
    row_end = text.rfind("</tr>", block.start, max_chars) + len("</tr>")
    for end in (len(text[: block.start].rstrip()), text.rfind("\n", 0, max_chars + 1), row_end):
        if end >= max(len("</tr>"), max_chars * NEAR):
            return text[:end]
    return head


def _while_it_parses(program: str, max_chars: int) -> str:
    """The most whole lines that still parse. All of them, if no start of the program does."""
    end = max_chars
    for _ in range(MOST_PARSES):
        if (end := program.rfind("\n", 0, end)) > 0 and is_python(program[: end + 1]):
            return program[: end + 1]
        if end <= 0:
            break
    return program


class Truncate(Stage):
    version: ClassVar = 3
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = EDITED

    max_chars: PositiveInt = 2500

    def describe(self) -> str:
        return f"Cuts texts to {self.max_chars:,} characters, at a sentence end where one is near."

    def remedy(self, reason: str | None) -> str:
        return "take the stage out: the exports for trainers split long documents themselves"

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        wary = is_wary(context.language)

        def row(text: str) -> dict[str, str]:
            if len(text) > self.max_chars:
                text = cut_outside_code(text, self.max_chars, wary)
            return {"text": text}

        return measured_rows(documents["text"], row, self.columns)
