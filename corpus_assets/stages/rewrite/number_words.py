"""Reads numbers that are written in English or Chinese words."""

import re
from decimal import Decimal

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH = {word: value for value, word in enumerate(SMALL.split())}
ENGLISH |= {word: 10 * value for value, word in enumerate(TENS.split(), 2)}
HAN_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}

_DIGIT, _SMALL, _TENS = (
    "|".join(each) for each in (SMALL.split()[1:10], SMALL.split(), TENS.split())
)
_SCALE = rf"(?:{'|'.join(filter(str.isascii, SCALES))})\b"
_UNDER_100 = rf"(?:(?:{_TENS})(?:[ -](?:{_DIGIT})\b)?|{_SMALL})\b"
ENGLISH_NUMBER = rf"\b(?:{_UNDER_100}|{_SCALE})(?:[ -]{_SCALE}(?:(?: and)?[ -]{_UNDER_100})?)*"
# 两 at a number's end is a weight, and 八点一刻 is a time.
_HAN = "[零〇一二三四五六七八九十百千万亿]"
HAN_NUMBER = (
    rf"(?:两|{_HAN})(?:{_HAN}|两(?=[百千万亿]))*(?:点[零一二三四五六七八九]+(?![刻十分])[万亿]?)?"
)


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
