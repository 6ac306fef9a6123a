"""Writes HTML as Markdown, without judging any of it to be boilerplate."""

import re

from lxml import etree

from corpus_assets.readers.html.code import fenced, inline_code, remove_line_numbers
from corpus_assets.readers.html.formulas import rewrite_formulas
from corpus_assets.readers.html.inline import raised_or_lowered, struck_out, with_its_lines
from corpus_assets.readers.html.spacing import (
    EDGE,
    HARD_LINE,
    HARD_SPACE,
    LINE,
    PARAGRAPH,
    finished,
    lines_of,
    one_line,
    tidy,
)
from corpus_assets.readers.html.styles import LINES, LINES_AND_SPACES, Sheet, apply_styles
from corpus_assets.readers.html.tables import ALT, Cell, note_pictures_in_cells, span, table_of
from corpus_assets.readers.html.tree import Node, parsed

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
# Nothing in these is text of the page. The <head> is not here, because libxml2 leaves text in it
# when a page has no <body>.
_NOT_TEXT = (
    *("title", "script", "style", "template", "svg", "canvas", "iframe", "video", "audio"),
    *("select", "datalist", "noembed", "noframes", "rt", "rp", "xml"),
)
_UNMARKED = (
    *("a", "b", "strong", "i", "em", "u", "small", "font"),
    *("img", "picture", "source", "input", "tbody", "thead"),
)
# What separates an element from the text around it. Elements that are not here are inline.
BREAKS = {
    **dict.fromkeys(HEADINGS, PARAGRAPH),
    **dict.fromkeys(("p", "pre", "blockquote", "table", "ul", "ol", "dl", "hr"), PARAGRAPH),
    **dict.fromkeys(("div", "section", "article", "main", "header", "footer", "nav"), PARAGRAPH),
    **dict.fromkeys(("aside", "figure", "figcaption", "caption", "address", "center"), PARAGRAPH),
    **dict.fromkeys(("form", "fieldset", "details", "summary", "textarea", "xmp"), PARAGRAPH),
    **dict.fromkeys(("li", "dt", "dd", "tr", "td", "th", "legend"), EDGE),
}
_REWRITTEN = HEADINGS | {"ul", "ol", "li", "blockquote", "table", "tr", "td", "th"}
_STRUCK = ("del", "s", "strike")
_REWRITTEN |= {"code", "kbd", "tt", "sup", "sub", *_STRUCK, LINES, LINES_AND_SPACES}
# Lists, quotes and tables that are nested deeper than this become plain paragraphs. Each level
# copies all the text inside it.
_MAX_NESTING = 48
_INTEGER = re.compile(r"\s*([-+]?\d{1,9})")
_SPAN_AS_LINE = etree.XPath(
    "boolean(descendant::span[contains(@class, 'line')][ancestor::pre or ancestor::code])"
)


def _integer(value: str | None, default: int) -> int:
    return int(found[1]) if value and (found := _INTEGER.match(value)) else default


def _list_item(text: str, marker: str) -> str:
    if text.isprintable():
        return marker + text
    first, *rest = lines_of(text)
    indent = HARD_SPACE * len(marker)
    return HARD_LINE.join([marker + first, *(line and indent + line for line in rest)])


class _Writer:
    """Walks a tree without recursion. An element in `_REWRITTEN` replaces its text when it ends."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        # For each open list, the number of its next item and the step, or None if it has bullets.
        self.numbers: list[tuple[int, int] | None] = []
        # The rows of each open table.
        self.tables: list[list[list[Cell]]] = []

    def write(self, root: Node) -> None:
        pieces = self.pieces
        # The open elements that will be rewritten, each with the place where its text starts.
        opened: list[tuple[Node, int]] = []
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, node in walk:
            tag = node.tag
            if event == "start":
                if tag == "pre":
                    pieces += PARAGRAPH, fenced(node)
                    walk.skip_subtree()
                    continue
                if tag in _REWRITTEN and len(opened) < _MAX_NESTING:
                    opened.append((node, len(pieces)))
                    self.open(node, tag)
                elif tag in BREAKS:
                    pieces.append(BREAKS[tag])
                elif tag == "br":
                    pieces.append(LINE)
                if text := node.text:
                    pieces.append(text)
                continue
            if opened and opened[-1][0] is node:
                start = opened.pop()[1]
                text = "".join(pieces[start:])
                del pieces[start:]
                pieces.append(self.close(node, tag, text))
            elif tag in BREAKS:
                pieces.append(BREAKS[tag])
            if text := node.tail:
                pieces.append(text)

    def open(self, node: Node, tag: str) -> None:
        if tag == "ul":
            self.numbers.append(None)
        elif tag == "ol":
            step = 1 if node.get("reversed") is None else -1
            first = 1 if step > 0 else len(node.findall("li"))
            self.numbers.append((_integer(node.get("start"), first), step))
        elif tag == "table":
            self.tables.append([])
        elif tag == "tr" and self.tables:
            self.tables[-1].append([])

    def close(self, node: Node, tag: str, text: str) -> str:
        if tag in ("sup", "sub"):
            return raised_or_lowered(text, "^" if tag == "sup" else "_")
        if tag in _STRUCK:
            return struck_out(text, self.pieces[-1] if self.pieces else "", node.tail or "")
        if tag in (LINES, LINES_AND_SPACES):
            return with_its_lines(text, tag == LINES_AND_SPACES)
        if tag in ("code", "kbd", "tt"):
            is_block = LINE in text or PARAGRAPH in text
            if is_block and tag == "code" and "```" not in text:
                return PARAGRAPH + fenced(node) + PARAGRAPH
            return text if is_block or text[:1] == text[-1:] == "`" else inline_code(text)
        edge = BREAKS[tag]
        if tag in ("ul", "ol"):
            self.numbers.pop()
            edge = EDGE if self.numbers else PARAGRAPH
        return edge + self.block(node, tag, tidy(text)) + edge

    def block(self, node: Node, tag: str, text: str) -> str:
        if tag == "table":
            # What is left in `text` is the caption.
            layout = node.get("role") == "presentation"
            return text + PARAGRAPH + table_of(self.tables.pop(), layout)
        if tag in ("td", "th") and self.tables and self.tables[-1]:
            spans = span(node.get("colspan")), span(node.get("rowspan"))
            self.tables[-1][-1].append(Cell(text, *spans, node.get(ALT, "")))
            return ""
        if not text:
            return ""
        if tag == "li":
            if not self.numbers or not (counting := self.numbers[-1]):
                return _list_item(text, "- ")
            number, step = _integer(node.get("value"), counting[0]), counting[1]
            self.numbers[-1] = number + step, step
            return _list_item(text, f"{number}. ")
        if tag == "blockquote":
            return HARD_LINE.join(f"> {line}".rstrip(" ") for line in lines_of(text))
        # A heading that is never closed holds the paragraphs that follow it.
        if tag in HEADINGS and (len(text) < 300 or PARAGRAPH not in text):
            return f"{'#' * int(tag[1])} {one_line(text.replace(LINE, ' '))}"
        return text


def markdown_of(html: str | bytes, sheet: Sheet | None = None) -> str:
    """A whole document or a fragment, in HTML or XHTML, as Markdown. `sheet` styles classes.

    An attribute that is read here must be known to attributes.py, or web pages arrive without it.
    """
    if isinstance(html, str):
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        html = html.encode(errors="ignore")
    root = parsed(html)
    rewrite_formulas(root, html)
    remove_line_numbers(root)
    etree.strip_elements(root, *_NOT_TEXT, with_tail=False)
    apply_styles(root, html, sheet)
    note_pictures_in_cells(root)
    # In a block of code, a <span> can be a line.
    has_lines = next(root.iter("pre", "code"), None) is not None and _SPAN_AS_LINE(root)
    # These leave no mark, and lxml removes them much faster than the walk passes them.
    etree.strip_tags(root, *_UNMARKED, *([] if has_lines else ["span"]))
    writer = _Writer()
    writer.write(root)
    return finished("".join(writer.pieces))
