"""Tells when a misspelt name stands for the opposite of a real one, which must not be suggested."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

PAIRS = (
    ("min", "max"),
    ("low", "high"),
    ("start", "end"),
    ("start", "stop"),
    ("first", "last"),
    ("before", "after"),
    ("from", "to"),
    ("keep", "drop"),
    ("include", "exclude"),
)
NEGATIONS = ("not_{}", "no_{}", "{}_not", "exclude_{}")


def means_opposite(wrong: str, choice: str) -> bool:
    """Whether `wrong` is more like an opposite of `choice` than like `choice` itself."""
    swapped = [
        choice.replace(word, other)
        for pair in PAIRS
        for word, other in (pair, pair[::-1])
        if any(part in (word, f"{word}s") for part in choice.split("_"))
    ]
    affirmed = choice.removeprefix("not_")
    negated = [form.format(choice) for form in NEGATIONS] if affirmed == choice else [affirmed]
    return _likeness(wrong, swapped + negated) > _likeness(wrong, [choice])


def negated_key(wrong: str, keys: Iterable[str]) -> str | None:
    """The key that `wrong` negates, as `not_contains` does `contains`."""
    rest, negated = re.subn(r"^(does_?n[o']?t|no[tn]?|exclude)[_ -]?|_not$", "", wrong.lower())
    return next(iter(get_close_matches(rest, keys, n=1, cutoff=0.85)), None) if negated else None


def _likeness(wrong: str, names: list[str]) -> float:
    return max(SequenceMatcher(None, name, wrong).ratio() for name in names)
