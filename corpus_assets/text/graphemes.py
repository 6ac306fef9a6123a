"""Characters that a reader sees as one: a letter with its marks, a conjunct, an emoji, a flag."""

import regex

# No cut is made before one of the first set, or after one of the second.
JOINS_LAST = r"[\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}]"
# Thai and Lao write some vowels before their consonant.
JOINS_NEXT = (
    r"[\p{GCB=ZWJ}\p{GCB=Prepend}\p{InSC=Virama}\p{InSC=Invisible_Stacker}"
    r"\p{Logical_Order_Exception}]"
)
FLAG_HALF = r"\p{Regional_Indicator}"

_INSIDE = regex.compile(
    rf"(?={JOINS_LAST})|(?<={JOINS_NEXT})"
    rf"|(?={FLAG_HALF})(?<=(?<!{FLAG_HALF})(?:{FLAG_HALF}{{2}})*{FLAG_HALF})"
)


def end_before(text: str, limit: int) -> int:
    """The last place up to `limit` that is between two graphemes, or else `limit`."""
    return next((at for at in range(limit, 0, -1) if not _INSIDE.match(text, at)), limit)
