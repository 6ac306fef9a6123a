"""Removes covers, title pages and tables of contents. A doubtful line is kept as body text."""

import re

import numpy as np

from corpus_assets.stages.clean_book.lines import Kind, Lines, Places, shifted

IMPRINT = re.compile(
    r"\W*(?:cop\w\wig\w{1,3}\b|all rights reserved|entered,? according to act"
    r"|printed (?:by|in|for)\b"
    r"|pub\w{1,2}shed,? (?:by\b|\w+,? \d{4}))|.{0,50}\b(?:publishers?|(?:book|publishing) company"
    r"|university press|(?:&|and) (?:co|sons|company))\W*$|\W*(?:1[5-9]\d\d|MDC[CLXVI. ]+)\W*$",
    re.I,
)
BODY = re.compile(
    r"\W*(?:\w+['’]s )?(?:preface|introduct|foreword|prologue|chapter|lecture|book i|part i)", re.I
)
CONTENTS = re.compile(
    r"\W*(?:(?:table of )?contents(?: of .{0,25})?|(?:list of )?(?:illustrations|plates))\W*$", re.I
)
PAGE = re.compile(r"[ .|](?:\d{1,4}|[ivxl]{1,6})[ |]*$|[ .]{3}\d{1,3}\.$")
LABEL = re.compile(r"\W*(?:chapter|part|book|lecture) \w+\W*$", re.I)
TITLE_LINES = 150
CONTENTS_WITHIN = 600
CONTENTS_LINES = 2000
# The most of a book that front matter may take. Even with the running heads, this keeps a book's
# loss well under 5%.
MOST_SHARE = 0.02
MOST_CHARS_OF_EXCERPT = 500


def remove_front_matter(lines: Lines) -> None:
    left = lines.left()
    top = left[: CONTENTS_WITHIN + CONTENTS_LINES]
    prose = lines.prose[top] & (lines.length[top] > 30)
    if not prose.any():
        return
    # The body starts at three lines of prose in a row, or at one line as long as three.
    body = prose & ((shifted(prose, 1) & shifted(prose, 2)) | (lines.length[top] > 150))
    opening = int(np.argmax(body if body.any() else prose))
    allowance = max(MOST_SHARE * lines.length[left].sum(), MOST_CHARS_OF_EXCERPT)
    for block in [_title_pages(lines, top[: min(opening, TITLE_LINES)]), *_contents(lines, top)]:
        size = lines.length[block][lines.kind[block] == 0].sum()
        if size <= allowance:
            lines.remove(block, Kind.front_matter)
            allowance -= size


def _title_pages(lines: Lines, top: Places) -> Places:
    """The title pages: all lines up to the last line of the publisher's imprint before the body."""
    imprints = []
    for count, line in enumerate(lines.read(top).values(), 1):
        if BODY.match(line):
            break
        if IMPRINT.match(line) and len(line) < 120:
            imprints.append((count, line))
    # A year alone is not an imprint, since it may head a diary or stand in a table.
    if not any(re.search("[abefghn-u]", line, re.I) for _, line in imprints):
        return top[:0]
    return top[: imprints[-1][0]]


def _contents(lines: Lines, top: Places) -> list[Places]:
    """The tables of contents. Each runs from its heading to the last of the following lines that
    end in a page number."""
    short = np.flatnonzero(lines.length[top[:CONTENTS_WITHIN]] < 50)
    texts = zip(short.tolist(), lines.read(top[short]).values(), strict=True)
    headings = [place for place, line in texts if CONTENTS.match(line)]
    blocks, last = [], -1
    for heading in headings:
        if heading <= last:
            continue
        last, count, between = heading, 0, 0
        for place in range(heading + 1, len(top)):
            line = lines[top[place]]
            if PAGE.search(line[-12:]) and not LABEL.match(line):
                last, count, between = place, count + 1, 0
                continue
            between += 3 if lines.prose[top[place]] else 1
            if between > 10 or (lines.length[top[place]] > 200 and lines.prose[top[place]]):
                break
        if count >= 3 and count >= (last - heading) / 4:
            blocks.append(top[heading : last + 1])
    return blocks
