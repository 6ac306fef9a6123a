"""Works out the numbers of lists and headings, which Word does not store."""

import re
from collections import defaultdict

from corpus_assets.readers.office.docx.elements import attribute, child, is_on, number, value
from corpus_assets.readers.office.docx.styles import inherited
from corpus_assets.readers.office.package import Element

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖拾",
}
_SERIES["decimalEnclosedCircleChinese"] = _SERIES["decimalEnclosedCircle"]


def _roman(count: int) -> str:
    text = ""
    for letters, worth in _ROMAN.items():
        times, count = divmod(count, worth)
        text += letters * times
    return text


def _chinese(count: int) -> str:
    units = ("千", "百", "十", "")
    figures = ("零一二三四五六七八九"[int(figure)] for figure in f"{count:04}")
    text = "".join(f if f == "零" else f + unit for f, unit in zip(figures, units, strict=True))
    return re.sub("^一十", "十", re.sub("零+", "零", text).strip("零"))


def _formatted(count: int, style: str) -> str:
    if style == "none":
        return ""
    if not 0 < count < 4000:
        return str(count)
    if style.endswith(("Letter", "Roman")):
        rounds, place = divmod(count - 1, 26)
        text = _roman(count) if "Roman" in style else chr(ord("a") + place) * (rounds + 1)
        return text.upper() if style.startswith("upper") else text
    if "Counting" in style or style == "ideographDigital":
        return _chinese(count)
    series = _SERIES.get(style, "")
    return series[count - 1 : count] or str(count).zfill(2 if style == "decimalZero" else 1)


class Numbering:
    def __init__(self, root: Element | None) -> None:
        parts = [] if root is None else list(root)
        self.lists = {attribute(part, "numId"): part for part in parts}
        self.schemes = {attribute(part, "abstractNumId"): part for part in parts}
        self.by_style = {value(part, "styleLink"): part for part in parts}
        # Lists of one scheme count on from one another, unless they say where they start.
        self.counts: defaultdict[Element, dict[int, int]] = defaultdict(dict)
        self.begun: set[tuple[str, int]] = set()

    def label(self, chain: list[Element]) -> tuple[int, str] | None:
        """The paragraph's depth in its list, and its number or bullet. This counts it."""
        key = inherited(chain, "pPr/numPr/numId")
        if key is None or (own := self.lists.get(key)) is None:
            return None
        if (scheme := self.schemes.get(value(own, "abstractNumId") or "")) is None:
            return None
        scheme = self.by_style.get(value(scheme, "numStyleLink") or "", scheme)
        levels = _by_depth([*scheme.iterfind("{*}lvl"), *own.iterfind("{*}lvlOverride/{*}lvl")])
        style = value(chain[0], "pPr/pStyle")
        usual = next((at for at in levels if style and value(levels[at], "pStyle") == style), 0)
        depth = number(inherited(chain, "pPr/numPr/ilvl"), usual)
        if (level := levels.get(depth)) is None:
            return None
        counts = self.counts[scheme]
        for at in range(depth):
            counts.setdefault(at, number(value(levels.get(at), "start"), 1))
        counts[depth] = counts[depth] + 1 if depth in counts else number(value(level, "start"), 1)
        if (key, depth) not in self.begun:
            self.begun.add((key, depth))
            override = _by_depth(own.findall("{*}lvlOverride")).get(depth)
            counts[depth] = number(value(override, "startOverride"), counts[depth])
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]
        if value(level, "numFmt") == "bullet" or child(level, "lvlText") is None:
            return depth, "-"

        def filled(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            style = None if is_on(level, "isLgl") else value(levels.get(at), "numFmt")
            return _formatted(counts.get(at, 1), style or "decimal")

        return depth, re.sub(r"%([1-9])", filled, (value(level, "lvlText") or "")[:100]).strip()


def _by_depth(levels: list[Element]) -> dict[int, Element]:
    return {min(number(attribute(level, "ilvl"), 0), 8): level for level in levels}
