"""Text that no stage may take for furniture, markup, a repeat or a personal detail: code, formulas,
tables and identifiers. Every stage that edits or compares text asks here."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

import polars as pl

from corpus_assets.text import code
from corpus_assets.text.file_kinds import is_page_or_settings
from corpus_assets.text.standard_numbers import BOUNDARY

# `indented` is code by Markdown's rule alone. In a plain book it may be verse, or a centred head.
# `figures` is a table without bars or tags, known by rows that end in numbers.
Kind = Literal["program", "code", "indented", "formula", "table", "figures", "identifier"]


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind


_FENCE = re.compile(r"\n[ \t>]*+((`{3,}+|~{3,}+)[ \t]*+([A-Za-z{.][^`\n]{0,200}+)?)[ \t\r]*+(?=\n)")
_FORMULA = re.compile(
    r"\$\$(?:[^$]|\$(?!\$)){1,8000}+\$\$|\\\[(?:[^\\]|\\[^\[\]]){1,8000}+\\\]"
    r"|\\begin\{(?!document|abstract|itemize|enumerate|quot)([A-Za-z]+\*?)\}"
    r"(?:[^\\]|\\(?!(?:end|begin)\{\1\})){0,20000}+\\end\{\1\}"
)
_TAG = re.compile(r"<(/?)(table|pre)\b[^<>]{0,300}>", re.I)
_ROW = r"[ \t]*+(?:\|[^\n]*+|\+[-=:+]{4,}+[ \t\r]*+(?=\n))"
_PIPED = re.compile(
    rf"\n{_ROW}(?:\n{_ROW})*+"
    r"|\n(?=[^\n|]*+\|[^\n]*+\n[ :]*+-+[ :]*+\|)[^\n]*+(?:\n(?=[^\n|]*+\|)[^\n]*+)++"
)
# In a plain table, rows end in a figure or have columns. Wrapped cells may stand between them.
_FIGURES = re.compile(r"\n(?=[^\n]{4,200}+\n)[^\n]*+(?<=[\d\r %.])(?=\n)")
_ENDS_IN_FIGURE = re.compile(r"\S[ \t]+[-+$£]?\d[\d.,/:-]*%?[ \t\r]*\Z")
_FEWEST_ROWS, _ROW_GAP = 4, 2
_INDENTED = re.compile(r"\n[ \t\r]*+(?=\n((?:(?: {4}|\t)[ \t]*+\S[^\n]*+\n)++))")
_WORDS = re.compile(r"\s*+(?:[\u3000-\u9fff“（]|[-*+•] |\d+[.)、]|(?:[A-Za-z'’]++[,;.]? ++){7})")

_DOTTED = r"\d++(?:\.\d++){1,5}+"
_INLINE = re.compile(
    r"""(?=[`<$\\])(?:  # the first character alone rules out most places
      (?P<code>(?<!`)(?P<ticks>`++)(?:[^`\n]|(?!(?P=ticks)(?!`))`){1,400}+(?P=ticks)(?!`)
        |<(?P<tag>code|kbd)>[^\n]{0,400}?</(?P=tag)>)
      |(?P<formula>(?<![\\$\w])\$(?=[^\s$])(?=[^$\n]{0,200}[\\^_=<>]|[A-Za-z]\$)
          [^$\n]{1,400}+(?<!\s)\$(?!\d)
        |\\\([^\n]{1,400}?\\\)))""",
    re.X | re.A,
)
_IDENTIFIER = re.compile(
    rf"""(?<![\w.])(?:
        10\.\d{{4,9}}/[!#-;=?-~]{{1,200}}+  # a DOI
      | (?:git|hg)@[\w.-]{{1,100}}+(?:[:/]~?[\w./-]{{1,200}}+|(?<=hub\.com)|(?<=lab\.com))
      | [\w.-]{{1,64}}+@[\w.-]{{1,100}}+:[\w./~-]{{1,200}}+(?<=\.git)
      | (?:git(?:hub|lab|ee)\.com|bitbucket\.org|huggingface\.co)/[\w.-]+/[\w./-]{{1,200}}+
      | git(?:lab|ea)?\.[\w.-]{{1,100}}+/[\w./~-]{{1,200}}+
      | [\w.-]{{1,100}}+/[\w./~-]{{1,200}}+(?<=\.git)
      | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}} | (?=\d*+[a-f])[0-9a-f]{{32,128}}+
      | (?:(?:drivers?|versions?|ver|v|release|build|firmware|sdk|kernel)[ .:]{{0,2}}(?:is\ |to\ )?
          |(?!ip|host|addr|dns)[a-z][\w-]{{0,60}}+(?:==|[<>~]=))
        {_DOTTED}(?:(?:,\ |\ (?:or|and|to|->)\ ){_DOTTED})*+
    )|(?:驱动(?:程序)?|版本号?|固件)[ :：为是]{{0,2}}{_DOTTED}(?:\ ?[、或和至到]\ ?{_DOTTED})*+""",
    re.X | re.I | re.A,
)
_ADDRESS = re.compile(r"(?:https?://|www\.)[!-~]++|\]\([^()\s]++\)|</?[a-z][^<>\n]{0,300}+>")
# None of these spans two lines. Each has a gate: a rough pattern that is in every line it matches.
_NO_PROSE = [
    (_INLINE, r"[`$]|<code>|<kbd>|\\\("),
    (_ADDRESS, r"https?://|www\.|\]\(|</?[a-z]"),
    (
        _IDENTIFIER,
        r"(?i)10\.[0-9]{4,9}/|(?:git|hg)@|\.git|git[a-z0-9_.-]*/|bitbucket\.org/|huggingface\.co/"
        r"|[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{32}"
        r"|(?:drivers?|versions?|ver|v|release|build|firmware|sdk|kernel|=|驱动|程序|版本号?|固件)"
        r"[ .:：为是]{0,2}(?:is |to )?[0-9]+\.[0-9]",
    ),
]
_DIGITAL = [
    re.compile(pattern)
    for pattern in (
        r"\]\((?:https?:|\.{0,2}/|#)(?![^()\s]{1,300}+(?<=\.(?:png|jpg|gif|svg))\))",
        r"\n\.\. (?:_[^\n]{1,200}: http|[\w-]++::)",
        r"```[a-z{]",
        r"<a [^<>]{0,99}href=",
        r"\[[^\[\]\n]{1,99}+\]: http",
        r">`_",
    )
]


class Protected:
    """A text's protected blocks, in order. They do not overlap."""

    def __init__(self, text: str, leaving_out: Collection[Kind] = ()) -> None:
        found = code.stretches(text)
        self.is_program = code.is_program(text, found)
        every = [Span(0, len(text), "program")]
        if not self.is_program:
            every = [*(Span(*each, "code") for each in found), *_marked(text), *_laid_out(text)]
            every += [] if "figures" in leaving_out else _figures(text)
        self.blocks = _merged([span for span in every if span.kind not in leaving_out])
        self._ends = [span.end for span in self.blocks]

    def line_numbers(self, text: str) -> Iterator[tuple[int, int, Kind]]:
        """Each block's first and last line, counted from 1."""
        line, done = 1, 0
        for start, end, kind in self.blocks:
            first = line + text.count("\n", done, start)
            line, done = first + text.count("\n", start, end), end
            yield first, line, kind

    def touching(self, start: int, end: int) -> Span | None:
        at = bisect_right(self._ends, start)
        return self.blocks[at] if at < len(self._ends) and self.blocks[at].start < end else None


def inline(text: str) -> Iterator[Span]:
    """Code and formulas within lines."""
    for match in _INLINE.finditer(text) if any(sign in text for sign in "`$<\\") else []:
        yield Span(*match.span(), "code" if match["code"] else "formula")


def identifiers(line: str) -> Iterator[Span]:
    """DOIs, versions, hashes and the addresses of repositories."""
    return (Span(*match.span(), "identifier") for match in _IDENTIFIER.finditer(line))


def prose_of(text: str) -> str:
    """The text without its code, formulas, addresses and tags. Cells and values are words too."""
    text = _without_blocks(text)
    for pattern, _ in _NO_PROSE:
        text = pattern.sub(" ", text)
    return text


def proses_of(texts: Iterable[str]) -> list[str]:
    """`prose_of` for many texts, at less cost: Python searches only the lines that pass a gate."""
    split = [_without_blocks(text).split("\n") for text in texts]
    column = pl.Series(list(chain.from_iterable(split)), dtype=pl.String)
    for pattern, gate in _NO_PROSE:
        if len(rows := column.str.contains(gate).arg_true()):
            column.scatter(rows, [pattern.sub(" ", line) for line in column.gather(rows)])
    left = iter(column.to_list())
    return ["\n".join(islice(left, len(each))) for each in split]


def _without_blocks(text: str) -> str:
    blocks = [] if is_page_or_settings(text) else Protected(text, ["table", "figures"]).blocks
    return " ".join(between(text, blocks))


def is_born_digital(text: str) -> bool:
    """Whether the text has links, directives or listings in markup. No old book has them, so its
    addresses and its mentions of the Internet Archive are its own words."""
    return any(sign.search(text) for sign in _DIGITAL)


def between(text: str, spans: list[Span]) -> list[str]:
    starts, ends = [0, *(each.end for each in spans)], [*(each.start for each in spans), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def fences(text: str) -> Iterator[tuple[tuple[int, int], tuple[int, int] | None]]:
    """The place of each opening fence, and of its closing fence or None. OCR leaves stray fences,
    so only one that names a language may be closed on a later page."""
    if "```" not in text and "~~~" not in text:
        return
    opening = None
    for fence in _FENCE.finditer(f"\n{text}\n"):
        if opening is None:
            opening = fence
        elif not fence[2].startswith(opening[2]):
            continue  # it is part of the code
        elif fence[3] or (not opening[3] and BOUNDARY.search(text, opening.end(), fence.start())):
            yield _place(opening), None
            opening = fence
        else:
            yield _place(opening), _place(fence)
            opening = None
    if opening:
        yield _place(opening), None


def _place(fence: re.Match[str]) -> tuple[int, int]:
    return fence.start(1) - 1, fence.start(1) - 1 + len(fence[1].rstrip())


def _marked(text: str) -> Iterator[Span]:
    yield from (Span(first[0], last[1], "code") for first, last in fences(text) if last)
    if "$$" in text or "\\[" in text or "\\begin" in text:
        found = (each for each in _FORMULA.finditer(text) if not BOUNDARY.search(each[0]))
        yield from (Span(*each.span(), "formula") for each in found)
    opened: list[re.Match[str]] = []
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.append(tag)
        elif opened:
            yield Span(opened.pop().start(), tag.end(), "code" if len(tag[2]) == 3 else "table")


def _laid_out(text: str) -> Iterator[Span]:
    lined = f"\n{text}\n"
    for match in _PIPED.finditer(lined) if "|" in text else []:
        if match[0].count("|") > 1:
            yield Span(match.start(), match.end() - 1, "table")
    for match in _INDENTED.finditer(f"\n{lined}"):
        if not _WORDS.match(match[1]):
            yield Span(match.start(1) - 2, match.start(1) - 2 + len(match[1].rstrip()), "indented")


def _figures(text: str) -> Iterator[Span]:
    rows: list[tuple[int, int]] = []
    for match in _FIGURES.finditer(f"\n{text}\n"):
        if _ENDS_IN_FIGURE.search(match[0][-24:]):
            if rows and not _are_neighbours(text, rows[-1][1], match.start()):
                yield from _as_table(rows)
                rows = []
            rows.append((match.start(), match.end() - 1))
    yield from _as_table(rows)


def _as_table(rows: list[tuple[int, int]]) -> list[Span]:
    return [Span(rows[0][0], rows[-1][1], "figures")] if len(rows) >= _FEWEST_ROWS else []


def _are_neighbours(text: str, end: int, start: int) -> bool:
    if start - end > 80 * _ROW_GAP or BOUNDARY.search(text, end, start):
        return False
    return sum(bool(line.strip()) for line in text[end:start].split("\n")) <= _ROW_GAP


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.start, -each.end)):
        if merged and span.start < merged[-1].end:
            last = merged[-1]
            surer = span.kind if last.kind in ("indented", "figures") else last.kind
            merged[-1] = Span(last.start, max(span.end, last.end), surer)
        else:
            merged.append(span)
    return merged
