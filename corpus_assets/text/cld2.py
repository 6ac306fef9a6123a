"""Asks CLD2 for a text's languages, and gives a known language the benefit of the doubt."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

import pycld2

from corpus_assets.core.languages import LANGUAGES, language_named

# CLD2 cannot tell these apart, even in long texts.
ALIKE = [
    {"bosnian", "croatian", "serbian"},
    {"indonesian", "malay"},
    {"norwegian", "nynorsk"},
]
# It tells these apart in a few paragraphs, but may not in a few sentences.
RELATED = [
    *ALIKE,
    {"danish", "norwegian", "nynorsk"},
    {"czech", "slovak"},
    {"galician", "portuguese", "spanish"},
    {"english", "scots"},
    {"afrikaans", "dutch"},
    {"bihari", "hindi", "marathi", "nepali", "sanskrit"},
    {"bulgarian", "macedonian", "russian", "serbian"},
    {"dzongkha", "tibetan"},
    {"kinyarwanda", "rundi"},
    {"ndebele", "swati", "xhosa", "zulu"},
    {"pedi", "sesotho", "tswana"},
]
LONG, MOSTLY = 500, 60  # bytes, and per cent
# CLD2's own code for each language.
CODES = {
    language_named(name): code
    for name, code in pycld2.LANGUAGES
    if name in pycld2.DETECTED_LANGUAGES
}


def languages_in(text: str, expected: Collection[str] = ()) -> dict[str, float]:
    """Up to three languages and their shares, the largest first. Empty if CLD2 is unsure.
    The text must be free of control characters."""
    found = _ask(text)
    for name in list(found):
        if name in expected:
            continue
        if twin := _kin(name, expected, ALIKE):
            found[twin] = found.get(twin, 0) + found.pop(name)
        elif relative := _kin(name, expected, RELATED):
            # A hint tips the balance only where the evidence is weak.
            hinted = _ask(text, hintLanguage=CODES[relative])
            if hinted.get(relative, 0) > found.get(relative, 0):
                found = hinted
                break
    return dict(sorted(found.items(), key=lambda each: -each[1]))


def best_guess(text: str, among: Collection[str]) -> str | None:
    """The likeliest of these languages in a text too short for CLD2 to be sure."""
    guesses = (_name(each[0]) for each in pycld2.detect(text, isPlainText=True, bestEffort=True)[2])
    return next((name for name in guesses if name in among), None)


def relatives_of(name: str) -> set[str]:
    """The language itself, and those that CLD2 may take a few words of it for."""
    return {name}.union(*(group for group in RELATED if name in group))


def _kin(name: str, expected: Collection[str], groups: list[set[str]]) -> str | None:
    kin = {each for group in groups if name in group for each in group}
    return next((each for each in expected if each in kin), None)


def _ask(text: str, **hints: str) -> dict[str, float]:
    reliable, size, found = pycld2.detect(text, isPlainText=True, **hints)
    # Foreign terms make CLD2 unsure even of a long text in which it finds one language alone.
    reliable |= size >= LONG and found[0][2] >= MOSTLY and found[1][1] == "un"
    shares: dict[str, float] = defaultdict(float)
    for name, code, percent, _ in found if reliable and found[0][1] != "un" else ():
        if code != "un" and percent:
            shares[_name(name)] += percent / 100
    return dict(shares)


@cache
def _name(given: str) -> str:
    name = "chinese" if given == "ChineseT" else language_named(given)
    return name if name in LANGUAGES else "other"
