"""Cuts a document into pieces of about equal size, and joins their rewrites."""

import math

from corpus_assets.text.breaks import by_chars
from corpus_assets.text.markers import pages_of

# A piece under this share of the limit has too little to be rewritten alone.
SCRAP = 0.15


def pieces_of(text: str, paged: bool, piece_chars: int) -> list[str]:
    """Each has the white space around it. Sizes are in UTF-8 bytes, which follow tokens: a
    Chinese character counts as three."""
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
    return pieces


def joined(pieces: list[str], rewrites: list[str], keeps_layout: bool) -> str:
    """A rewrite that begins as its piece does gets the white space that stood before that, such as
    a listing's indent. Any other begins a paragraph, unless the style `keeps_layout`."""
    parts = rewrites[:1]
    for before, piece, rewrite in zip(pieces, pieces[1:], rewrites[1:], strict=False):
        gap = before[len(before.rstrip()) :] + piece[: len(piece) - len(piece.lstrip())]
        if rewrite[:4] != piece.lstrip()[:4]:
            gap = (gap or " " * rewrite[:1].isascii()) if keeps_layout else "\n\n"
        parts += [gap, rewrite]
    return "".join(parts)
