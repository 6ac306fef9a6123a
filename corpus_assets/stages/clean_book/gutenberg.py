"""Project Gutenberg's headers, licences and credits, in their forms since the 1990s."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from corpus_assets.stages.brake import Allowance
from corpus_assets.stages.clean_book.lines import LONG, Kind, Lines, Mask, clusters, sentences_with

NAME = (
    r"pro[jy]ect,? ?gut+en ?b[eu]rg|gutenberg(?:-tm|™|\.(?:org|net|ca))"
    r"|pgdp\.|distributed proofread"
)
CUES = r"(?i)gut+en ?b[eu]rg|small print|full licen[cs]e|pgdp\.|proofread"
START = re.compile(r"\W*start of (?:the |this )?(?:copyrighted )?project gutenberg", re.I)
END = re.compile(r"\W*(?:the )?end of (?:the |this )?(?:copyrighted )?project gutenberg", re.I)
LICENCE_START = re.compile(
    r"\W*(?:start:? full licen[cs]e|the full project gutenberg(?:-tm|™)? licen[cs]e)", re.I
)
SMALL_PRINT_END = re.compile(r"\W*end\W+the small print", re.I)
CREDIT = re.compile(
    r"\W*(?:(?:this |the )?(?:e-?text|e-?book|file|html version)(?: was| is)? )?"
    r"(?:produced|prepared|transcribed|scanned|typed|digiti[sz]ed|created|contributed)"
    r"(?: and \w+)? (?:by|from|at|with|for)\b|credits?:|note: project gutenberg",
    re.I,
)
# Words of the header and the licence. Some also occur in old books, so they count only in a crowd:
# at least `CROWD` lines close together.
LICENCE = (
    r"gutenberg|small print|(?-u:\b)e-?(?:text|book)|electronic (?:work|path|text)|donations?"
    r"|copyright (?:law|notice|holder)|public domain|trademark|refund|disclaim|this (?:file|header)"
    r"|michael s?\.? ?hart|^(?:title|author|release date|language|edition):|restrictions whatsoever"
    r"|https?:|ftp|e-?mail|download|web ?site|fund ?raising|tax.deduct|50 states|proofread"
    r"|updated editions|computer virus"
)
CROWD = 5
# An article about Project Gutenberg has a crowd of those words too, but not these.
LEGAL = re.compile(
    r"small print|gutenberg(?:-tm|™)|restrictions whatsoever|e-?texts? |fund ?r", re.I
)
LONGEST_HEADER = 600
# No header or licence goes on for this many characters without one of its words.
LONGEST_GAP = 1000
MENTION = re.compile(NAME, re.I)
SENTENCE = sentences_with(NAME)
MENTIONS = Allowance(1000, 0.01)


def remove_gutenberg(lines: Lines) -> None:
    marks = lines.found(CUES)
    named = [place for place in marks if _names_it(lines, place) or "PRINT" in marks[place]]
    worded = lines.matching(f"(?i){LICENCE}") if named else np.zeros(len(lines), np.bool_)
    openings = _remove_outside_markers(lines, marks, worded)
    # Only a transcription has credits: "produced by" is common enough in a book of science.
    for opening in openings:
        _remove_credits(lines, opening, certain=True)
    if not openings:
        _remove_credits(lines, 0, certain=False)

    if not (
        named := [place for place in named if not lines.kind[place] and _names_it(lines, place)]
    ):
        return
    _remove_blurbs(lines, named)
    # A short text gets a short reach, or its header and licence could merge and take the body too.
    reach = 20 if len(lines) > 2 * LONGEST_HEADER else 3
    for crowd in clusters(np.flatnonzero(worded & (lines.kind == 0)).tolist(), reach):
        is_named = len(crowd) >= CROWD and not set(crowd).isdisjoint(marks)
        if is_named and any(LEGAL.search(lines[place]) for place in crowd):
            _remove_crowd(lines, crowd, worded)
    if lines.is_born_digital:
        return
    with lines.braked("gutenberg", MENTIONS):
        _remove_mentions(lines, [place for place in named if not lines.kind[place]], worded)


def _remove_blurbs(lines: Lines, named: list[int]) -> None:
    """Removes each paragraph that names Project Gutenberg, if it recurs or is set in brackets."""
    found = defaultdict(set)
    for place in named:
        if paragraph := _paragraph(lines, place):
            found[" ".join(map(lines.__getitem__, paragraph))].add(paragraph)
    for words, paragraphs in found.items():
        if len(words) < LONG and (len(paragraphs) > 1 or re.fullmatch(r"<<.*>>|\[[^][]*\]", words)):
            lines.remove([place for each in paragraphs for place in each], Kind.gutenberg)


def _remove_mentions(lines: Lines, named: list[int], worded: Mask) -> None:
    """A line that is only part of a sentence stays, unless its paragraph is a notice."""
    lines.cut([each for each in named if lines.length[each] > LONG // 2], SENTENCE, Kind.gutenberg)
    for place in named:
        if lines.length[place] > LONG // 2 or not _names_it(lines, place):
            continue
        paragraph = list(_paragraph(lines, place))
        if paragraph and (len(paragraph) < 3 * worded[paragraph].sum()):
            lines.remove(paragraph, Kind.gutenberg)
        elif not (lines.lower[place] or (lines.prose[place] and not lines.ended[place])):
            lines.remove(place, Kind.gutenberg)


def _paragraph(lines: Lines, place: int, most: int = 15) -> range:
    """The places of the paragraph around this one. Empty if it is a long one."""
    first, last = place, place + 1
    while first and not lines.after_blank[first] and place - first <= most:
        first -= 1
    while last < len(lines) and not lines.after_blank[last] and last - first <= most:
        last += 1
    return range(first, last) if last - first <= most else range(0)


def _names_it(lines: Lines, place: int) -> bool:
    """Whether the line names Project Gutenberg, perhaps starting on the line before. "Gutenberg"
    alone does not count, since it may mean the printer."""
    before = lines[place - 1][-10:] if place else ""
    return bool(MENTION.search(f"{before} {lines.text[place]}"))


def _remove_outside_markers(lines: Lines, marks: dict[int, str], worded: Mask) -> list[int]:
    """Removes the markers, and the headers and licences outside them. Returns the line at which
    each book opens, since a file may hold several."""
    openings: list[int] = []
    outside: int | None = 0
    ended = False
    for place, line in marks.items():
        old_start = SMALL_PRINT_END.match(line) and not ended and place < LONGEST_HEADER
        if lines.length[place] > LONG:
            continue
        if START.match(line) or old_start:
            stop = place + 1
            if "*" in line and not line.endswith("*") and not old_start:
                closing = [n for n in range(stop, min(stop + 2, len(lines))) if "**" in lines[n]]
                stop = closing[0] + 1 if closing else stop
            near = outside is not None and (ended or place < LONGEST_HEADER)
            _remove_but_for_body(lines, (outside or 0) if near else place, stop, worded)
            openings.append(stop)
            outside, ended = None, False
        elif ended:
            continue
        elif LICENCE_START.match(line) or (END.match(line) and line.startswith("*")):
            outside, ended = place, True
        elif END.match(line):
            # In a collection, this form also stands between the works. It may run over a line.
            stop = _paragraph(lines, place, 3).stop if lines.after_blank[place] else 0
            wraps = stop and not lines.prose[place + 1 : stop].any()
            lines.remove(slice(place, stop if wraps else place + 1), Kind.gutenberg, surely=True)
    if ended:
        _remove_but_for_body(lines, outside or 0, len(lines), worded)
    return openings


def _remove_but_for_body(lines: Lines, start: int, stop: int, worded: Mask) -> None:
    """Removes these lines, apart from any stretch that is too long to be part of a licence."""
    marked = start + np.flatnonzero(worded[start:stop])
    edges = np.concatenate([[start - 1], marked, [stop]])
    chars = np.concatenate([[0], np.cumsum(lines.length[start:stop], dtype=np.int64)])
    between = chars[edges[1:] - start] - chars[edges[:-1] + 1 - start]
    gaps = np.flatnonzero(between > LONGEST_GAP)
    if start and len(marked) < CROWD - 1:  # an end marker without a licence: what follows is text
        gaps = np.flatnonzero([lines.prose[a + 1 : b].any() for a, b in pairwise(edges)])
    body = slice(stop, stop)
    if len(gaps):
        last, first = int(edges[gaps[0]]), int(edges[gaps[-1] + 1])
        # Each licence's paragraph goes to its end. A body's own paragraph may have such a word too.
        after = _paragraph(lines, last).stop if last >= start else start
        before = _paragraph(lines, first).start if first < stop else stop
        body = slice(max(after, last + 1), before or first)
        if body.start < body.stop:  # else the gap lay within the licence's own paragraphs
            lines.flag("gutenberg", body.start, int(lines.length[body].sum()))
    lines.remove(slice(start, body.start), Kind.gutenberg, surely=True)
    lines.remove(slice(body.stop, stop), Kind.gutenberg, surely=True)


def _remove_credits(lines: Lines, opening: int, certain: bool) -> None:
    for place in range(opening, min(opening + 20, len(lines))):
        if lines.kind[place] or not (lines.after_blank[place] or place == opening):
            continue
        credit = CREDIT.match(lines[place])
        if not credit or lines[place][0].islower() or lines.length[place] > LONG // 2:
            continue
        stop = lines.paragraph_end(place, 8)
        words = " ".join(lines[each] for each in range(place, stop))
        modern = re.search(rf"{NAME}|e-?text|e-?book|https?:|\w@\w", words, re.I)
        if modern or (certain and lines.kind[opening:place].all()):
            lines.remove(slice(place, stop), Kind.gutenberg)


def _remove_crowd(lines: Lines, crowd: list[int], worded: Mask) -> None:
    start = crowd[0]
    opens = [place for place in range(max(start - 4, 0), start + 1) if lines.after_blank[place]]
    _remove_but_for_body(lines, max(opens, default=start), lines.paragraph_end(crowd[-1]), worded)
