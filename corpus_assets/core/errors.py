"""Errors whose message is meant for the user, who sees it without a traceback."""

import difflib
from collections.abc import Iterable

from corpus_assets.core.opposites import means_opposite


class CorpusError(Exception):
    """Says what went wrong and what to do about it."""


def in_words(error: CorpusError | OSError) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"Cannot use {error.filename}: {error.strerror}. What was finished is kept."
    return str(error)


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them. It never offers the opposite
    of what was meant, such as `max_chars` for `min_chars`."""
    by_lower = {choice.lower(): choice for choice in choices}
    for near in difflib.get_close_matches(wrong.lower(), by_lower, n=2):
        if not means_opposite(wrong.lower(), near):
            return f"Did you mean `{by_lower[near]}`?"
    return f"Choose from: {', '.join(by_lower.values())}." if by_lower else ""


class FileError(CorpusError):
    """A file is missing or cannot be read, at least on this machine."""
