"""What becomes of a file: its text, or a refusal."""

from typing import NamedTuple

from corpus_assets.core.reader import Problem, unreadable


class Converted(NamedTuple):
    text: str
    title: str | None


class RefusedError(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def cannot_read(cause: str) -> RefusedError:
    return RefusedError(unreadable(cause))


def too_large(cause: str) -> RefusedError:
    return RefusedError(Problem("too_large", cause))


def needs_ocr(cause: str) -> RefusedError:
    return RefusedError(Problem("needs_ocr", cause))


def titled(text: str, title: str | None) -> Converted:
    """A file that states no title takes that of its first heading."""
    headings = (line for line in text[:2000].split("\n") if line.startswith("#"))
    return Converted(text, " ".join((title or next(headings, "").lstrip("#")).split()) or None)
