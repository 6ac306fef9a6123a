"""Finds what a transcriber or a scanner added, by `clean_book`'s rules, and tier 4's lines."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate

from corpus_assets.stages.clean_book import gutenberg, notes, scanners
from corpus_assets.stages.clean_book.lines import Lines

# Where it starts, where it ends, and the audit's name for it.
Span = tuple[int, int, str]
Rule = Callable[[Lines], None]

# Those rules are too slow for a whole book. Each runs only where one of its signs occurs, and sees
# the book's top and the text around the signs, to this many characters each way.
RULES: dict[Rule, dict[str, int]] = {
    notes.remove_modern_header: dict.fromkeys(
        ["release date", "posting date", "identifier", "url", "doi", "oclc", "ocr", "markup"], 150
    ),
    notes.remove_notes: {
        **dict.fromkeys(["transcriber", "transcribers"], 10_000),
        **dict.fromkeys(["transcription", "etext editor", "e text editor", "scanner s"], 2000),
        **dict.fromkeys(["proofreader s", "digitizer s", "digitiser s"], 2000),
    },
    gutenberg.remove_gutenberg: dict.fromkeys(
        ["gutenberg", "small print", "etext", "e text", "ebook", "proofreading"], 6000
    ),
    scanners.remove_scanners: {
        **dict.fromkeys(["digital copy", "public domain book", "early journal content"], 5000),
        **dict.fromkeys(["google", "hathitrust", "jstor", "internet archive"], 100),
        **dict.fromkeys(["digitized", "digitised", "funding from", "content downloaded"], 100),
    },
}
SIGNS = {sign: reach for signs in RULES.values() for sign, reach in signs.items()}
TOP = 6000
# Project Gutenberg's rules count lines from the top, and take all above a marker that is near it.
GUTENBERG_TOP = 30_000
# The most that they see at once, which bounds their memory.
BATCH = 2_000_000
LONGEST_LINE = 200

ADDRESS = re.compile(r"\s?:\s?/|\.\s?[\w-]{2,}")
SENTENCE_END = re.compile(r"[.!?]\s+(?=[A-Z\"“])|[。！？]|(?=\n)")


def note_spans(text: str, signs: list[tuple[int, str]]) -> Iterator[Span]:
    if not (seen := {sign for _, sign in signs}):
        return
    # A header of fields is cheap to look for, and may have no sign of its own.
    rules = [
        rule
        for rule, own in RULES.items()
        if seen & own.keys() or rule is notes.remove_modern_header
    ]
    first = min((at for at, sign in signs if sign in RULES[gutenberg.remove_gutenberg]), default=0)
    batch: list[tuple[int, int]] = []
    size = 0
    for start, end in _surroundings(text, signs, max(TOP, min(first, GUTENBERG_TOP))):
        batch.append((start, end))
        if (size := size + end - start) >= BATCH:
            yield from _removed(text, batch, rules)
            batch, size = [], 0
    if batch:
        yield from _removed(text, batch, rules)


def _surroundings(text: str, signs: list[tuple[int, str]], top: int) -> Iterator[tuple[int, int]]:
    start, end = 0, top
    for first, last in sorted((at - SIGNS[sign], at + SIGNS[sign]) for at, sign in signs):
        if first > end + 2 * LONGEST_LINE or end - start > BATCH:
            end = line_at(text, min(end, len(text)))[1]
            yield start, end
            start = max(end, line_at(text, min(max(first, end), len(text)))[0])
        end = max(end, last)
    yield start, line_at(text, min(end, len(text)))[1]


def _removed(text: str, pieces: list[tuple[int, int]], rules: list[Rule]) -> Iterator[Span]:
    excerpt: list[str] = []
    starts: list[int] = []
    for start, end in pieces:
        piece = text[start:end]
        rows = piece.split("\n" if "\n" in piece else "\r")
        # The offset past the last row goes to a blank line, which parts the pieces.
        starts += accumulate((len(row) + 1 for row in rows), initial=start)
        excerpt += [*rows, ""]
    lines = Lines("\n".join(excerpt), (gutenberg.CUES, notes.CUES, scanners.CUES))
    for remove in rules:
        remove(lines)
    last, done = 0, 0
    for kind, number, gone, _ in lines.audit():
        row, start = excerpt[number - 1], starts[number - 1]
        if gone == row.rstrip():
            yield start, start + len(row), kind
            continue
        # Part of a line, with its spaces squeezed.
        pattern = re.compile(r"\s+".join(map(re.escape, gone.split())))
        if cut := pattern.search(row, done if number == last else 0) or pattern.search(row):
            last, done = number, cut.end()
            yield start + cut.start(), start + cut.end(), kind


def marked(text: str, start: int, end: int) -> tuple[int, int]:
    """The line of a tier 4 term. Where the line is a whole paragraph, only the sentence."""
    first, last = line_at(text, start)[0], line_at(text, end - 1)[1]
    if last - first <= LONGEST_LINE:
        return first, last
    ends = [each.end() for each in SENTENCE_END.finditer(text, first, start + 1)]
    if ends or first == 0 or text[first - 1] == "\n":
        start = min(ends[-1], start) if ends else first
    if after := SENTENCE_END.search(text, end, last + 1):
        return start, after.end()
    word = re.match(r"\S*", text[end:last])
    return start, last if last == len(text) else end + len(word[0] if word else "")


def line_at(text: str, at: int) -> tuple[int, int]:
    """The line around a place, as far as `LONGEST_LINE` each way."""
    least, most = max(0, at - LONGEST_LINE), min(len(text), at + LONGEST_LINE + 1)
    end = text.find("\n", at, most)
    return max(least, text.rfind("\n", least, at) + 1), most if end < 0 else end
