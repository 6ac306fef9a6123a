"""The other ways in which a source's numbers can rightly be written."""

import re
from collections.abc import Iterator
from decimal import Decimal

from corpus_assets.stages.rewrite.number_words import value_of
from corpus_assets.stages.rewrite.quantities import DIGITS, FACTOR, FACTORS, Quantity
from corpus_assets.stages.rewrite.units import MEANINGS

ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
MONTHS = (
    r"jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? "
    r"sep(?:t|tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)?"
)
# Words that stand for a number, which a rewrite may put in digits.
IMPLIED: dict[str, tuple[float, ...]] = {
    **{rf"\b{word}": (value,) for value, word in enumerate(ORDINALS.split(), 1)},
    **{rf"\b{word}\b": (value,) for value, word in enumerate(MONTHS.split(), 1)},
    r"\bhal[fv]|半": (0.5, 50, 30, 6, 2),
    r"\bquarter|[一三]刻": (0.25, 0.75, 25, 75, 15, 45, 4),
    r"\b(?:twice|double|both|pair|couple)|双|倍|翻番|俩": (2,),
    r"\b(?:triple|thrice|treble)": (3,),
    r"\b(?:dozen|noon|midnight|midday)|中午|正午|午夜": (12,),
    r"\bfortnight": (14, 2),
    r"\bweek|周|星期": (7,),
    r"round[- ]the[- ]clock|全天|昼夜": (24,),
    r"\bdecade": (10,),
    r"\bcentur|世纪": (100,),
    r"\bthirtieth": (30,),
    r"\d\.(?:5|25|75)\b": (2, 3, 4),  # as ½, ¼ and ¾
}
# These may be several numbers: a date, a version, a time, or two figures with a space between.
SEVERAL = re.compile(r"\d+(?:\.\d+){2,}|\d+(?: \d+)+|\d\d?\.\d\d(?= ?[ap]\.?m\b|日)", re.I)
# The head of a table that gives all its figures in thousands, or in 万.
COMMON_FACTOR = re.compile(
    r"(?:\(|\bin |单位:)[^\w\n]{0,3}(thousand|million|billion|[十百千]?[万亿]|千)", re.I
)
HALF = Decimal("0.5")


def other_readings(source: str, given: list[Quantity]) -> Iterator[Decimal]:
    yield Decimal(1)  # "a" and "each" are as often written so
    for pattern, values in IMPLIED.items():
        if re.search(pattern, source, re.IGNORECASE):
            yield from (Decimal(str(value)) for value in values)
    yield from _spellings(source)
    yield from _shares(source, given)
    yield from _multiples(source, given)
    yield from _times(source, given)


def _spellings(source: str) -> Iterator[Decimal]:
    yield from map(Decimal, re.findall(r"\d+", " ".join(SEVERAL.findall(source))))
    for pair in re.findall("[一二两三四五六七八九]{2}[十百千万]?", source):  # 三四百 is 300 to 400
        yield from (value_of(digit + pair[2:]) for digit in pair[:2])
    # 44秒36 is 44.36.
    for whole, part in re.findall(r"(?<!\d)(\d+)[秒米块元](\d+)", source):
        yield Decimal(f"{whole}.{part}")


def _shares(source: str, given: list[Quantity]) -> Iterator[Decimal]:
    has_half = re.search("and a half|[个年天米斤岁]半", source)
    yield from [1 + HALF] if has_half else []
    for each in given:
        for value in each.values:
            yield from [value + HALF] if has_half else []
            if {"成", "折"} & {*each.units}:
                yield from (value * 10, 100 - value * 10, 100 - value)
            elif any(MEANINGS[unit] == MEANINGS["%"] for unit in each.units):
                yield value / 100
            elif value < 1 and not each.units:
                yield value * 100
    for over, under in re.findall(r"(?<!\d)([1-9])/([2458])(?!\d)", source):
        yield from (Decimal(over) / Decimal(under) * scale for scale in (1, 100))


def _multiples(source: str, given: list[Quantity]) -> Iterator[Decimal]:
    lower = source.lower()
    between = r" ?(?:[-–~至到]|to|and|or) ?[$€£¥]?"
    for low, factor in re.findall(rf"(?<!\d)({DIGITS}){between}(?:{DIGITS}) ?({FACTOR})", lower):
        yield Decimal(re.sub("[, ]", "", low)) * FACTORS[factor]
    for large, factor, small in re.findall(r"(?<!\d)(\d+)([万亿])(\d+)", source):
        scales = (1, 1000, 10**4, 10**7)
        yield from (Decimal(large) * FACTORS[factor] + Decimal(small) * each for each in scales)
    for words, factor in re.findall(rf"(half|quarters?) (?:of )?(?:a )?({FACTOR})", lower):
        share = {"half": "0.5", "quarter": "0.25", "quarters": "0.75"}[words]
        yield from ((whole + Decimal(share)) * FACTORS[factor] for whole in range(10))
    for factor in set(COMMON_FACTOR.findall(lower)):
        yield from (value * FACTORS[factor] for each in given for value in each.values)


def _times(source: str, given: list[Quantity]) -> Iterator[Decimal]:
    hours = re.findall(r"(?<!\d)(\d\d?)(?=:\d\d|\.\d\d ?p| ?p\.?m\b|[点时])", source, re.I)
    for hour in map(Decimal, hours):
        yield from (hour + 12, hour - 12)
    for century, decade in re.findall(r"(\d\d)(\d0)(?:['’]?s\b|年代)", source):
        yield from (Decimal(century) + 1, Decimal(decade))
    for each in given:
        if f"{each.written} decade" in source:
            yield from (10 * value for value in each.values)
        if f"{each.written}代" in source:
            yield from (value + century for value in each.values for century in (1800, 1900, 2000))
    for short in re.findall(r"(?<!\d)\d\d(?=年|款|赛季|s\b)|(?<=['’])\d\d(?!\d)", source):
        yield from (Decimal(century + short) for century in ("19", "20"))
    for century, year in re.findall(r"(?<!\d)(\d\d)\d\d[-–/](\d\d)(?!\d)", source):
        yield Decimal(century + year)
