"""Tells a real use of a term from letters that only fold to the same thing."""

import re
import unicodedata

from corpus_assets.stages.anachronisms.terms import is_acronym

NOT_ALNUM = re.compile(r"[\W_]+")
# What may stand between the words of a term. Anything else, such as a comma, breaks the term.
JOINERS = re.compile(r"[\w\s\-‐‑–¬\xad'’*/]+")
HAN = re.compile(r"[\u3400-\u9fff]")
PUNCTUATION = ".,;:!?()[]\"'“”‘’*_-–—"
WORD = re.compile(
    r"(?:[A-Z]?[a-z]*[aeiouy][a-z]*|[AEIOUY][a-z]*|[A-Z]{2,}s?|[$£]?\d[\d,.]*(?:%|[a-z]{1,2})?)"
    r"(?:[-'’/—][A-Za-z\d]+)*|&|"
)
LOWER_WORD = re.compile(r"\b(?:[a-z]{3,}|[aiou][fnrst]|by|to|we|he|be)\b")
LETTERED = re.compile(
    r"\b(?:(?:tri|rect)?angle|line|arc|plane|curve|circle|sector|segment|figure|square|polygon|"
    r"parallelogram|chord|side|point|radius|diameter|axis|tangent|area|lever|vector)s?,?\s+"
    r"(?:[A-Z]{2,5},?\s+(?:and\s+|or\s+)?)*$|[=+×∠△]\s*$"
)
NEAR = 40


def is_written(found: str, spelling: str, capitals: bool) -> bool:
    """Whether the capitals and punctuation of a match are those of the term."""
    if found == spelling:
        return True
    found = unicodedata.normalize("NFKC", found)
    marks = set(JOINERS.sub("", found))
    if is_acronym(spelling):
        # An acronym is written either whole or with a full stop between its letters.
        return found.removesuffix("s") in (spelling, ".".join(spelling))
    if "--" in found or not marks <= set(unicodedata.normalize("NFKC", spelling)):
        return False
    # OCR splits "the mail" into "th e mail".
    if spelling[1] == "-" and (found[1].isalpha() or (found[1].isspace() and spelling.islower())):
        return False
    pairs = zip(NOT_ALNUM.sub("", spelling), NOT_ALNUM.sub("", found), strict=False)
    return not capitals or all(has.isupper() for wanted, has in pairs if wanted.isupper())


def is_noise(text: str, start: int, end: int, spelling: str) -> bool:
    """Whether a short term stands among OCR noise, or labels a diagram, instead of being prose."""
    if len(spelling) > 5 or not spelling.isascii():
        return False
    before, after = text[max(0, start - NEAR) : start], text[end : end + NEAR]
    if HAN.search(before[-3:] + after[:3]):
        return False
    # The words at the window's edges may be cut.
    left = before.split()[start > NEAR :][-3:]
    right = after.split()[: -1 if len(after) == NEAR else None][:3]
    debris = sum(not WORD.fullmatch(word.strip(PUNCTUATION)) for word in left + right)
    if not is_acronym(spelling):
        return debris > 2
    prose = sum(bool(LOWER_WORD.search(word)) for word in left + right)
    line = before.rpartition("\n")[2] + " " + after.partition("\n")[0]
    # In a line of capitals, AIDS is only a word.
    return debris > 1 or debris >= prose or line == line.upper() or bool(LETTERED.search(before))
