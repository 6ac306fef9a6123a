"""Cuts a text into pieces of a bounded number of tokens. The pieces, joined, are the text."""

from collections.abc import Callable, Iterator

from corpus_assets.text.breaks import by_chars


def by_tokens(
    text: str, limit: int, count: Callable[[str], int], wary: bool = False
) -> Iterator[str]:
    """Yields pieces of at most `limit` tokens. Each piece is tokenized on its own, as the trainer
    will do, since a cut changes the tokens around it."""
    start, chars = 0, 4 * limit
    while True:
        end = start + len(by_chars(text[start : start + chars + 2], chars, wary)[0])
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
