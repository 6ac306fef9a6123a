"""Searches bytes for a few phrases at once, many times faster than a regular expression does."""

from collections.abc import Callable

from ahocorasick_rs import BytesAhoCorasick, MatchKind


def finder(*phrases: str) -> Callable[[bytes], list[tuple[int, int, int]]]:
    """Each match is the number of a phrase, its start and its end."""
    # Only with this kind of match does the library compare many bytes at once.
    search = BytesAhoCorasick([each.encode() for each in phrases], MatchKind.LeftmostFirst)
    return search.find_matches_as_indexes
