"""Project Gutenberg's headers, licences and credits, in their forms since the 1990s."""

import re

import numpy as np

from corpus_assets.stages.clean_book.lines import LONG, Kind, Lines, clusters, sentences_with

NAME = (
    r"pro[jy]ect,? ?gut+en ?b[eu]rg|gutenberg(?:-tm|™|\.(?:org|net|ca))"
    r"|pgdp\.|distributed proofread"
)
CUES = r"(?i)gut+en ?b[eu]rg|small print|full licen[cs]e|pgdp\.|proofread"
START = re.compile(r"\W*start of (?:the |this )?(?:copyrighted )?project gutenberg", re.I)
END = re.compile(
    r"\W*(?:the )?end of (?:the |this )?(?:copyrighted )?project gutenberg"
    r"|\W*start:? full licen[cs]e|\W*the full project gutenberg licen[cs]e",
    re.I,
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
)
CROWD = 5
LONGEST_HEADER = 600
MENTION = re.compile(NAME, re.I)
SENTENCE = sentences_with(NAME)


def remove_gutenberg(lines: Lines) -> None:
    marks = lines.found(CUES)
    openings = _remove_outside_markers(lines, marks)
    # Only a transcription has credits: "produced by" is common enough in a book of science.
    for opening in openings:
        _remove_credits(lines, opening, certain=True)
    if not openings:
        _remove_credits(lines, 0, certain=False)

    named = [place for place in marks if not lines.kind[place] and _names_it(lines, place)]
    if not named:
        return
    # A short text gets a short reach, or its header and licence could merge and take the body too.
    reach = 20 if len(lines) > 2 * LONGEST_HEADER else 3
    worded = np.flatnonzero(lines.matching(f"(?i){LICENCE}") & (lines.kind == 0))
    for crowd in clusters(worded.tolist(), reach):
        if len(crowd) >= CROWD and not set(crowd).isdisjoint(marks):
            _remove_crowd(lines, crowd)
    left = [place for place in named if lines.kind[place] == 0]
    lines.cut(
        [place for place in left if lines.length[place] > LONG // 2], SENTENCE, Kind.gutenberg
    )
    for place in left:
        if lines.length[place] <= LONG // 2 and _names_it(lines, place):
            # If the line opens a paragraph and its sentence runs on, the rest is removed too.
            runs_on = lines.after_blank[place] and not lines.ended[place]
            runs_on = runs_on and lines.lower[place + 1 : place + 2].any()
            stop = lines.paragraph_end(place, 4) if runs_on else place + 1
            lines.remove(slice(place, stop), Kind.gutenberg)


def _names_it(lines: Lines, place: int) -> bool:
    """Whether the line names Project Gutenberg, perhaps starting on the line before. "Gutenberg"
    alone does not count, since it may mean the printer."""
    before = lines[place - 1][-10:] if place else ""
    return bool(MENTION.search(f"{before} {lines.text[place]}"))


def _remove_outside_markers(lines: Lines, marks: dict[int, str]) -> list[int]:
    """Removes what lies outside the start and end markers. Returns the line at which each book
    opens, since a file may hold several."""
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
            lines.remove(slice(outside if near else place, stop), Kind.gutenberg)
            openings.append(stop)
            outside, ended = None, False
        elif END.match(line) and not ended:
            outside, ended = place, True
    if ended:
        lines.remove(slice(outside, None), Kind.gutenberg)
    return openings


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


def _remove_crowd(lines: Lines, crowd: list[int]) -> None:
    start = crowd[0]
    opens = [place for place in range(max(start - 4, 0), start + 1) if lines.after_blank[place]]
    lines.remove(slice(max(opens, default=start), lines.paragraph_end(crowd[-1])), Kind.gutenberg)
