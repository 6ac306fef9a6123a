"""Reads numbers that are written in English or Chinese words."""

import re
from decimal import Decimal

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
ENGLISH = {word: value for value, word in enumerate(SMALL.split())}
ENGLISH |= {word: 10 * value for value, word in enumerate(TENS.split(), 2)}
HAN_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
# Words that stand for a number, which a rewrite may put in digits.
IMPLIED: dict[str, tuple[float, ...]] = {
    **{rf"\b{word}": (value,) for value, word in enumerate(ORDINALS.split(), 1)},
    **{rf"\b{word}": (value,) for value, word in enumerate(MONTHS.split(), 1)},
    r"\bhal[fv]|半": (0.5, 50, 30, 6, 2),
    r"\bquarter|一刻": (0.25, 25, 15, 4),
    r"\b(?:twice|double|both|pair|couple)|双|倍|翻番|俩": (2,),
    r"\b(?:triple|thrice|treble)": (3,),
    r"\b(?:dozen|noon|midnight|midday)|中午|正午|午夜": (12,),
    r"\bfortnight": (14, 2),
    r"\bweek|周|星期": (7,),
    r"\bdecade": (10,),
    r"\bcentur|世纪": (100,),
    r"\bthirtieth": (30,),
}

_WORD = "|".join(sorted([*ENGLISH, *filter(str.isascii, SCALES)], key=len, reverse=True))
ENGLISH_NUMBER = rf"\b(?:{_WORD})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_WORD}))*\b"
HAN_NUMBER = "[零〇一二两三四五六七八九十百千万亿]+(?:点[零一二三四五六七八九]+[万亿]?)?"


def value_of(words: str) -> Decimal:
    whole, _, decimals = words.lower().partition("点")
    if decimals:
        fraction = "".join(str(HAN_DIGITS[char]) for char in decimals if char in HAN_DIGITS)
        return (value_of(whole) + Decimal(f"0.{fraction}")) * SCALES.get(decimals[-1], 1)
    parts = [each for each in re.findall(r"[a-z]+|[^ -]", whole) if each != "and"]
    if all(each in HAN_DIGITS for each in parts):  # a year is read digit by digit
        return Decimal("".join(str(HAN_DIGITS[each]) for each in parts))
    # Each entry is a value and the scale that closed it. A larger scale multiplies those before it.
    stack: list[tuple[int, int]] = []
    for part in parts:
        if not (scale := SCALES.get(part)):
            stack.append((ENGLISH.get(part) or HAN_DIGITS.get(part, 0), 0))
            continue
        factor = 0
        while stack and stack[-1][1] < scale:
            factor += stack.pop()[0]
        stack.append(((factor or 1) * scale, scale))
    # 三万五 is 35,000.
    if len(parts) > 2 and parts[-1] in HAN_DIGITS and (scale := SCALES.get(parts[-2])):
        stack[-1] = stack[-1][0] * scale // 10, 0
    return Decimal(sum(value for value, _ in stack))
