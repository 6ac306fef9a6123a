"""Puts right-to-left text, which a page holds from the left, into the order of reading."""

import re
from itertools import pairwise

_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff]")


def is_right_to_left(text: str) -> bool:
    return len(_RIGHT_TO_LEFT.findall(text)) > len(re.findall("[A-Za-z]", text))


def in_reading_order(pieces: list[str]) -> list[str]:
    """Arabic and Hebrew run from the right, but the numbers and Latin words in them do not."""
    if not _RIGHT_TO_LEFT.search(text := "".join(pieces)):
        return pieces
    backwards = is_right_to_left(text)
    turned = [
        at
        for at, piece in enumerate(pieces)
        if piece[0].isalnum() and bool(_RIGHT_TO_LEFT.match(piece)) != backwards
    ]
    groups = [[at] for at in turned[:1]]
    for before, at in pairwise(turned):
        if any(piece[0].isalnum() for piece in pieces[before + 1 : at]):
            groups.append([])
        groups[-1].append(at)
    for group in groups:
        pieces[group[0] : group[-1] + 1] = pieces[group[0] : group[-1] + 1][::-1]
    return pieces[::-1] if backwards else pieces
