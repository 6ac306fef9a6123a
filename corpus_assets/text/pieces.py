"""Splits a long text into pieces at the best breaks. The pieces, joined, are the text."""

import re
from collections.abc import Callable, Iterator

# Each ends where a piece may. From best to worst: paragraph, line, sentence, word.
BREAKS = [
    r"\n(?:[^\S\n]*+\n)++",
    r"\n",
    r"[。！？][”’」』）]*+|[.!?][\"'”’)]*+\s++",
    r"\s++|[，；、]",
]
LAST_BREAKS = [re.compile(f"(?s:.*)(?:{pattern})") for pattern in BREAKS]
# A better break is passed over if it would leave a piece under this share of the limit.
LEAST_SHARE = 0.25


def by_chars(text: str, limit: int) -> Iterator[str]:
    start = 0
    while len(text) - start > limit:
        yield text[start : (start := _end(text, start, limit))]
    yield text[start:]


def by_tokens(text: str, limit: int, count: Callable[[str], int]) -> Iterator[str]:
    """Each piece is counted as the trainer will see it, since tokens change at a cut."""
    start, chars = 0, 4 * limit
    while True:
        end = len(text) if len(text) - start <= chars else _end(text, start, chars)
        tokens = max(1, count(text[start:end]))
        fitting = max(1, int((end - start) * limit / tokens * 0.98))
        if tokens > limit and end - start > 1:
            chars = min(fitting, end - start - 1)
        elif end < len(text) and len(text) - start <= 2 * fitting and count(text[start:]) <= limit:
            yield text[start:]
            return
        else:
            yield text[start:end]
            if end == len(text):
                return
            start, chars = end, fitting


def _end(text: str, start: int, limit: int) -> int:
    for pattern in LAST_BREAKS:
        if last := pattern.match(text, start + int(limit * LEAST_SHARE), start + limit):
            return last.end()
    return start + limit
