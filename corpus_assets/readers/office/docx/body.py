"""Writes the paragraphs and tables of a Word document as Markdown."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from corpus_assets.readers.html.spacing import (
    EDGE,
    HARD_SPACE,
    LINE,
    PARAGRAPH,
    one_line,
    tidy,
)
from corpus_assets.readers.html.tables import Cell, table_of
from corpus_assets.readers.office.docx.elements import (
    attribute,
    child,
    is_on,
    name_of,
    number,
    value,
)
from corpus_assets.readers.office.docx.formulas import tex_of
from corpus_assets.readers.office.docx.listings import (
    Block,
    fenced,
    indent_of,
    is_monospace,
    with_listings,
)
from corpus_assets.readers.office.docx.numbering import Numbering
from corpus_assets.readers.office.docx.styles import Styles, font_of, heading_level, is_code, is_set
from corpus_assets.readers.office.package import Element
from corpus_assets.readers.office.symbols import SYMBOL, TYPED_IN_SYMBOL, scripted

# Deleted text, the old place of moved text, and pronunciation that is set above a word.
_LEFT_OUT = ("del", "moveFrom", "rt")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": LINE, "cr": LINE, "noBreakHyphen": "-"}
_SIGNS = {"superscript": "^", "subscript": "_"}
_STRUCK = "~~"
_WITHIN_A_LINE = re.compile(rf"[^\s{LINE}{EDGE}](?:[^{LINE}{EDGE}]*[^\s{LINE}{EDGE}])?")


def _contents(element: Element) -> list[Element]:
    """The children that hold text. A text box is stored twice, for new and for old programs."""
    if name_of(element) == "AlternateContent":
        return list(element)[:1]
    return [e for e in element if not (name := name_of(e)).endswith("Pr") and name not in _LEFT_OUT]


def _within(element: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these names, whatever wraps them."""
    for each in _contents(element):
        yield from [each] if name_of(each) in names else _within(each, *names)


class Writer:
    def __init__(
        self, styles: Styles, numbering: Numbering, embedded: Callable[[Element], str]
    ) -> None:
        """`embedded` gives the text of an element that lies in another part of the file."""
        self.styles, self.numbering, self.embedded = styles, numbering, embedded
        # The kind and id of each note that the text refers to, and its number.
        self.notes: dict[tuple[str, str | None], int] = {}
        # Text boxes and diagrams, which follow the paragraph that they are anchored in.
        self.floating: list[str] = []

    def blocks(self, element: Element, in_cell: bool = False) -> str:
        written: list[Block] = []
        carried = ""
        for each in _within(element, "p", "tbl", "altChunk"):
            if name_of(each) != "p":
                is_table = name_of(each) == "tbl"
                text = self.table(each, in_cell) if is_table else self.embedded(each)
                written.append(Block("", text))
                continue
            outer, self.floating = self.floating, []
            chain = self.styles.chain(each)
            carried += self.inline(each, chain)
            # Where the end of a paragraph was deleted, it runs on into the next.
            if child(each, "pPr/rPr/del") is None:
                written.append(self.paragraph(chain, carried, in_cell))
                carried = ""
            written += [Block("", text) for text in self.floating]
            self.floating = outer
        groups = groupby(with_listings([*written, Block("", carried)]), lambda block: block.kind)
        return PARAGRAPH.join(_joined(kind, list(group)) for kind, group in groups)

    def paragraph(self, chain: list[Element], typed: str, in_cell: bool) -> Block:
        depth, label = self.numbering.label(chain) or (0, "")
        if is_code(chain) and not in_cell:
            return Block("code", typed, indent_of(chain))
        if not (text := tidy(typed)):
            return Block("blank", "")
        # An outline level is often given to whole paragraphs by accident.
        if not in_cell and len(text) < 200 and (level := heading_level(chain)):
            return Block("", f"{'#' * level} {label.strip('-')} {one_line(text)}")
        if label:
            return Block("item", f"{HARD_SPACE * 3 * depth}{label} {text}")
        runs = (run for run in _within(chain[0], "r") if run.findtext("{*}t", "").strip())
        fixed = (is_monospace(font_of(self.styles.of_run(run, chain))) for run in runs)
        if not in_cell and next(fixed, False) and all(fixed):
            return Block("monospace", typed, indent_of(chain))
        return Block("", text)

    def inline(self, element: Element, chain: list[Element]) -> str:
        """`chain` is that of the paragraph. Word divides text into runs at will, even within one
        exponent, so those that are set alike are joined first."""
        found = [(each, text) for each in _contents(element) if (text := self.piece(each, chain))]
        parts = []
        for struck, stretch in groupby(found, lambda run: self.is_struck(run[0], chain)):
            text = ""
            for kind, group in groupby(stretch, lambda run: value(run[0], "rPr/vertAlign")):
                words = "".join(piece for _, piece in group)
                text += scripted(words, _SIGNS[kind]) if kind in _SIGNS else words
            parts.append((struck, text))
        return _with_struck(parts)

    def is_struck(self, element: Element, chain: list[Element]) -> bool:
        styles = self.styles.of_run(element, chain) if name_of(element) == "r" else []
        return is_set(styles, "rPr/strike") or is_set(styles, "rPr/dstrike")

    def piece(self, element: Element, chain: list[Element]) -> str:
        match name := name_of(element):
            case "t":
                run = element.getparent()
                in_symbol = run is not None and font_of(self.styles.of_run(run, chain)) == "symbol"
                return (element.text or "").translate(TYPED_IN_SYMBOL if in_symbol else SYMBOL)
            case "r" if is_on(element, "rPr/vanish"):
                return ""
            case "sym":
                code = int(attribute(element, "char") or "20", 16) | 0xF000
                return SYMBOL.get(code, "") if attribute(element, "font") == "Symbol" else "•"
            case "oMathPara":
                formulas = (f"$${tex_of(each).strip()}$$" for each in _within(element, "oMath"))
                return EDGE + EDGE.join(formulas) + EDGE
            case "oMath":
                return f"${tex}$" if (tex := tex_of(element).strip()) else ""
            case "OLEObject" if "Equation" in (attribute(element, "ProgID") or ""):
                return "[formula]"
            case "footnoteReference" | "endnoteReference":
                key = name.removesuffix("Reference"), attribute(element, "id")
                return f"[^{self.notes.setdefault(key, len(self.notes) + 1)}]"
            case "txbxContent" | "relIds":
                text = self.embedded(element) if name == "relIds" else self.blocks(element)
                self.floating.append(text)
                return ""
        return _CHARACTERS.get(name) or (self.inline(element, chain) if len(element) else "")

    def table(self, element: Element, nested: bool) -> str:
        found = [row for row in _within(element, "tr") if child(row, "trPr/del") is None]
        cells = [list(_within(row, "tc")) for row in found]
        # A table of one row or one column is a frame around ordinary text.
        is_frame = len(cells) < 2 or max(map(len, cells)) < 2
        rows: list[list[Cell]] = []
        # For each column, where the cell is that a merged cell below it belongs to.
        above: dict[int, tuple[int, int]] = {}
        for row, in_row in zip(found, cells, strict=True):
            column = number(value(row, "trPr/gridBefore"), 0)
            rows.append([Cell("", column, 1)] if column else [])
            for cell in in_row:
                text = tidy(self.blocks(cell, nested or not is_frame))
                width = number(value(cell, "tcPr/gridSpan"), 1)
                merged = child(cell, "tcPr/vMerge") is not None and column in above
                if merged and value(cell, "tcPr/vMerge") != "restart" and not text:
                    y, x = above[column]
                    rows[y][x] = rows[y][x]._replace(rows=len(rows) - y)
                else:
                    above[column] = len(rows) - 1, len(rows[-1])
                    rows[-1].append(Cell(text, width, 1))
                column += width
        if nested:
            return "; ".join(", ".join(cell.text for cell in row if cell.text) for row in rows)
        return table_of(rows, is_frame)


def _with_struck(parts: list[tuple[bool, str]]) -> str:
    """A space sets struck words apart, so that 12 and its replacement 15 never read as 1215."""
    text = ""
    for at, (struck, words) in enumerate(parts):
        if struck and words.strip():
            following = parts[at + 1][1] if parts[at + 1 :] else " "
            before = " " * (text[-1:].isdigit() and not words[0].isspace())
            after = " " * (not words[-1].isspace() and following[0].isalnum())
            words = before + _WITHIN_A_LINE.sub(rf"{_STRUCK}\g<0>{_STRUCK}", words) + after
        text += words
    return text


def _joined(kind: str, blocks: list[Block]) -> str:
    if kind == "code":
        return fenced(blocks)
    return (LINE if kind == "item" else PARAGRAPH).join(block.text for block in blocks)
