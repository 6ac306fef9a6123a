"""What the plain Python restatements of the kernels share."""

from hypothesis import strategies as st

from corpus_assets.text.utf8 import HAN_RANGES

_PIECE = st.text(st.characters(codec="utf-8"), max_size=8) | st.text(
    "aAbİΣ水泵𠀀 \n1,-'", max_size=12
)
# Pieces drawn again and again, so that grams repeat.
ANY_TEXT = st.lists(_PIECE, min_size=1, max_size=5).flatmap(
    lambda pieces: st.lists(st.sampled_from(pieces), max_size=40).map("".join)
)


def is_han(char):
    return char.isalpha() and any(first <= ord(char) <= last for first, last in HAN_RANGES)


def lower(text):
    return "".join(char.lower()[0] for char in text)
