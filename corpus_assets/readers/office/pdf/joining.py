"""Joins the lines of a paragraph, and mends the words that were hyphenated between them."""

import re
from collections.abc import Sequence

from corpus_assets.readers.office.pdf.words import WIDE, is_wide

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]+)[-‐]$")
_OPEN_ADDRESS = re.compile(r"(?://|www\.)\S*[/_=-]$")
# Chinese may be wrapped anywhere, even within a number.
_BROKEN_NUMBER = re.compile(rf"[{WIDE}]\d[\d.]*\n[\d.]+%?[{WIDE}]")
_THAI = re.compile("[\u0e00-\u0eff]{2}")


class Joiner:
    def __init__(self, lines: Sequence[str] = ()) -> None:
        """The document's own words tell whether a hyphen belongs to a word. Those at the ends of
        lines are left out, since they may be halves."""
        self.words = {word for line in lines for word in _WORD.findall(line.lower())[1:-1]}
        # Where few lines end in a hyphen, no words were divided, and the hyphens are their own.
        self.divides = sum(bool(_BROKEN.search(line[-2:])) for line in lines) > 0.02 * len(lines)

    def joined(self, lines: list[str]) -> str:
        pieces = lines[:1]
        for line in lines[1:]:
            if line and pieces[-1]:
                pieces[-1] = self._ended(pieces[-1], line)
            pieces.append(line)
        return "".join(pieces)

    def _ended(self, line: str, following: str) -> str:
        end = line[-60:]
        if _OPEN_ADDRESS.search(end) or _BROKEN_NUMBER.search(f"{end}\n{following[:20]}"):
            return line
        if (broken := _BROKEN.search(end)) and (rest := _WORD.match(following)):
            first, second = broken[1].lower(), rest[0].lower()
            if first + second in self.words:
                return line[:-1]
            if end[: broken.start()].endswith("-"):
                return line
            compound = f"{first}-{second}" in self.words or (
                len(first) > 2 and len(second) > 3 and {first, second} <= self.words
            )
            return line if compound or not (self.divides and following[0].islower()) else line[:-1]
        tight = is_wide(line[-1]) or is_wide(following[0]) or _THAI.match(line[-1] + following[0])
        return line if tight or re.search(r"\S[-–—]$", end) else line + " "
