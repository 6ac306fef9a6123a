"""What stands before a number, and what joins it to the last."""

import re

Span = tuple[int, int]
# How far back a cue is looked for.
LEAD = 32
LIST_JOINT = re.compile(r"(?:\([^()0-9]{1,5}\))?(?:[ ,，、;；/和或及-]|and|or|&nbsp;){1,5}")
NOT_PERSONAL = re.compile(
    r"(?:[$¥￥€£]|(?<![a-z])(?:isbn(?:-1[03])?|issn|doi|gb|gb/[tz]|iso|iec|sn|s/n|rmb|usd|cny|qq群?"
    r"|(?:order|part|serial|model|patent|item) (?:no|number)|dn|sizes?|speeds?|rpm|mm)\)?"
    r"|(?:编|单|型|序列|专利|货|书)号|人民币|尺寸|规格|转速)[ .:#为是]{0,3}\Z",
    re.IGNORECASE,
)


def before(text: str, start: int) -> str:
    return text[max(0, start - LEAD) : start]


def continues(text: str, end: int | None, start: int) -> bool:
    """Whether only a list's separator lies between two places."""
    return end is not None and bool(LIST_JOINT.fullmatch(text, end, start))
