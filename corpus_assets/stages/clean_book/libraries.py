"""Library stamps, bookplates and due-date slips."""

import re

import numpy as np
from rapidfuzz import fuzz, process

from corpus_assets.stages.clean_book.lines import Kind, Lines

SLIP = re.compile(
    r"\W*(?:date due|due date|\d+[ -]day (?:use|book|loan)|loan (?:dept|period|desk)\W*\d?"
    r"|circulation (?:dept|department|desk)|inter-?library(?: loan)?|ex ?libris.{0,40}"
    r"|(?:home|library) use(?: only)?|(?:do )?not (?:to )?circulate|form no\b.{0,12})\W*$"
    r"|.{0,20}(?:last date stamped|date stamped below|desk from which borrowed"
    r"|this book (?:is due|may be kept|(?:should|must) be returned)"
    r"|subject to (?:immediate )?recall"
    r"|days? overdue\W*$|do not remove (?:cards?|this)|prior to (?:the )?(?:date due|due date)"
    r"|this book on the date due|renewals may be made)",
    re.I,
)
SLIPS = (
    "this book is due on the last date stamped below",
    "return to desk from which borrowed",
    "renewed books are subject to immediate recall",
    "please do not remove cards or slips from this pocket",
    "an initial fine of 25 cents",
    "will be assessed for failure to return",
)
SLIP_WORDS = re.compile(r"due\b|renew|borrow|\bfines?\b|librar|stamped|return|recall|loan", re.I)
CUES = (
    r"(?i)[lj]i? ?[bh] ?rar|li rary|libris|due|stamped|borrowed|recall|renewal|loan|circulat"
    r"|day use|form no|do not remove|this book|home use"
)
LIBRARY = re.compile(r"\b(?:l[i1l] ?[bh]? ?rar(?:y|ies))\b", re.I)
OWNER = re.compile(
    r"univ|college|public\b|congress|institut|state|school|museum|society|u\. ?c"
    r"|property of|medical|memorial|national|seminary|academy|research|branch|athen(?:ae|æ)um",
    re.I,
)
NOT_A_STAMP = re.compile(r"^\W*(?:chapter|fig|plate|[IVX]+\.|\d+\.)|[\[|=;\"“]|\d$|^#", re.I)
SMALL_WORDS = {"of", "the", "at", "and", "from", "in"}
# The other words that a bookplate or a stamp has on lines of their own.
PLATE = re.compile(
    r"\W*(?:(?:the|of|library|libraries|university|college|general|received|accessions?|class"
    r"|shelf|no|book|withdrawn|discarded)\b\W*)+\d*\W*$|\W*(?:the )?(?:gift|bequest) of\b.{0,40}$"
    r"|\W*(?:the )?university of \w+\W*$",
    re.I,
)
SPECKS = re.compile(r"[^\d=]{1,4}$")
END_LINES = 120
FRONT_LINES = 40


def remove_library_marks(lines: Lines) -> None:
    left = lines.left()
    cued = {place: line for place, line in lines.found(CUES).items() if len(line) < 130}
    slips = [place for place, line in cued.items() if _is_slip(lines, place, line)]
    last = lines.read(left[-END_LINES:])
    lowered = [line.lower() for line in last.values()]
    scores = process.cdist(SLIPS, lowered, scorer=fuzz.ratio, score_cutoff=78)
    slips += left[-END_LINES:][scores.any(axis=0)].tolist()
    stamps = [place for place, line in cued.items() if _is_stamp(lines, place, line)]

    # "LIBRARY" alone is a stamp on a flyleaf, and a heading anywhere else.
    edges = {*left[:FRONT_LINES].tolist(), *last}
    plates = [place for place in cued if place in edges and _is_plate(lines, place)]
    for place in stamps + plates:
        for step in (-1, 1):
            near = place + step
            while 0 <= near < len(lines) and abs(near - place) < 5 and PLATE.match(lines[near]):
                lines.remove(near, Kind.library_stamp)
                near += step
    lines.remove(slips + stamps + plates, Kind.library_stamp)
    _remove_back_leaves(lines, last, {*slips})


def _is_slip(lines: Lines, place: int, line: str) -> bool:
    in_sentence = lines.lower[place] and not lines.after_blank[place] and lines.prose[place - 1]
    return bool(SLIP.match(line)) and not in_sentence


def _is_plate(lines: Lines, place: int) -> bool:
    line = lines[place]
    heads_prose = lines.prose[place + 1 : place + 2].any() and line.upper().startswith("THE")
    return line.isupper() and bool(LIBRARY.search(line) and PLATE.match(line)) and not heads_prose


def _is_stamp(lines: Lines, place: int, line: str) -> bool:
    """Whether the line is only a library's name, with no sentence leading up to it."""
    if len(line) > 70 or not (LIBRARY.search(line) and OWNER.search(line)):
        return False
    if NOT_A_STAMP.search(line) or (place and re.match(r"\W*chapter", lines[place - 1], re.I)):
        return False
    if line.isupper():
        return len(line.split()) <= 9
    if any(word.islower() and word not in SMALL_WORDS for word in re.findall(r"\w+", line)):
        return False
    led_up_to = not lines.after_blank[place] and not lines.ended[place - 1]
    return line[-1] not in ".,:)_" and not (led_up_to and lines.prose[place - 1])


def _remove_back_leaves(lines: Lines, last: dict[int, str], slips: set[int]) -> None:
    """Removes the end of the book from its due-date slip on. The slip is surrounded by date stamps
    and shelf marks that no pattern could list."""
    start = None
    for place in reversed(last):
        if place in slips:
            start = place
        elif lines.prose[place] and lines.length[place] > 30 and not SLIP_WORDS.search(last[place]):
            break
    if start is not None:
        for place in reversed([place for place in last if place < start]):
            if not (lines.kind[place] or PLATE.match(last[place]) or SPECKS.match(last[place])):
                break
            start = place
        lines.remove(np.array([place for place in last if place >= start]), Kind.library_stamp)
