"""Finds the spans to strip: what a transcriber or a scanner added, by `clean_book`'s rules, and the
lines that hold a term of tier 4."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate

from corpus_assets.stages.clean_book import gutenberg, notes, scanners
from corpus_assets.stages.clean_book.lines import Lines
from corpus_assets.text.protected import is_born_digital

# A span's start and end, and the kind of removal that the audit lists it under.
Span = tuple[int, int, str]
Rule = Callable[[Lines], None]

# `clean_book`'s rules are too slow for a whole book. So a rule runs only if one of its signs, the
# words below, occurs. It then sees only the top of the book and the text around the signs. Each
# sign's number is how many characters it sees on either side.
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
# The Project Gutenberg rule counts lines from the top, and removes everything above a start marker
# near the top. So it may need to see this many characters of the top.
GUTENBERG_TOP = 30_000
# The most characters that the rules see at once, which bounds their memory.
BATCH = 2_000_000
LONGEST_LINE = 200

ADDRESS = re.compile(r"\s?:\s?/|\.\s?[\w-]{2,}")
SENTENCE_END = re.compile(r"[.!?]\s+(?=[A-Z\"“])|[。！？]|(?=\n)")


def note_spans(text: str, signs: list[tuple[int, str]]) -> Iterator[Span]:
    if not (seen := {sign for _, sign in signs}):
        return
    # The rule for modern headers always runs: it is cheap, and a header may hold none of its signs.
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
        # A blank line separates the pieces, and takes the one extra offset that this adds.
        starts += accumulate((len(row) + 1 for row in rows), initial=start)
        excerpt += [*rows, ""]
    lines = Lines("\n".join(excerpt), (gutenberg.CUES, notes.CUES, scanners.CUES), len(text))
    lines.is_born_digital = is_born_digital(text)
    for remove in rules:
        remove(lines)
    last, done = 0, 0
    for kind, number, gone, _ in lines.audit():
        row, start = excerpt[number - 1], starts[number - 1]
        if gone == row.rstrip():
            yield start, start + len(row), kind
            continue
        # Only part of the line was removed. The audit has it with single spaces, so match loosely.
        pattern = re.compile(r"\s+".join(map(re.escape, gone.split())))
        if cut := pattern.search(row, done if number == last else 0) or pattern.search(row):
            last, done = number, cut.end()
            yield start + cut.start(), start + cut.end(), kind


def marked(text: str, start: int, end: int) -> tuple[int, int]:
    """The span to strip for a term of tier 4: its line, or its sentence if the line is long."""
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
    """The start and end of the line around `at`, looking at most `LONGEST_LINE` each way."""
    least, most = max(0, at - LONGEST_LINE), min(len(text), at + LONGEST_LINE + 1)
    end = text.find("\n", at, most)
    return max(least, text.rfind("\n", least, at) + 1), most if end < 0 else end
