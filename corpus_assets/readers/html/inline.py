"""Writes text that is raised, lowered or struck out, or that keeps its own lines."""

import re

from corpus_assets.readers.html.spacing import EDGE, LINE, PARAGRAPH, hardened, one_line, tidy

_LEFT_AS_IT_IS = re.compile(r"\[.*\]|st|nd|rd|th|[®™©℠*†‡°]+|[①-⑳]+")
_ONE_TERM = re.compile(r"\w|\d+")
_INDENT_OR_GAP = re.compile(rf"(?:(?<={LINE})[ \t]++|(?<![ \t])[ \t]{{2,}}+|\t)(?=[^\x00- ])")


def raised_or_lowered(text: str, sign: str) -> str:
    term = one_line(text)
    if not term or _LEFT_AS_IT_IS.fullmatch(term):
        return text
    term = sign + (term if _ONE_TERM.fullmatch(term) else f"{{{term}}}")
    return term + " " * text[-1].isspace()


def struck_out(text: str, before: str, after: str) -> str:
    """An old price and its replacement must not read as one number, even without the marks."""
    if not (words := tidy(text)) or "~~" in words:
        return text
    if one_line(words) != words:
        return PARAGRAPH.join(f"~~{part}~~" for part in words.split(PARAGRAPH)) + EDGE
    space_before = text[0].isspace() or (before[-1:].isalnum() and not words[0].isalpha())
    ends_a_number = not words[-1].isalpha() and after[:1] not in tuple(".,;:!?)，。；：！？）")
    space_after = text[-1].isspace() or not after or ends_a_number or after[0].isdigit()
    return f"{' ' * space_before}~~{words}~~{' ' * space_after}"


def with_its_lines(text: str, and_spaces: bool) -> str:
    text = text.replace("\n", LINE)
    return _INDENT_OR_GAP.sub(lambda spaces: hardened(spaces[0]), text) if and_spaces else text
