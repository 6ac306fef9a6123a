"""Cuts a document into pieces of about equal size, each small enough to be rewritten whole."""

import math

from corpus_assets.text.breaks import by_chars
from corpus_assets.text.markers import pages_of

# A piece under this share of the limit has too little to be rewritten alone.
SCRAP = 0.15


def pieces_of(text: str, paged: bool, piece_chars: int) -> list[str]:
    """Sizes are in UTF-8 bytes, which follow tokens: a Chinese character counts as three."""
    text = "\n\n".join(pages_of(text, paged)).strip()
    if (size := len(text.encode())) <= piece_chars:
        return [text] if text else []
    most = piece_chars * len(text) // size
    # A little over an equal share, since each piece ends at a break before its limit.
    limit = min(most, math.ceil(1.2 * len(text) / math.ceil(size / piece_chars)))
    pieces: list[str] = []
    for piece in by_chars(text, limit):
        if pieces and min(len(piece.strip()), len(pieces[-1].strip())) < SCRAP * most:
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return [piece.strip() for piece in pieces]
