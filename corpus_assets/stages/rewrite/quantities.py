"""Reads a text's numbers by their values, each with its unit: 1,200 is 1200, and 3万 is 30,000."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from corpus_assets.stages.rewrite.number_words import ENGLISH_NUMBER, HAN_NUMBER, SCALES, value_of
from corpus_assets.stages.rewrite.units import DOUBTFUL, MEANINGS, TEMPERATURES, UNIT, spelling_of
from corpus_assets.text.folding import simplified

FACTORS = SCALES | {a + b: SCALES[a] * SCALES[b] for a in "十百千万" for b in "万亿"}
FACTORS |= {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
DIGITS = r"\d{1,3}(?:[, ]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
FACTOR = "|".join(
    f"{each}(?![a-z²³])" if each.isascii() else each
    for each in sorted(FACTORS, key=len, reverse=True)
)
QUANTITY = re.compile(
    rf"(?:(?P<before>[$€£¥]|百分之|千分之|(?<![a-z])(?:usd|rmb|eur|gbp|cny)) ?)?"
    rf"(?:(?P<digits>{DIGITS})|(?P<words>{ENGLISH_NUMBER}|{HAN_NUMBER}))"
    # The unit is looked for before the factor too: 5千克 is five kilograms, and 5m may be metres.
    rf"(?=[多余几来]?[ -]?(?P<unit>{UNIT})|)"
    rf"(?=[多余几来]?[ -]?(?P<factor>{FACTOR})[多余几来]?(?:[ -]?(?P<after>{UNIT}))?|)",
    re.IGNORECASE,
)
EITHER_MARK = re.compile(QUANTITY.pattern.replace(DIGITS, r"\d+(?:[.,]\d+| \d{3}(?!\d))*"), re.I)
DECIMAL_POINT = ("english", "chinese", "japanese", "korean", "thai")
MINUS = re.compile(r"(?:(?<![\dCcFf°度])[-−–]|minus |negative |零下 ?|负)$")
TENTHS = re.compile("成(?![员分本为功品绩果立就长])")
POWERS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
FORMAL = str.maketrans("壹贰叁肆伍陆柒捌玖拾佰仟", "一二三四五六七八九十百千")
# These are idioms or rough figures, as in 千万不要 and 两三天.
NO_FIGURE = re.compile(
    "[百千万亿]+|万一|[一二两三四五六七八九]{2,3}[十百千万]?|[a-z]+(?:red|and|ion)", re.I
)
ROUGH = re.compile("[几数]")
NAME = re.compile(r"([A-Z]+(?=-$)|[A-Za-z]+$)")
# Up to this, a number in words may be a rewrite's own count: "three reasons".
OWN_COUNT = 12


class Quantity(NamedTuple):
    written: str
    values: frozenset[Decimal]  # each way to read it
    units: tuple[str, ...]
    is_certain: bool  # whether it surely states a number
    name: str  # the letters before it, if it is a part of a name such as A4 or COVID-19


def plain(text: str) -> str:
    """The text with one spelling for each digit, sign and Chinese character."""
    # NFKC alone would turn 10⁶ into 106, 1½ into 11/2, and m² into m2.
    text = re.sub(r"(?<=\d)[⁰¹²³⁴-⁹⁻]+", lambda power: f"^{power[0].translate(POWERS)}", text)
    text = re.sub(
        r"(?<!\d)(?:(\d{1,3}) ?)?([¼-¾⅐-⅞])|(?<!\d)(\d{1,3}) ([1-7]/[2-8])\b", _in_decimals, text
    )
    text = unicodedata.normalize("NFKC", re.sub("[①-⑳]", " ", text))
    text = re.sub(
        r"(?:(?<=m)|(?<=ft))\^?([23])(?![\d.]\d|\d)", lambda power: "²³"[int(power[1]) - 2], text
    )
    text = simplified(text).replace("° ", "°").replace("**", "")
    return re.sub(
        "[壹贰叁肆伍陆柒捌玖拾佰仟零万亿]{2,}", lambda run: run[0].translate(FORMAL), text
    )


def _in_decimals(mixed: re.Match[str]) -> str:
    part = unicodedata.numeric(mixed[2]) if mixed[2] else int(mixed[4][0]) / int(mixed[4][2])
    return f"{int(mixed[1] or mixed[3] or 0) + part:.4g}"


def quantities(text: str, language: str) -> Iterator[Quantity]:
    """`text` is `plain`."""
    for match in (QUANTITY if language in DECIMAL_POINT else EITHER_MARK).finditer(text):
        digits, words, factor = match["digits"], match["words"], (match["factor"] or "").lower()
        units = [match["before"], match["unit"], match["after"]]
        if digits:
            bare = _values_of(digits, language)
            values = {value * FACTORS.get(factor, 1) for value in bare}
            # A letter may be no factor, and 千 may begin a unit.
            values |= bare if match["unit"] or factor in ("m", "b") else set()
            if factor == "m" and match["before"]:
                units[1] = None
        else:
            values = {value_of(words)}
            if (
                words[-1] == "千"
                and len(words) > 1
                and (joined := re.match(UNIT, text[match.end() - 1 :][:9]))
            ):
                values, units = values | {value_of(words[:-1])}, [*units, joined[0]]
        if words in tuple("二两三四五六七八九") and TENTHS.match(text, match.end()):
            values, units = {10 * value_of(words)}, ["%"]
        spelt = tuple(spelling_of(each) for each in units if each)
        ends = (match.end(name) for name in (0, "unit", "factor", "after"))
        written = text[match.start() : max(ends)]
        if _is_below_zero(text, match, spelt):
            values, written = {-value for value in values}, f"-{written}"
        around = text[max(0, match.start() - 1) : match.end() + 1]
        is_certain = bool(digits) or (_states(words, values, spelt) and not ROUGH.search(around))
        name = digits and NAME.search(text, max(0, match.start() - 20), match.start("digits"))
        letters = name[1].lower() if name and not spelt else ""
        yield Quantity(written, frozenset(values), spelt, is_certain, letters)


def _values_of(digits: str, language: str) -> set[Decimal]:
    """Where a language may write 1.250,5, a number with one mark is read both ways."""
    digits = digits.replace(" ", "")
    marks = [(",", ".")] if language in DECIMAL_POINT else [(",", "."), (".", ",")]
    return {
        Decimal(digits.replace(groups, "").replace(point, "."))
        for groups, point in marks
        if re.fullmatch(
            rf"(?:\d+|(?!0[.])\d{{1,3}}(?:[{groups}]\d{{3}})+)(?:[{point}]\d+)?", digits
        )
    } or {Decimal(re.sub(r"\D", "", digits))}


def _is_below_zero(text: str, match: re.Match[str], units: tuple[str, ...]) -> bool:
    """Only a temperature's sign is read. Any other may rightly turn into words: "fell by 5%"."""
    before, after = text[max(0, match.start() - 10) : match.start()], text[match.end() :][:30]
    if any(MEANINGS[unit] & TEMPERATURES for unit in units):
        return bool(MINUS.search(before) or re.search("below (?:zero|freezing)", after))
    return False


def _states(words: str, values: set[Decimal], units: tuple[str, ...]) -> bool:
    has_unit = any(each not in DOUBTFUL for each in units)
    return not NO_FIGURE.fullmatch(words) and max(values) > (2 if has_unit else OWN_COUNT)
