"""The kinds of character that tokenizing and the published filters tell apart."""

import sys
from functools import cache

import numpy as np
import regex

from corpus_assets.text import utf8

SPACE, LETTER, LOWER, UPPER, DIGIT, MARK = 1, 2, 4, 8, 16, 32
# Where spaCy cuts a character off a word: at its start, at its end, or anywhere.
LEADS, TRAILS, ICON = 64, 128, 256
QUOTE, CURRENCY, HYPHEN = 512, 1024, 2048
# Unicode's punctuation, and the different set that datatrove does not count as part of a word.
PUNCTUATION, NOT_WORD = 4096, 8192
ENDER, LINE_BREAK = 16384, 32768

_QUOTES = "'\"”“`‘´’‚,„»«「」『』（）〔〕【】《》〈〉⟦⟧"
_AROUND_WORDS = _QUOTES + r"…:;!?¿؟¡()\[\]{}<>_#*&。？！，、；：～·।،۔؛٪—–\p{So}"
# Unicode's sentence terminals as datatrove has them: three more for Khmer, and not the later ones.
_ENDERS = (
    r"[\p{Sentence_Terminal}\u17d6\u17d9\u17da]--[\u1b4e\u1b4f\u1b7f\u2024\u2cf9-\u2cfb\u2e60\u2e61"
    r"\ufe12\ufe15\ufe16\U000113d4\U000113d5\U00016d6e\U00016d6f]"
)
_SETS = {
    LOWER: r"\p{Ll}\p{Lo}",
    UPPER: r"\p{Lu}\p{Lo}",
    DIGIT: "0-9",
    MARK: r"\p{M}",
    LEADS: _AROUND_WORDS + r"§%=\p{Sc}",
    TRAILS: _AROUND_WORDS,
    ICON: r"…\p{So}",
    QUOTE: _QUOTES,
    CURRENCY: r"\p{Sc}",
    HYPHEN: r"\-–—~",
    PUNCTUATION: r"\p{P}",
    NOT_WORD: (
        r"!-/:-@\[-`{-~\x00-\x08\x0b-\x1f\x7f-\x9f«´»–—’“”„…∶━►、。〈-」【】！％（），．１：；？～"
        f"[{_ENDERS}]"
    ),
    ENDER: _ENDERS,
    LINE_BREAK: r"\n\x0b\x0c\r\x1c-\x1e\x85\u2028\u2029",
}


@cache
def kinds() -> np.ndarray:
    """For each code point, the bits above."""
    table = np.zeros(sys.maxunicode + 1, np.uint16)
    # Beyond the first two planes there is only Han, which needs none of these sets.
    characters = "".join(map(chr, range(0x20000)))
    for bit, members in _SETS.items():
        for run in regex.finditer(f"(?V1)[{members}]+", characters):
            table[run.start() : run.end()] |= bit
    table[utf8.classes() & utf8.SPACE != 0] |= SPACE
    table[utf8.classes() & utf8.LETTER != 0] |= LETTER
    return table
