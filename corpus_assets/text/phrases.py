"""The pattern by which a phrase is looked for. Python and polars read it alike."""

import re

# Thai to Khmer, Chinese and Japanese with their punctuation: a line may end after any character.
UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"
    "\U00020000-\U000323af]"
)
SPECIAL = r"\.+*?()|[]{}^$"


def pattern_of(phrase: str) -> str:
    """In any letter case, and across line ends."""
    pieces, last = [], ""
    for space, char in re.findall(r"(\s*)(\S)", phrase):
        if last and UNSPACED.search(last + char):
            pieces.append(r"\s*")
        elif last and space:
            pieces.append(r"\s+")
        pieces.append("\\" * (char in SPECIAL) + char)
        last = char
    return "(?i)" + "".join(pieces)
