"""Finds a number or a unit that a rewrite has and its source lacks.

Numbers are compared by value, so 1,200 is 1200, 3万 is 30,000 and "twelve" is 12. The source is
read generously and the rewrite narrowly, so that a doubt favours the rewrite.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from corpus_assets.stages.rewrite.number_words import (
    ENGLISH_NUMBER,
    HAN_NUMBER,
    IMPLIED,
    SCALES,
    value_of,
)
from corpus_assets.stages.rewrite.units import DOUBTFUL, MEANINGS, OFTEN_UNSAID, UNIT, spelling_of
from corpus_assets.text.folding import simplified

FACTORS = SCALES | {
    "百万": 10**6,
    "千万": 10**7,
    "十万": 10**5,
    "十亿": 10**9,
    "百亿": 10**10,
    "千亿": 10**11,
    "万亿": 10**12,
}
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
    rf"(?=[多余]?[ -]?(?P<unit>{UNIT})|)"
    rf"(?=[多余]?[ -]?(?P<factor>{FACTOR})[多余]?(?:[ -]?(?P<after>{UNIT}))?|)",
    re.IGNORECASE,
)
ANY_UNIT = re.compile(rf"(?:(?<![a-z'’])|(?![a-z]))(?:{UNIT})", re.IGNORECASE)
POWERS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
# The rewrite's own numbering of its questions, steps and lists.
NUMBERING = re.compile(
    r"^[#>*_\- \t]*(?:\d{1,2}(?:\.\d{1,2})*[.)、](?!\d)|[QA问答] ?\d{1,3})"
    r"|^#+ *\d{1,2}(?:\.\d{1,2})*(?= )"
    r"|(?:\b(?:question|answer|step|part|section|chapter|lesson|point|example)|问题|回答|步骤|要点)"
    r" ?\d{1,2}(?:\.\d{1,2})?(?= ?[*_]*(?:[:)、]|\.(?!\d)|$))|\b[QA]\d{1,2}(?=[*_]*[:.])"
    r"|\(\d\)|第 ?\d{1,2} ?[步点问]|(?<=\d):00",
    re.IGNORECASE | re.MULTILINE,
)
# These may be several numbers: a date, a version, a time, or two figures with a space between.
SEVERAL = re.compile(r"\d+(?:\.\d+){2,}|\d+(?: \d+)+|\d\d?\.\d\d(?= ?[ap]\.?m\b|日)", re.I)
# Up to this, a number in words may be the rewrite's own count: "three reasons".
OWN_COUNT = 12


class Quantity(NamedTuple):
    written: str
    values: frozenset[Decimal]  # each way to read it
    units: tuple[str, ...]
    is_certain: bool  # whether it surely states a number


def new_quantities(text: str, source: str) -> tuple[str | None, str | None]:
    """The first new number and the first new unit, each in words, or None."""
    source = _plain(source)
    given = list(_quantities(source))
    values = {value for each in given for value in each.values} | set(_other_readings(source))
    number = unit = None
    for each in _quantities(NUMBERING.sub(" ", _plain(text))):
        if not each.is_certain:
            continue
        if values.isdisjoint(each.values):
            number = number or f"its source lacks “{each.written}”"
        elif not unit:
            unit = _new_unit(each, given, source)
    return number, unit


def _plain(text: str) -> str:
    # NFKC would turn m² into m2, and 10⁶ into 106.
    text = re.sub(r"(?<=\d)([⁰¹²³⁴-⁹⁻]+)", lambda power: f"^{power[1].translate(POWERS)}", text)
    text = text.replace("㎡", "m²").replace("㎥", "m³")
    text = re.sub(r"[①-⑳]", " ", text)
    text = "".join(
        each if each in "²³" else unicodedata.normalize("NFKC", each)
        for each in re.split("([²³])", text)
    )
    text = re.sub(r"(?<=m)\^?([23])(?![\d.]\d|\d)", lambda power: "²³"[int(power[1]) - 2], text)
    return simplified(text).replace("° ", "°").replace("**", "")


def _quantities(text: str) -> Iterator[Quantity]:
    for match in QUANTITY.finditer(text):
        digits, words, factor = match["digits"], match["words"], (match["factor"] or "").lower()
        units = [match["before"], match["unit"], match["after"]]
        if digits:
            value = Decimal(re.sub("[, ]", "", digits))
            values = {value * FACTORS[factor]} if factor else {value}
            # A letter may be no factor, and 千 may begin a unit.
            values |= {value} if match["unit"] or (len(factor) == 1 and factor.isascii()) else set()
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
        spelt = tuple(spelling_of(each) for each in units if each)
        ends = (match.end(name) for name in (0, "unit", "factor", "after"))
        written = text[match.start() : max(ends)]
        yield Quantity(
            written, frozenset(values), spelt, bool(digits) or _states(words, values, spelt)
        )


def _states(words: str, values: set[Decimal], units: tuple[str, ...]) -> bool:
    """Whether number words give a figure, unlike 十分, 千万不要, 一度 or "one of them"."""
    if (words.lower() in SCALES and words != "十") or words in (
        "万一",
        "千万",
        "百万",
        "万万",
        "亿万",
        "千百",
        "一一",
    ):
        return False
    if re.search("[一二两三四五六七八九]{2}", words) and len(words) < 4:  # 两三天 is a rough figure
        return False
    has_unit = any(each not in DOUBTFUL for each in units)
    return max(values) > (1 if has_unit else OWN_COUNT)


def _other_readings(source: str) -> Iterator[Decimal]:
    """What else the source's numbers can rightly be written as."""
    yield from map(Decimal, re.findall(r"\d+", " ".join(SEVERAL.findall(source))))
    yield from (Decimal(each.replace(",", ".")) for each in re.findall(r"\d+[.,]\d+", source))
    yield from (Decimal(each.replace(".", "")) for each in re.findall(r"\d+(?:\.\d{3})+", source))
    for pattern, values in IMPLIED.items():
        if re.search(pattern, source, re.IGNORECASE):
            yield from (Decimal(str(value)) for value in values)
    for each in _quantities(source):
        for value in each.values:
            if {"成", "折"} & {*each.units}:
                yield from (value * 10, 100 - value * 10, 100 - value)
            elif any(MEANINGS[unit] == MEANINGS["%"] for unit in each.units):
                yield value / 100
            elif value < 1:
                yield value * 100
    for low, factor in re.findall(
        rf"({DIGITS}) ?(?:[-–~至到]|to|and|or) ?[$€£¥]?(?:{DIGITS}) ?({FACTOR})", source
    ):
        yield Decimal(re.sub("[, ]", "", low)) * FACTORS[factor]
    for large, small in re.findall(r"(\d+)万(\d+)", source):
        yield from (Decimal(large) * 10**4 + Decimal(small) * scale for scale in (1, 1000))
    for hour in map(
        Decimal, re.findall(r"(?<!\d)(\d\d?)(?=:\d\d|\.\d\d ?p| ?p\.?m\b|[点时])", source, re.I)
    ):
        yield from (hour + 12, hour - 12)
    for century, decade in re.findall(r"(\d\d)(\d0)(?:'?s\b|年代)", source):
        yield from (Decimal(century) + 1, Decimal(decade))
    for decade in re.findall(r"(?<!\d)(\d0)(?:'?s\b|年代)", source):
        yield from (Decimal(century + decade) for century in ("18", "19", "20"))
    for century, year in re.findall(r"(?<!\d)(\d\d)\d\d[-–/](\d\d)(?!\d)", source):
        yield Decimal(century + year)
    yield Decimal(1)  # "a" and "each" are as often written so


def _new_unit(quantity: Quantity, given: list[Quantity], source: str) -> str | None:
    if not (meant := _meanings(each for each in quantity.units if each not in DOUBTFUL)):
        return None
    same = [each for each in given if not each.values.isdisjoint(quantity.values)]
    if any(meant & _meanings(each.units) for each in same):
        return None
    stated = [each for each in same if set(each.units) - DOUBTFUL]
    if stated and not any(each.is_certain for each in same if each not in stated):
        return f"“{quantity.written}” is “{stated[0].written}” in its source"
    # The number stands bare in the source, as in a range or a table, so its unit may be anywhere.
    anywhere = _meanings(spelling_of(each) for each in ANY_UNIT.findall(source))
    is_fraction = meant == MEANINGS["%"] and not same  # "a quarter" has become 25%
    if is_fraction or meant & (anywhere | OFTEN_UNSAID):
        return None
    return f"its source lacks the unit of “{quantity.written}”"


def _meanings(spellings: Iterable[str]) -> set[int]:
    return {meaning for each in spellings for meaning in MEANINGS.get(each, ())}
