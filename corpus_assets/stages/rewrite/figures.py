"""Finds a number or a unit that a rewrite has and its source lacks.

The source is read generously and the rewrite narrowly, so that a doubt favours the rewrite.
"""

import re
from collections.abc import Iterable

from corpus_assets.stages.rewrite.quantities import Quantity, plain, quantities
from corpus_assets.stages.rewrite.readings import other_readings
from corpus_assets.stages.rewrite.units import (
    DOUBTFUL,
    MEANINGS,
    OFTEN_UNSAID,
    TIMES,
    UNIT,
    spelling_of,
)

ANY_UNIT = re.compile(rf"(?:(?<![a-z'’])|(?![a-z]))(?:{UNIT})", re.IGNORECASE)
RATE = re.compile(
    r"(?:\bper |(?<=[^\W\d])/|每)((?:second|minute|hour|day|week|month|year|min|h|s)\b"
    r"|秒|分钟|小时|天|周|月|年)"
)
EVERY = {"daily": "day", "annu": "year", "hourly": "hour", "weekly": "week", "monthly": "month"}
EVERY |= {"yearly": "year", "mph": "hour", "kph": "hour", "时速": "hour", "pm": "minute"}
# The rewrite's own numbering of its questions, steps and lists.
NUMBERING = re.compile(
    r"^[#>*_\- \t]*(?:\d{1,2}(?:\.\d{1,2})*[.)、](?!\d)|[QA问答] ?\d{1,3})"
    r"|^#+ *\d{1,2}(?:\.\d{1,2})*(?= )"
    r"|(?:\b(?:question|answer|step|part|section|chapter|lesson|point|example)|问题|回答|步骤|要点)"
    r" ?\d{1,2}(?:\.\d{1,2})?(?= ?[*_]*(?:[:)、]|\.(?!\d)|$))|\b[QA]\d{1,2}(?=[*_]*[:.])"
    r"|\(\d\)|第 ?\d{1,2} ?[步点问]|(?<=\d):00"
    r"|\bsee (?:question|section|step) \d{1,2}(?:\.\d{1,2})?\b",
    re.IGNORECASE | re.MULTILINE,
)


def new_quantities(
    text: str, source: str, language: str, source_language: str
) -> tuple[str | None, str | None]:
    """The first new number and the first new unit, each in words, or None."""
    source = plain(source)
    given = list(quantities(source, source_language))
    values = {value for each in given for value in each.values} | set(other_readings(source, given))
    names = {"", *(each.name for each in given)}
    number = unit = None
    for each in quantities(NUMBERING.sub(" ", plain(text)), language):
        # A name counts only if the source has it with another number.
        if not each.is_certain or each.name not in names:
            continue
        if values.isdisjoint(each.values):
            number = number or f"its source lacks “{each.written}”"
        elif not unit:
            unit = _new_unit(each, given, source)
    return number, unit or _new_rate(text, source)


def _new_rate(text: str, source: str) -> str | None:
    """Finds "per hour" where the source has "per minute", and no hours at all."""
    if not (theirs := RATE.search(source)):
        return None
    known = _meanings(spelling_of(each) for each in ANY_UNIT.findall(source))
    known |= _meanings(map(spelling_of, RATE.findall(source)))
    known |= _meanings(unit for word, unit in EVERY.items() if word in source.lower())
    for rate in RATE.finditer(plain(text)):
        if not MEANINGS[spelling_of(rate[1])] & known:
            return f"it has “{rate[0]}”, and its source “{theirs[0]}”"
    return None


def _new_unit(quantity: Quantity, given: list[Quantity], source: str) -> str | None:
    if not (meant := _meanings(each for each in quantity.units if each not in DOUBTFUL)):
        return None
    same = [each for each in given if not each.values.isdisjoint(quantity.values)]
    if any(meant & _meanings(each.units) for each in same):
        return None
    stated = [each for each in same if set(each.units) - DOUBTFUL]
    # "In 2020" may become 2020年, whatever else the source measures by that number.
    if meant & OFTEN_UNSAID:
        stated = [each for each in stated if _meanings(each.units) & (TIMES | OFTEN_UNSAID)]
    if stated and not any(each.is_certain for each in same if each not in stated):
        return f"“{quantity.written}” is “{stated[0].written}” in its source"
    # The number stands bare in the source, as in a range or a table, so its unit may be anywhere.
    anywhere = _meanings(spelling_of(each) for each in ANY_UNIT.findall(source))
    # "A quarter" may have become 25%.
    is_fraction = meant == MEANINGS["%"] and not same and 1 not in quantity.values
    if is_fraction or meant & (anywhere | OFTEN_UNSAID):
        return None
    return f"its source lacks the unit of “{quantity.written}”"


def _meanings(spellings: Iterable[str]) -> set[int]:
    return {meaning for each in spellings for meaning in MEANINGS.get(each, ())}
