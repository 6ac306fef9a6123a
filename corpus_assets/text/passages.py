"""Cuts a standard into its numbered clauses, and tells what kind of passage each is."""

import re
from collections.abc import Iterator
from itertools import pairwise

from corpus_assets.text.markers import MARKER

KINDS = ("terms", "clauses", "dimensions", "test_conditions")
SHORTEST, LONGEST = 20, 4000

# `5.2.1`, `A.3`, or a chapter's number with its short title. Not a value such as `2.5 mm`.
CLAUSE = re.compile(
    r"^[#*\s]{0,12}?(?:(?P<clause>(?:[1-9]\d?|[A-Z])(?:[.．] ?\d{1,2}){1,5})\**"
    r"(?:[ \t\u3000*]*$|[ \t\u3000*]*(?=[\u4e00-\u9fff])(?![倍个次年月米毫])"
    r"|[ \t*]+(?=[A-Z][a-z]{2}))"
    r"|(?P<chapter>[1-9]\d?)[ \t\u3000*]*(?P<title>[\u4e00-\u9fff][\u4e00-\u9fff、 ]{1,24}"
    r"|[A-Z][a-z][A-Za-z ,]{2,50})\**[ \t]*$)",
    re.M,
)
CONTENTS_LINE = re.compile(r"[.…·]{5}|…{2}")
TERMS = re.compile(r"术\s*语|定\s*义|[Tt]erms|[Dd]efinitions")
TEST = re.compile(r"试\s*验|测\s*试|\b[Tt]est")
CONDITION = re.compile(
    r"\d[)）]?\s*(?:℃|°\s*C|K\b|%|[kM]?Pa\b|min\b|m?s\b|h\b|k?Hz|[km]?[VA]\b|k?N\b|次|小时)|条件|condition"
)
DIMENSION = re.compile(r"\d[)）]?\s*(?:mm|cm|[μµ]m|毫米|厘米)|[φΦ⌀∅]\s*\d|公差|尺寸.{0,20}\d")


def passages(text: str) -> Iterator[tuple[str, str, str]]:
    """Each passage's kind, clause number and text."""
    text = text.replace(MARKER, "")
    titles: dict[str, str] = {}
    starts = list(CLAUSE.finditer(text))
    for start, end in pairwise([*starts, None]):
        assert start
        number = re.sub(r"[.．] ?", ".", start["clause"] or start["chapter"])
        passage = text[start.start() : end.start() if end else None].strip()
        if start["title"]:
            titles[number] = start["title"]
        if not SHORTEST <= len(passage) <= LONGEST or CONTENTS_LINE.search(passage[:200]):
            continue
        chapter = titles.get(number.partition(".")[0], "")
        if TERMS.search(chapter):
            kind = "terms"
        elif TEST.search(chapter + passage) and CONDITION.search(passage):
            kind = "test_conditions"
        else:
            kind = "dimensions" if DIMENSION.search(passage) else "clauses"
        yield kind, number, passage
