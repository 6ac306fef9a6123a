"""The languages that a partition can have: all that CLD2 detects. Their codes and scripts are
in `language_codes.txt`, and what differs between scripts is in `scripts.py`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pycld2

from corpus_assets.core.scripts import SCRIPTS


@dataclass(frozen=True)
class Language:
    name: str  # in English and in lower case, as recipes have it
    code: str  # ISO 639-1, or ISO 639-3 where there is none; for the dataset card
    spellings: tuple[str, ...]  # what else a folder or a column may call it
    script: str  # Unicode's name for the letters that it is usually written in
    spaced: bool  # whether it has spaces between words
    # For the report's estimate, where a recipe names no tokenizer.
    chars_per_token: float
    # Exports split a long document at this length, meant to be under 2,048 tokens.
    piece_chars: int
    # In text expected to be in this language, how much Latin letters count as a sign of another.
    latin_weight: float = 1
    zstd_level: int = 1

    @property
    def title(self) -> str:
        """For messages: `Haitian Creole`."""
        return self.name.replace("_", " ").title()


# The languages of a recipe that lists none.
DEFAULT_LANGUAGES = ("chinese", "english")
# Text in Latin letters is in this language, unless it is clearly in another.
PRESUMED = "english"

_JOKES = ("X_KLINGON", "X_PIG_LATIN")
# Where CLD2's name or code is not the usual one. Its own stays as a spelling.
_NAMES = {
    "chineset": "chinese",
    "inupiak": "inupiaq",
    "laothian": "lao",
    "norwegian_n": "nynorsk",
    "rhaeto_romance": "romansh",
    "scots_gaelic": "scottish_gaelic",
    "siswant": "swati",
    "tonga": "tongan",
    "uighur": "uyghur",
    "waray_philippines": "waray",
    "x_buginese": "buginese",
    "x_gothic": "gothic",
}
_CODES = {"iw": "he", "jw": "jv", "xx-Bugi": "bug", "xx-Goth": "got", "zh-Hant": "zh"}
# CLD2 knows these only in their own scripts.
_SCRIPTS = {"bug": "Bugi", "got": "Goth", "lif": "Limb"}
# Characters in a token and in a piece. Other languages go by their script.
_SIZES = {"chinese": (1.5, 2000), "english": (4.2, 6000)}
_PIECE_TOKENS = 1400
_SPELLINGS = {
    "bengali": ("bangla",),
    "burmese": ("myanmar",),
    "chinese": ("cn", "中文", "汉语"),
    "english": ("英文", "英语"),
    "japanese": ("jp", "日本語", "日语"),
    "korean": ("한국어", "韩语"),
    "kurdish": ("ckb",),
    "norwegian": ("nb", "nob", "bokmal", "bokmål"),
    "nynorsk": ("norwegian_nynorsk",),
    "oriya": ("odia",),
    "persian": ("farsi", "prs"),
    "sinhalese": ("sinhala",),
    "slovenian": ("slovene",),
    "tagalog": ("filipino", "fil"),
}


def known_codes() -> dict[str, list[str]]:
    """For each language's code, its usual script and then its other codes."""
    lines = Path(__file__).with_name("language_codes.txt").read_text(encoding="utf-8").splitlines()
    return {code: rest for code, *rest in map(str.split, lines) if code != "#"}


def _rows() -> Iterator[Language]:
    codes, known = dict(pycld2.LANGUAGES), known_codes()
    for given in pycld2.DETECTED_LANGUAGES:
        if given in (*_JOKES, "ChineseT"):
            continue
        name = _NAMES.get(given.lower(), given.lower())
        code = _CODES.get(codes[given], codes[given])
        usual_script, *other_codes = known[code]
        script = SCRIPTS[_SCRIPTS.get(code) or usual_script]
        spellings = [
            # Data sets often give the main variety's code: `cmn` for Chinese, `arb` for Arabic.
            *other_codes,
            *(each for each in (given.lower(), codes[given]) if "-" not in each),
            *_SPELLINGS.get(name, ()),
        ]
        sizes = script.chars_per_token, round(script.chars_per_token * _PIECE_TOKENS)
        yield Language(
            name,
            code,
            tuple(each for each in dict.fromkeys(spellings) if each not in (name, code)),
            script.name,
            script.spaced,
            *_SIZES.get(name, sizes),
            # Amid another script, Latin letters are mostly technical terms and code.
            latin_weight=1 if script.name == "Latin" else 0.25,
            # Level 1 misses the short repeats of Chinese, and files are 25% larger.
            zstd_level=2 if script.name == "Han" else 1,
        )


# The default languages come first, and the others by name.
LANGUAGES = {
    row.name: row
    for row in sorted(_rows(), key=lambda row: (row.name not in DEFAULT_LANGUAGES, row.name))
}


@cache
def _spellings() -> Mapping[str, str]:
    return {
        spelling: row.name
        for row in LANGUAGES.values()
        for spelling in (row.name, row.code, *row.spellings)
    }


def language_spellings() -> dict[str, str]:
    return dict(_spellings())


def language_named(words: str) -> str | None:
    """Reads `English`, `Haitian Creole`, `zh-CN` and `eng_Latn` alike."""
    parts = words.lower().replace("-", " ").replace("_", " ").split() or [""]
    return _spellings().get("_".join(parts[:2])) or _spellings().get(parts[0])
