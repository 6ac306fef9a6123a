"""Removes backticks and inline tags, so that every number reads as it did."""

import re
from functools import partial
from typing import NamedTuple

from corpus_assets.text.markers import MARKER

RAISED = dict(
    zip(
        "0123456789+-−–=()abcdefghijklmnoprstuvwxyz",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ",
        strict=True,
    )
)
LOWERED = dict(
    zip("0123456789+-−–=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
NESTING = 3

_compile = partial(re.compile, flags=re.ASCII | re.IGNORECASE)
_BR = r"(?:br *+/?|/br)>"
_TAG = _compile(rf"<(?:{_BR}|/?(?:su[bp]|mark)>)")
_BETWEEN_DIGITS = re.compile(r"`(?<=[0-9０-９]`)`*+(?=[0-9０-９])")
_MARK = _compile(r"</?mark>")
_BREAK = _compile(rf"<{_BR}")
_BREAKS = re.compile(r"<br>(?:<br>)++")
# A `<br>` next to a space, or at the edge of a cell or a line, needs no space in its place.
_IDLE_BREAK = re.compile(r"<br>(?:(?<![^ \n|]<br>)|(?![^ \n|]))")
_EMPTY = _compile(r"<su[bp]> *+</su[bp]>")
_SEAM = _compile(r"</su(?:p><sup|b><sub)>")
_SCRIPT = _compile(r"<su([bp])>((?:[^<|\n]|<(?![/a-z]))++)</su\1>")
_LEFT_OVER = _compile(rf"<(?:{_BR}|/?mark>|su[bp]> *+</su[bp]>|/su(?:p><sup|b><sub)>)")

_EMPHASIS = re.compile(r"(\*\*|_)([^\W_][^*_{}]*|[-+−][^*_{}]+)\1")
_DESIGNATION = re.compile(r"(?:[A-Za-z][/／][A-Z7]|GB) *\Z")
_WORDS = re.compile(r"[A-Za-z][A-Za-z ,.-]+")
_HAN_WORDS = re.compile(r"[\u4e00-\u9fff]{2,}")
_TOLERANCE = _compile(r"\.\d+</su[bp]>\Z|^<su[bp]>[^<]*\d\.\d")


class Stripped(NamedTuple):
    text: str
    tags: list[str]
    backticks: int


def without_markup(text: str, backticks: bool) -> Stripped:
    """Strips the tags, and perhaps the backticks. A line stays as it is if a removal would form a
    new marker or tag."""
    stripped = _stripped(text, backticks)
    if stripped.text == text or (
        stripped.text.count(MARKER) == text.count(MARKER) and not _LEFT_OVER.search(stripped.text)
    ):
        return stripped
    if "\n" not in text:
        return Stripped(text, [], 0)
    return _joined([without_markup(line, backticks) for line in text.split("\n")], "\n")


def _joined(parts: list[Stripped], between: str) -> Stripped:
    text = between.join(part.text for part in parts)
    tags = [tag for part in parts for tag in part.tags]
    return Stripped(text, tags, sum(part.backticks for part in parts))


def _stripped(text: str, ticks: bool) -> Stripped:
    backticks = text.count("`") if ticks else 0
    if backticks:
        text = _BETWEEN_DIGITS.sub(" ", text).replace("`", "")
    if not (tags := _TAG.findall(text)):
        return Stripped(text, [], backticks)
    kinds = set(tags)
    names = "".join(kinds).lower()
    if "mark" in names:
        text = _MARK.sub("", text)
    if "br" in names:
        # Plain replacements handle the usual `<br>`, several times faster than a pattern would.
        text = _BREAK.sub("<br>", text) if kinds - {"<br>"} else text
        text = _BREAKS.sub("<br>", text) if "<br><br>" in text else text
        text = _IDLE_BREAK.sub("", text).replace("<br>", " ")
    if "su" in names:
        text = _SEAM.sub("", _EMPTY.sub(" ", text))
        for depth in range(NESTING):
            text, count = _SCRIPT.subn(partial(_script, innermost=not depth), text)
            if not count:
                break
        # A tag with no partner stays: nothing says how far it reaches.
        tags = _less(tags, _TAG.findall(text))
    return Stripped(text, tags, backticks)


def _less(tags: list[str], kept: list[str]) -> list[str]:
    remaining = []
    for tag in reversed(tags):
        if kept and kept[-1] == tag:
            kept.pop()
        else:
            remaining.append(tag)
    return remaining[::-1]


def _script(match: re.Match[str], innermost: bool) -> str:
    """Rewrites a superscript or subscript in Unicode's raised or lowered characters if they all
    exist, and otherwise as TeX's `^{…}` or `_{…}`."""
    raised, content = match[1] in "pP", match[2].strip(" ")
    if emphasis := _EMPHASIS.fullmatch(content):
        content = emphasis[2]
    before = match.string[max(match.start() - 16, 0) : match.start()]
    after = match.string[match.end() : match.end() + 16]
    if raised and innermost and _is_ordinary(content, before):
        return " " * (before[-1:] not in " \n") + content + " " * (after[:1] not in " \n")
    space = " " * (match[2].endswith(" ") and after[:1] not in " \n")
    forms = RAISED if raised else LOWERED
    # Unicode is not used if it would merge with a neighbouring superscript or subscript, or look
    # unlike the other half of a tolerance.
    touches = before[-1:] in forms.values() or after[:1] in forms.values()
    touches |= after.lower().startswith(match[0][:5].lower())
    paired = (before.endswith(">") and _TOLERANCE.search(before)) or _TOLERANCE.match(after)
    if content and not touches and not paired and all(char in forms for char in content):
        return "".join(forms[char] for char in content) + space
    return f"{'^' if raised else '_'}{{{content}}}{space}"


def _is_ordinary(content: str, before: str) -> bool:
    """Whether a superscript is really ordinary text. PDF converters take an uneven baseline for a
    superscript, as in `GB/T<sup>788</sup>`."""
    if _DESIGNATION.search(before):
        return bool(re.match(r"\d ?\d\d", content))
    after_word = re.search(r"[A-Za-z][a-z]{3}\Z", before)
    return bool(_HAN_WORDS.fullmatch(content) or (after_word and _WORDS.fullmatch(content)))
