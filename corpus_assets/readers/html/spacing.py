"""White space in text that is on its way from HTML to Markdown.

In HTML any run of white space is one space. So the spaces and line ends that must stay are written
as control characters until the text is finished.
"""

import re

LINE = "\x01"  # Ends a line. Two in a row end a paragraph.
PARAGRAPH = "\x02"
# These three are never merged or trimmed. They are for code and for the indents of lists.
HARD_SPACE = "\x03"
HARD_LINE = "\x04"
HARD_TAB = "\x05"
# Ends a line unless it has just ended, as the edge of a <div> does.
EDGE = "\x06"
_MARKS = LINE + PARAGRAPH + HARD_SPACE + HARD_LINE + HARD_TAB + EDGE

_UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
# Where the source is wrapped between two Chinese characters, the author meant no space.
_WRAP = re.compile(rf"\n(?<=[{_UNSPACED}]\n)\s*(?=[{_UNSPACED}])")
_SOFT = " " + LINE + EDGE
_BREAKS = re.compile(f"[{LINE}{EDGE}][{_SOFT}]*")
_INVISIBLE = "\u200b\ufeff\xad"


def _one_break(run: re.Match[str]) -> str:
    return PARAGRAPH if run[0].count(LINE) > 1 else LINE


def _tidy_paragraph(text: str) -> str:
    if not text.isascii():
        for character in _INVISIBLE:
            text = text.replace(character, "")
        if "\n" in text:
            text = _WRAP.sub("", text.replace(" \n", "\n"))
    text = " ".join(text.split()).strip(_SOFT)
    if LINE in text or EDGE in text:
        text = _BREAKS.sub(_one_break, text)
        text = text.replace(" " + LINE, LINE).replace(" " + PARAGRAPH, PARAGRAPH)
    return text


def tidy(text: str) -> str:
    """Merges each run of white space into one space, one LINE or one PARAGRAPH."""
    paragraphs = []
    for paragraph in text.split(PARAGRAPH):
        if not (paragraph := paragraph.strip()):
            continue
        # Most paragraphs are tidy already. No mark is printable, nor any white space but a space.
        is_tidy = paragraph.isprintable() and "  " not in paragraph
        if is_tidy or (paragraph := _tidy_paragraph(paragraph)):
            paragraphs.append(paragraph)
    return PARAGRAPH.join(paragraphs)


def one_line(text: str) -> str:
    if text.isprintable():
        return tidy(text)
    for mark in _MARKS:
        text = text.replace(mark, "\n")
    return tidy(text)


def hardened(text: str) -> str:
    return text.replace(" ", HARD_SPACE).replace("\n", HARD_LINE).replace("\t", HARD_TAB)


def lines_of(text: str) -> list[str]:
    """The lines of tidy text, with an empty one between paragraphs."""
    return text.replace(PARAGRAPH, LINE * 2).replace(HARD_LINE, LINE).split(LINE)


def finished(text: str) -> str:
    return "\n".join(lines_of(tidy(text))).replace(HARD_SPACE, " ").replace(HARD_TAB, "\t")
