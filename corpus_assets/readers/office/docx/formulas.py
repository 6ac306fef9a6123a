"""Writes Word's formulas as TeX. An unknown layout still gives its characters."""

import re

from corpus_assets.readers.office.docx.elements import name_of, value
from corpus_assets.readers.office.package import Element

# The names in angle brackets are those of a formula's parts.
_LAYOUTS = {
    "f": r"\frac{<num>}{<den>}",
    "sSup": "<e>^{<sup>}",
    "sSub": "<e>_{<sub>}",
    "sSubSup": "<e>_{<sub>}^{<sup>}",
    "sPre": "{}_{<sub>}^{<sup>}<e>",
    "rad": r"\sqrt[<deg>]{<e>}",
    "limLow": "<e>_{<lim>}",
    "limUpp": r"\overset{<lim>}{<e>}",
    "bar": r"\overline{<e>}",
    "func": "<fName> <e>",
    "nary": "_{<sub>}^{<sup>} <e>",
    "acc": "{<e>}",
}
_OPERATORS = {"∑": r"\sum", "∏": r"\prod", "∫": r"\int", "∬": r"\iint", "∮": r"\oint"}
_ACCENTS = {"\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar", "\u0307": r"\dot"}
_ACCENTS |= {"\u0308": r"\ddot", "\u20d7": r"\vec"}
_FUNCTIONS = re.compile(r"(?:arc)?(?:sin|cos|tan)h?|cot|ln|log|exp|lim|max|min|det")
_EMPTY = re.compile(r"[_^]\{\}|(?<=\\sqrt)\[\]")


def tex_of(element: Element) -> str:
    kind = name_of(element)
    if kind == "t":
        text = element.text or ""
        return f"\\{text} " if _FUNCTIONS.fullmatch(text) else _escaped(text)
    if kind.endswith("Pr") or kind in ("del", "moveFrom"):
        return ""
    parts = [(name_of(each), tex_of(each)) for each in element]
    if kind in _LAYOUTS:
        named = {name: text.strip() for name, text in parts}
        layout = _LAYOUTS[kind]
        if kind == "f" and value(element, "fPr/type") == "noBar":
            layout = r"{<num> \atop <den>}"
        text = _EMPTY.sub("", re.sub(r"<(\w+)>", lambda part: named.get(part[1], ""), layout))
        return _sign(element, kind) + text
    items = [text for name, text in parts if name in ("e", "mr")]
    if kind == "d":
        start, between, end = (
            _escaped(default if (stated := value(element, f"dPr/{name}")) is None else stated)
            for name, default in (("begChr", "("), ("sepChr", "|"), ("endChr", ")"))
        )
        return start + between.join(items) + end
    if kind == "mr":
        return " & ".join(items)
    if kind in ("m", "eqArr"):
        return r"\begin{matrix}" + r" \\ ".join(items) + r"\end{matrix}"
    return "".join(text for _, text in parts)


def _sign(element: Element, kind: str) -> str:
    sign = value(element, f"{kind}Pr/chr")
    if kind == "nary":
        return _OPERATORS.get(sign or "∫", sign or "")
    return _ACCENTS.get(sign or "", r"\hat") if kind == "acc" else ""


def _escaped(text: str) -> str:
    return re.sub(r"([{}%#$])", r"\\\1", text)
