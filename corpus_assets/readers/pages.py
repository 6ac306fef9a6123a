"""Reads a file of page comments and end markers as documents, a standard each."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise, takewhile
from typing import Any, NamedTuple, TextIO

from corpus_assets.core.reader import Problem, Records
from corpus_assets.readers import streams
from corpus_assets.text import standard_numbers as numbers
from corpus_assets.text.markers import MARKER
from corpus_assets.text.standard_numbers import PageNumber, StandardNumber

CHUNK = 2**18
# A page ends after a marker and the blank lines below it, or before a comment.
CUT = re.compile(rf"[<{{](?:{numbers.END_MARKER}(?:\s{{0,200}}\n)?|{numbers.PAGE_COMMENT})")
LONGEST_CUT = 256
# The pages that may confirm a new header or a new count.
AHEAD = 4
# Longer than this, a first page holds body text too, and no title page follows it.
BARE_COVER = 700
FRONT_PAGES = 12
CLASSIFICATION = re.compile(r"[\s#*]*(?:ICS|UDC)", re.I)
OPENING = re.compile(r"^[#* ]*(?:前\s*言|目\s*[次录]|1\s+范\s*围)[* ]*$", re.M)


class Page(NamedTuple):
    text: str  # only the start of a page that is too large
    size: int
    newlines: int
    comment: PageNumber | None
    head: str  # its start, without the comment
    header: StandardNumber | None
    banner: bool


@dataclass
class Document:
    line: int
    first: Page
    last: Page
    texts: list[str] = field(default_factory=list)
    size: int = 0
    newlines: int = 0
    pages: int = 0
    markers: int = 0
    first_comment: PageNumber | None = None
    last_comment: PageNumber | None = None
    cover: StandardNumber | None = None
    headers: list[StandardNumber | None] = field(default_factory=list)
    # The cover's number, until a running header confirms or corrects it.
    number: StandardNumber | None = None
    confirmed: bool = False
    has_title_page: bool = False


def page_records(stream: TextIO, name: str) -> Records:
    for count, document in enumerate(_documents(_pages(stream)), 1):
        yield document.line, _record(document, stream, name if count == 1 else f"{name}#{count}")


def _record(document: Document, stream: TextIO, id: str) -> dict[str, Any] | Problem:
    if document.size > streams.LARGEST_DOCUMENT:
        return streams.too_large()
    text = "".join(document.texts)
    try:
        text.encode("utf-16-le")  # several times faster than the search for bad bytes
    except UnicodeEncodeError:
        if problem := streams.undecodable(text, stream):
            return problem
    standard = numbers.voted(document.cover, document.headers)
    first, last = document.first_comment, document.last_comment
    return {
        "text": text,
        "id": id,
        "standard": standard,
        "group": standard and numbers.without_year(standard),
        "first_page": first.value if first else 1,
        "last_page": last.value if last else max(document.pages, 1),
        "pages": max(document.pages, 1),
    }


def _pieces(stream: TextIO) -> Iterator[tuple[str, bool]]:
    """The file in pieces, each with whether a page ends after it."""
    rest, searched = "", 0
    while True:
        chunk = stream.read(CHUNK)
        text, start = rest + chunk, 0
        # A cut that starts beyond this may go on in the next chunk.
        safe = len(text) - LONGEST_CUT if chunk else len(text)
        for match in CUT.finditer(text, searched):
            if match.start() >= safe:
                break
            end = match.start() if match["page"] else match.end()
            if end > start or not start:
                yield text[start:end], True
            start, searched = end, match.end()
        end = max(start, safe)
        yield text[start:end], not chunk
        if not chunk:
            return
        rest, searched = text[end:], max(searched - end, 0)


def _pages(stream: TextIO) -> Iterator[Page]:
    parts: list[str] = []
    size = newlines = 0
    for piece, ends in _pieces(stream):
        if size <= streams.LARGEST_DOCUMENT:
            parts.append(piece)
        size += len(piece)
        newlines += piece.count("\n")
        if not (ends and size):
            continue
        text = "".join(parts)
        comment, start = None, 0
        if (match := CUT.match(text)) and match["page"]:
            comment = numbers.page_number(numbers.page_label(match)) or PageNumber(0, False)
            start = match.end()
        head = text[start : start + numbers.COVER_CHARS].partition(MARKER)[0]
        header, banner = numbers.header_of(head), numbers.has_banner(head)
        yield Page(text, size, newlines, comment, head, header, banner)
        parts, size, newlines = [], 0, 0


def _documents(pages: Iterator[Page]) -> Iterator[Document]:
    document = None
    ahead: deque[Page] = deque()
    for coming in chain(pages, [None] * AHEAD):
        if coming:
            ahead.append(coming)
        if not ahead or (coming and len(ahead) <= AHEAD):
            continue
        page = ahead.popleft()
        if document is None:
            document = Document(1, page, page)
        elif document.pages and _starts(page, document, ahead):
            yield document
            document = Document(document.line + document.newlines, page, page)
        _add(page, document, ahead)
    if document:
        yield document


def _add(page: Page, document: Document, ahead: deque[Page]) -> None:
    document.size += page.size
    document.newlines += page.newlines
    if document.size <= streams.LARGEST_DOCUMENT:
        document.texts.append(page.text)
    else:
        document.texts.clear()
    marked = _marked(page)
    if not (page.comment or marked):
        # Blank lines, or a note above the first comment, are no page.
        note = not document.pages and ahead and page.size < BARE_COVER and not page.banner
        if note or page.text.isspace():
            return
    if not document.pages:
        document.first = page
        document.number = document.cover = numbers.cover_number(page.head)
        document.confirmed = bool(page.header) and not page.banner
    elif page.header and not document.confirmed and _repeats(page.header, ahead):
        document.number, document.confirmed = page.header, True
    if page.banner and (document.pages or page.size > BARE_COVER or "本标准" in page.head):
        document.has_title_page = True
    if 0 < document.pages < numbers.VOTING_PAGES:
        document.headers.append(page.header)
    document.pages += 1
    document.markers += marked
    document.last = page
    document.first_comment = document.first_comment or page.comment
    document.last_comment = page.comment or document.last_comment


def _marked(page: Page) -> bool:
    return page.text.find(MARKER, -LONGEST_CUT) >= 0


def _starts(page: Page, document: Document, ahead: deque[Page]) -> bool:
    same = _same(page.header, document.number)
    if _comments_restart(page, document, same):
        return True
    if page.banner and not (same and document.has_title_page and not _is_cover(page)):
        return not _is_title_page(page, document)
    if same or not (page.comment or page.head.strip()):
        return False
    return (
        _header_changes(page, document, ahead)
        or _marker_divides(page, document, ahead)
        or _footers_restart(page, document, ahead)
    )


def _same(first: StandardNumber | None, second: StandardNumber | None) -> bool:
    return bool(first and second and (first is second or first.digits == second.digits))


def _is_cover(page: Page) -> bool:
    return "发布" in page.head or "实施" in page.head


def _comments_restart(page: Page, document: Document, same: bool) -> bool:
    now, before = page.comment, document.last_comment
    if not now:
        return False
    if not before:
        return now.value <= 1 and not same
    if now.roman != before.roman:
        return now.roman and now.value == 1
    if now.value > before.value or (now.value == before.value == 0):
        return False
    if now.value > 1:
        # Pages that were scanned twice or swapped fall back only a little.
        return not same and before.value - now.value > 2
    # Front matter may be counted apart from the body, and its footers then say so.
    footer = _footer(document.last)
    other = page.banner or (page.header and document.number and not same)
    return bool(other and not _is_title_page(page, document)) or not (footer and footer.roman)


def _is_title_page(page: Page, document: Document) -> bool:
    """Older standards repeat the cover's banner and title above their first clause."""
    if document.has_title_page or document.pages > FRONT_PAGES or CLASSIFICATION.match(page.head):
        return False
    number, known = numbers.cover_number(page.head), document.number
    if number and known and (_same(number, known) or number.year != known.year):
        return _same(number, known)
    cover = numbers.plain(document.first.head).replace(" ", "")
    titles = [numbers.plain(line).replace(" ", "") for line in numbers.top_lines(page.head, 4)]
    titles = [title for title in titles if len(title) > 3 and not numbers.has_banner(title)]
    close = not (number and known) or numbers.one_edit_apart(number.digits, known.digits)
    return close and bool(titles) and titles[0] in cover


def _following(ahead: deque[Page]) -> list[Page]:
    """The next pages, as far as they may belong to the same document."""

    def goes_on(page: Page) -> bool:
        restarts = page.comment and page.comment.value <= 1
        return not restarts and not (page.banner and not page.header)

    return list(takewhile(goes_on, ahead))


def _repeats(number: StandardNumber | None, ahead: deque[Page]) -> int:
    return sum(_same(number, page.header) for page in _following(ahead))


def _header_changes(page: Page, document: Document, ahead: deque[Page]) -> bool:
    new, old = page.header, document.number
    # After a citation or a misreading, the old header comes back.
    if not new or _repeats(old, ahead):
        return False
    opens = bool(OPENING.search(page.head[:300]))
    if not old:
        return opens and (document.has_title_page or document.pages > FRONT_PAGES)
    close = numbers.one_edit_apart(new.digits, old.digits)
    if not document.confirmed and document.pages <= 2 and (close or new.serial == old.serial):
        return False  # it was the cover that was misread
    repeats = _repeats(new, ahead)
    return opens + repeats > 1 if close else opens or repeats > 0


def _marker_divides(page: Page, document: Document, ahead: deque[Page]) -> bool:
    """Where comments divide a document's pages, a marker without one ends the document."""
    before = document.last.comment
    if not (before and _marked(document.last) and document.last.head.strip()):
        return False
    if page.comment:
        return document.markers == 1 and document.pages > 2 and not _marked(page)
    return not any(each.comment and each.comment.value > before.value for each in _following(ahead))


def _footer(page: Page) -> PageNumber | None:
    line = page.text[-LONGEST_CUT:].partition(MARKER)[0].rstrip().rpartition("\n")[2]
    return numbers.page_number(line) if len(line) < 30 else None


def _footers_restart(page: Page, document: Document, ahead: deque[Page]) -> bool:
    """A count ended on the last page, and another begins here or after an unnumbered cover."""
    before = _footer(document.last)
    if not before or before.roman or before.value < 2 or _repeats(document.number, ahead):
        return False
    for first, second in pairwise(map(_footer, [page, *_following(ahead)])):
        if first:
            goes_on = second is not None and second.value == 1 + (second.roman == first.roman)
            return first.value == 1 and goes_on
    return False
