"""What a transcriber or a cataloguer added: notes, and headers of metadata."""

import re

import numpy as np

from corpus_assets.stages.clean_book.lines import LONG, Kind, Lines

# An editor's or a translator's note belongs to the book.
NOTE = (
    r"(?:transcriber(?:['’`]?s|s['’])?|transcription|e-?text (?:editor|preparer)['’]?s?"
    r"|(?:scanner|proofreader|digiti[sz]er)['’]s) "
    r"(?:notes?|comments?|amendments|changes|corrections)"
)
CUES = f"(?i){NOTE}"
OPENS = re.compile(rf"[\W_]*(?:\w+ )?{NOTE}(?:[\W_]*$|[_*]* ?[:.\-—–\]])", re.I)
HEADING = re.compile(rf"[\W_]*(?:\w+ )?{NOTE}[\W_]*$", re.I)
INLINE = re.compile(rf" ?(?:\[{NOTE}[^\[\]]{{0,600}}+\]|\({NOTE}[^()]{{0,600}}+\))", re.I)
BRACKETED = re.compile(rf"\[(?:\w+ )?{NOTE}", re.I)
NOTE_WORDS = re.compile(
    r"typo|italic|spelling|hyphenat|punctuation|underscore|misprint|printer['’]?s?['’]? error"
    r"|(?:been|was|were) (?:\w+ )?(?:corrected|retained|preserved|moved|changed)|changed to|[-=]>"
    r"|\be-?(?:text|book)|html|ascii|unicode|utf-8|small cap|superscript|subscript"
    r"|original (?:text|book|edition|publication)|^\W*(?:page|pg?\.?) ?\d",
    re.I,
)
SECTION = re.compile(r"\W*(?:CHAPTER|PREFACE|INTRODUCTION|INDEX|APPENDIX|FOOTNOTES|CONTENTS)\b")
LAST = re.compile(r"\W*end of (?:the |this )?project gutenberg", re.I)
LONGEST_NOTE = 500

FIELD = re.compile(r"(?:[-*] )?[*_]{0,2}([A-Za-z][\w ()/]{1,28}?)[*_]{0,2}:[*_]{0,2}(?: |$)")
MODERN_FIELD = re.compile(
    r"identifier|url|doi|release date|posting date|last updated|transcri|markup|encoding|licen[cs]e"
    r"|author\(s\)|digiti[sz]|scanned|ocr|download|accessed|retrieved|e-?book"
    r"|oclc|isbn|call number",
    re.I,
)
# With one of these, the fields are the document itself, and no header that was added to it.
BODY = re.compile(r"(?:abstract|text|body|content|question|answer)$", re.I)
HEADER_LINES, LONGEST_FIELD = 40, 400


def remove_notes(lines: Lines) -> None:
    inline = []
    for place, line in lines.found(CUES).items():
        if lines.kind[place]:
            continue
        bracket = BRACKETED.search(line)
        if INLINE.search(lines.text[place]) and not INLINE.fullmatch(line):
            inline.append(place)
        elif bracket and bracket.start() < 3 and (stop := _closing(lines, place)):
            lines.remove(slice(place, stop), Kind.transcriber_note)
        elif OPENS.match(line) and lines.length[place] <= 2 * LONG:
            lines.remove(slice(place, _note_end(lines, place)), Kind.transcriber_note)
        elif bracket and (stop := _closing(lines, place, 8)) and stop > place + 1:
            # The note opens in one line of the body and closes in another.
            lines.remove(slice(place + 1, stop - 1), Kind.transcriber_note)
            inline += [place, stop - 1]
    if inline:
        either = rf"{INLINE.pattern}| ?\[{NOTE}[^\]]{{0,600}}+$|^[^\[\]]{{0,600}}+\]"
        lines.cut(inline, re.compile(either, re.I), Kind.transcriber_note)


def _closing(lines: Lines, place: int, most: int = LONGEST_NOTE) -> int | None:
    depth = 0
    for each, line in enumerate(lines.text.slice(place, most).to_list(), place):
        depth += line.count("[") - line.count("]")
        if depth <= 0:
            return each + 1
        if each > place and (SECTION.match(line) or BRACKETED.match(line)):
            break
    return None


def _note_end(lines: Lines, place: int) -> int:
    # A note that closes a transcription runs to its end marker.
    for each, line in enumerate(lines.text.slice(place + 1, LONGEST_NOTE).to_list(), place + 1):
        if SECTION.match(line) or OPENS.match(line[:LONG]) or each - place > place / 2:
            break
        if LAST.match(line[:LONG]):
            return each
    # Any other note is one paragraph, and the next ones while they speak of the transcription.
    first = place + 1 if HEADING.match(lines[place]) else place
    if first == len(lines) or SECTION.match(lines[first]):
        return first
    stop = lines.paragraph_end(first)
    while stop < min(len(lines), place + LONGEST_NOTE):
        end = lines.paragraph_end(stop)
        if not NOTE_WORDS.search(" ".join(lines[each] for each in range(stop, end))):
            break
        stop = end
    return stop


def remove_modern_header(lines: Lines) -> None:
    """Removes a run of `Field: value` lines near the top, if one field is clearly modern."""
    top = lines.read(np.arange(min(HEADER_LINES, len(lines))))
    # Project Gutenberg's header is left to its own rule, so the search starts below that header.
    for place, line in top.items():
        if re.match(r"\W*start of .{0,20}project gutenberg", line, re.I):
            top = lines.read(np.arange(place + 1, min(place + HEADER_LINES, len(lines))))
            break
    if any((field := FIELD.match(line)) and BODY.match(field[1]) for line in top.values()):
        return
    run: dict[int, str] = {}
    for place, line in [*top.items(), (-1, "")]:
        if (field := FIELD.match(line)) and len(line) < LONGEST_FIELD:
            run[place] = field[1]
            continue
        if len(run) > 1 and any(map(MODERN_FIELD.search, run.values())):
            ruled = [each for each in (min(run) - 1, place) if top.get(each) == "---"]
            lines.remove([*run, *ruled], Kind.modern_header)
            if place >= 0 and not lines.after_blank[place] and re.search(r"https?:|online", line):
                lines.remove(place, Kind.modern_header)
        run = {}
