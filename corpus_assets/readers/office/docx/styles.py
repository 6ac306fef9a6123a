"""Finds what a paragraph's style makes of it."""

import re

from corpus_assets.readers.office.docx.elements import attribute, child, is_on, number, value
from corpus_assets.readers.office.package import Element

_HEADING = re.compile(
    r"(?:heading|标题|標題|見出し|제목|überschrift|titre|título) ?([1-9])|([一二三四五六])级标题"
)
_TITLES = ("title", "标题", "標題")
_CODE = re.compile(r"(?:source )?code|html preformatted|preformatted text|代码")
_BODY_LEVEL = 9


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles = () if root is None else root.iterfind("{*}style")
        self.styles = {attribute(style, "styleId"): style for style in styles}

    def chain(self, paragraph: Element) -> list[Element]:
        """The paragraph, its style, the style that this is based on, and so on."""
        return self._based([paragraph], value(paragraph, "pPr/pStyle"))

    def of_run(self, run: Element, paragraph_chain: list[Element]) -> list[Element]:
        """Where a run's type may be set: in itself, in its style, or in its paragraph's style."""
        return self._based([run], value(run, "rPr/rStyle")) + paragraph_chain[1:]

    def _based(self, found: list[Element], key: str | None) -> list[Element]:
        while key in self.styles and len(found) < 20:
            found.append(self.styles[key])
            key = value(found[-1], "basedOn")
        return found


def heading_level(chain: list[Element]) -> int:
    """0 for a paragraph that is no heading."""
    for each in chain:
        name = _name(each, chain)
        if match := _HEADING.fullmatch(name):
            return min(int(match[1] or " 一二三四五六".index(match[2])), 6)
        if name in _TITLES:
            return 1
        if child(each, "pPr/outlineLvl") is not None:
            level = number(value(each, "pPr/outlineLvl"), _BODY_LEVEL)
            return min(level + 1, 6) if level < _BODY_LEVEL else 0
    return 0


def is_code(chain: list[Element]) -> bool:
    return any(_CODE.fullmatch(_name(each, chain)) for each in chain)


def _name(each: Element, chain: list[Element]) -> str:
    # Where the file does not define a paragraph's style, its id is all there is.
    return (value(each, "name" if len(chain) > 1 else "pPr/pStyle") or "").lower()


def font_of(chain: list[Element]) -> str:
    """The font of a run's Latin letters, in lower case. Empty if it is the theme's."""
    for fonts in (child(each, "rPr/rFonts") for each in chain):
        if attribute(fonts, "asciiTheme"):
            break
        if name := attribute(fonts, "ascii"):
            return name.lower()
    return ""


def is_set(chain: list[Element], path: str) -> bool:
    """A run can switch off what its style has switched on."""
    return is_on(next((each for each in chain if child(each, path) is not None), None), path)


def inherited(chain: list[Element], path: str) -> str | None:
    return next((found for each in chain if (found := value(each, path)) is not None), None)
