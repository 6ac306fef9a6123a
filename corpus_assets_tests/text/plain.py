"""What the plain Python restatements of the kernels share."""

import unicodedata

from hypothesis import strategies as st

from corpus_assets.text.utf8 import HAN_RANGES, MARK_RANGES

_PIECE = (
    st.text(st.characters(codec="utf-8"), max_size=8)
    | st.text("aAbİΣ水泵𠀀 \n1,-'", max_size=12)
    | st.text("กเมี่๑かがカー水कि्한a\u0301 ,", max_size=12)
)
# Pieces drawn again and again, so that grams repeat.
ANY_TEXT = st.lists(_PIECE, min_size=1, max_size=5).flatmap(
    lambda pieces: st.lists(st.sampled_from(pieces), max_size=40).map("".join)
)
# Kernels take ASCII 64 bytes at a time, so these runs end on either side of such a boundary.
_RUN = st.tuples(st.sampled_from([*"aZ7 \t\x1f.@[`{-é水", "Ab ", "b, "]), st.integers(1, 70))
LONG_RUNS = st.lists(_RUN, max_size=8).map(lambda runs: "".join(each * n for each, n in runs))


def within(char, ranges):
    return any(first <= ord(char) <= last for first, last in ranges)


def is_han(char):
    return char.isalpha() and within(char, HAN_RANGES)


def is_mark(char):
    return unicodedata.category(char)[0] == "M" and within(char, MARK_RANGES)


def is_accent(char):
    return "\u0300" <= char <= "\u036f"


def lower(text):
    return "".join(char.lower()[0] for char in text)
