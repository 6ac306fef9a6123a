"""Turns a font's codes into characters, and counts them so that nonsense can be noticed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pdfminer.encodingdb import name2unicode
from pdfminer.pdffont import PDFFont, PDFSimpleFont, PDFType3Font, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import list_value, resolve1
from pdfminer.psparser import PSLiteral

from corpus_assets.readers.office.symbols import SYMBOL

UNKNOWN = "\ufffd"
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx")
_FIXED = re.compile(r"(?i)courier|mono(?!type)|nimbusmon|consol|menlo|monaco|cmtt|sftt|txtt|code")
_ORNAMENTS = re.compile(r"(?i)dings|dingbat|awesome|icon|opensymbol")
_MATHS = re.compile(r"(?i)symbol|math|cm(?:ex|sy|mi|bsy)|ms[ab]m|[tp]x(?:ex|sy)|extra|line10|xy")
# Ligatures, radicals that stand in for Han characters, and Arabic letters in their joined forms.
_VARIANTS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2e80-\u2fdf]")
_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰",
    "民西见角车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙",
)
_NO_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffe\uffff]")


def usual_form(text: str) -> str:
    text = _VARIANTS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return _NO_CHARACTER.sub(UNKNOWN, text.translate(_RADICALS)).replace("\xad", "-")


class Face:
    """One font of a file."""

    def __init__(self, font: PDFFont) -> None:
        self.font = font
        self.name = re.sub(r"^[A-Z]{6}\+|\+[\d+]+", "", str(getattr(font, "basefont", "")))
        self.bold, self.fixed = bool(_BOLD.search(self.name)), bool(_FIXED.search(self.name))
        self.ornaments = bool(_ORNAMENTS.search(self.name))
        self.is_text = not (self.ornaments or _MATHS.search(self.name))
        self.used: Counter[int] = Counter()
        # False if only drawings that are set into the pages use it.
        self.on_page = False
        # The codes without a character that have turned out to stretch Arabic words.
        self.kashidas: set[int] = set()
        self._known: dict[int, tuple[str, float]] = {}
        # A Type 3 font has units of its own, so its size is judged by the width of its letters.
        widths = [w for w in font.widths.values() if w] if isinstance(font, PDFType3Font) else []
        mean = abs(sum(widths) / len(widths) * font.hscale) if widths else 0.5
        self.em = 1.0 if 0.25 < mean < 1.2 or not mean else 2 * mean

    def glyph(self, code: int) -> tuple[str, float]:
        """The code's text and its width."""
        if code not in self._known:
            self._known[code] = self._text(code), self.font.char_width(code)
        return self._known[code]

    def _text(self, code: int) -> str:
        try:
            text = self.font.to_unichr(code)
        except (PDFUnicodeNotDefined, ValueError):
            text = UNKNOWN
        if text.isspace():
            return " "
        if self.ornaments:
            return text if "\u2000" < text < "\u3000" else "•"
        return usual_form(text.translate(SYMBOL) if "symbol" in self.name.lower() else text)

    def characters(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for code, count in self.used.items():
            found[self.glyph(code)[0]] += count
        del found[" "]
        return found


class Fonts(PDFResourceManager):
    """Uses only the file and pdfminer's own tables, never the fonts of the machine."""

    def __init__(self) -> None:
        super().__init__()
        self.faces: dict[PDFFont, Face] = {}

    def get_font(self, objid: object, spec: Mapping[str, object]) -> PDFFont:
        font = super().get_font(objid, spec)
        if font not in self.faces:
            self.faces[font] = Face(font)
            encoding = resolve1(spec.get("Encoding"))
            if isinstance(font, PDFSimpleFont) and isinstance(encoding, dict):
                _forget_renamed(font, list_value(encoding.get("Differences", [])))
        return font


def _forget_renamed(font: PDFSimpleFont, differences: Sequence[Any]) -> None:
    """For a glyph with a name that means nothing, pdfminer gives the letter that it replaced."""
    code = 0
    for entry in differences:
        if isinstance(entry, int):
            code = entry
        elif isinstance(entry, PSLiteral):
            try:
                name2unicode(str(entry.name))
            except (KeyError, ValueError):
                # TeX's bitmap fonts name a glyph after its code, which is the usual one.
                if entry.name != f"a{code}":
                    font.cid2unicode.pop(code, None)
            code += 1
