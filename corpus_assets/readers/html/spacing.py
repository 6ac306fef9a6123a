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
_EMPTY_LINES = re.compile(f"{LINE}{LINE}+")
_INVISIBLE = "\u200b\ufeff\xad"


def _is_tidy(text: str) -> bool:
    # No mark is printable, nor any white space but a space.
    return text.isprintable() and "  " not in text


def _tidy_line(text: str) -> str:
    parts = filter(None, map(str.strip, text.split(EDGE)))
    return LINE.join([part if _is_tidy(part) else " ".join(part.split()) for part in parts])


def _tidy_paragraph(text: str) -> str:
    if not text.isascii():
        for character in _INVISIBLE:
            text = text.replace(character, "")
        if "\n" in text:
            text = _WRAP.sub("", text.replace(" \n", "\n"))
    if LINE in text:
        return _EMPTY_LINES.sub(PARAGRAPH, LINE.join(map(_tidy_line, text.split(LINE))).strip(LINE))
    return _tidy_line(text) if EDGE in text else " ".join(text.split())


def tidy(text: str) -> str:
    """Merges each run of white space into one space, one LINE or one PARAGRAPH."""
    if _is_tidy(text := text.strip()):
        return text
    paragraphs = filter(None, map(str.strip, text.split(PARAGRAPH)))
    tidied = [each if _is_tidy(each) else _tidy_paragraph(each) for each in paragraphs]
    return PARAGRAPH.join(filter(None, tidied))


def one_line(text: str) -> str:
    if not text.isprintable():
        for mark in _MARKS:
            text = text.replace(mark, "\n")
    return tidy(text)


def hardened(text: str) -> str:
    return text.replace(" ", HARD_SPACE).replace("\n", HARD_LINE).replace("\t", HARD_TAB)


def lines_of(text: str) -> list[str]:
    """The lines of tidy text, with an empty one between paragraphs."""
    return text.replace(PARAGRAPH, LINE * 2).replace(HARD_LINE, LINE).split(LINE)


def finished(text: str) -> str:
    text = tidy(text).replace(PARAGRAPH, "\n\n").replace(LINE, "\n").replace(HARD_LINE, "\n")
    return text.replace(HARD_SPACE, " ").replace(HARD_TAB, "\t")
