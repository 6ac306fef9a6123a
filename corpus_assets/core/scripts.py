"""What differs between writing systems. docs/languages.md says how tokens were measured."""

from typing import NamedTuple


class Script(NamedTuple):
    name: str  # Unicode's name for its letters
    chars_per_token: float = 1  # 1 also stands for the scripts that were not measured
    spaced: bool = True


# By ISO 15924 code.
SCRIPTS = {
    "Arab": Script("Arabic", 2.4),
    "Armn": Script("Armenian", 1.9),
    "Beng": Script("Bengali", 1.3),
    "Bugi": Script("Buginese"),
    "Cans": Script("Canadian_Aboriginal", 1.4),
    "Cher": Script("Cherokee", 1.0),
    "Cyrl": Script("Cyrillic", 2.7),
    "Deva": Script("Devanagari", 1.9),
    "Ethi": Script("Ethiopic", 0.8),
    "Geor": Script("Georgian", 1.3),
    "Goth": Script("Gothic"),
    "Grek": Script("Greek", 2.2),
    "Gujr": Script("Gujarati", 1.1),
    "Guru": Script("Gurmukhi", 1.3),
    "Hans": Script("Han", 1.5, spaced=False),
    "Hebr": Script("Hebrew", 2.0),
    "Jpan": Script("Hiragana", 1.3, spaced=False),
    "Khmr": Script("Khmer", 1.3, spaced=False),
    "Knda": Script("Kannada", 1.4),
    "Kore": Script("Hangul", 1.6),
    "Laoo": Script("Lao", 1.0, spaced=False),
    "Latn": Script("Latin", 2.8),
    "Limb": Script("Limbu"),
    "Mlym": Script("Malayalam", 1.3),
    "Mymr": Script("Myanmar", 1.1, spaced=False),
    "Orya": Script("Oriya"),
    "Sinh": Script("Sinhala", 1.4),
    "Syrc": Script("Syriac"),
    "Taml": Script("Tamil", 2.1),
    "Telu": Script("Telugu", 1.2),
    "Thaa": Script("Thaana", 1.6),
    "Thai": Script("Thai", 2.1, spaced=False),
    "Tibt": Script("Tibetan", 1.5, spaced=False),
}
