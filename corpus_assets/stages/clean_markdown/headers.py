"""Finds running headers and footers: lines that repeat at the edges of pages."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from corpus_assets.stages.clean_markdown.layout import Line, Page
from corpus_assets.text import standard_numbers as numbers

# Lines that are never headers, though they may recur at the top of a page: captions, clauses, list
# items and data.
_CONTENT = re.compile(
    r"^(?:[-+!\[(]|附录|[表图注例式] ?[\dA-Z中:]|示例|单位|[A-Z]?\.?\d+[.) ]|[a-z]\)"
    r"|(?:table|fig|figure|note|step|example)\b)"
    r"|(?:dimension|tolerance|value|unit|size)s? ?(?:are ?)?(?:given ?)?in|单位为|continued"
    r"|[=±≤≥<>$\\:%]|\(续\)|续[表图]|\d ?[a-zμΩ°]{1,3}$|[.,;!?]$",
    re.I,
)
# Lines that may be headers in spite of their punctuation: addresses, notices and chapters' titles.
_PUNCTUATED = re.compile(r"www\.|https?://|©|(?i:all rights reserved|^chapter \d+:)")
_NOT_WORDS = re.compile(r"[\W_]+")
_DIGITS = re.compile(r"\D+")
_BEFORE_CAPTION = re.compile(
    r"\s*+(?:#++ ++)?([^\n|#<*]{6,30}? ++)(?=续 ?[表图]|附 ?录|[表图] ?[A-Z]?\.?\d)"
)
_HEADING = re.compile(r"^#{1,6} +(.{1,200})$", re.M)
_CHAPTER_NUMBER = re.compile(
    r"(?:(?:chapter|part) ?(?:\d+|[ivxlc]+\b)|第.{1,5}?[章节篇]|[\d.]+)", re.I
)
# A chapter that is longer than this many pages has enough headers to be known by them alone.
_SHORT_CHAPTER = 8
_SUPERSEDES = re.compile(r"[*#\s]*代替")


def headers(text: str, pages: list[Page]) -> set[Line]:
    """Finds the headers and footers, working inwards from each page's edges. The top of the first
    page is left alone, since it is the cover."""
    if len(pages) < 2:
        return set()
    standards = _repeated_standards(text, pages)
    found: set[Line] = set()
    for top in (True, False):
        edges = [page.top if top else page.bottom for page in pages]
        titles = _repeated_titles(edges)
        for index, edge in enumerate(edges):
            if index or not top:
                found.update(_peeled(edge, standards, titles, top, cover=not index))
    found |= _of_short_chapters(text, pages, found)
    for page in pages[1:] if standards else []:
        if found.isdisjoint(page.top) and (line := _joined_to_caption(text, page, standards)):
            found.add(line)
    return found - set(pages[0].top[:1])


def _of_short_chapters(text: str, pages: list[Page], found: set[Line]) -> set[Line]:
    """Titles that head too few pages to be known by their number. They count only in a document
    that has headers on half of its pages, and only if several chapters have them."""
    headings: dict[str, int] = {}
    echoes: dict[Line, str] = {}
    runs: defaultdict[str, dict[int, Line]] = defaultdict(dict)
    for index, page in enumerate(pages):
        end = pages[index + 1].start if index + 1 < len(pages) else len(text)
        headings |= {_chapter_key(h[1]): index for h in _HEADING.finditer(text, page.start, end)}
        line = next((each for each in page.top if not numbers.page_number(each[1])), None)
        if not line or line in found or line[1].startswith("#"):
            continue
        key = _chapter_key(line[1])
        # It repeats a heading of this page, or of one shortly before.
        recent = key in headings and index - headings[key] <= _SHORT_CHAPTER
        if index and recent and len(key) > 1 and line[1][-1] not in ".,;:":
            echoes[line] = key
        elif title := _title_key(line[1]):
            runs[title][index] = line
    # Without a heading to confirm it, the first of a run may be the heading itself, and stays.
    close = {
        title: list(lines.values())
        for title, lines in runs.items()
        if len(lines) > 1 and max(lines) - min(lines) <= 2 * (len(lines) - 1)
    }
    close = close if len(close) > 2 else {}
    headed = len(echoes) + sum(map(len, close.values()))
    headed += sum(not found.isdisjoint(page.top) for page in pages)
    chapters = len({*echoes.values(), *close}) + bool(found)
    if chapters < 2 or headed < (len(pages) - 1) / 2:
        return set()
    return {*echoes, *(line for lines in close.values() for line in lines[1:])}


def _chapter_key(line: str) -> str:
    """A header may have the chapter's number where its heading has not, and the reverse."""
    words = numbers.plain(line).strip()
    number = _CHAPTER_NUMBER.match(words)
    name = _NOT_WORDS.sub("", words[number.end() :]) if number else ""
    return (name or _NOT_WORDS.sub("", words)).lower()


def _joined_to_caption(text: str, page: Page, standards: list[str]) -> Line | None:
    """OCR may run the header and the caption below it into one line: `GB 432—93 续表`."""
    match = _BEFORE_CAPTION.match(text, page.start)
    if match and (number := numbers.header_number(match[1])) and number.digits in standards:
        return match.start(1), match[1]
    return None


def _peeled(
    edge: list[Line], standards: list[str], titles: dict[str, Line | None], top: bool, cover: bool
) -> list[Line]:
    """The header lines at one edge of a page: at most one standard number and one title. A second
    of either belongs to the body."""
    standard: list[Line] = []
    title: list[Line] = []
    for depth, line in enumerate(edge):
        words = line[1]
        if number := numbers.header_number(words):
            digits = number.digits
            # A misread number is accepted only on the page's very first line.
            misread = top and not depth
            if digits not in standards and not (
                misread and any(numbers.one_edit_apart(digits, each) for each in standards)
            ):
                break
            replaces = any(_SUPERSEDES.match(below) for _, below in edge[depth + 1 : depth + 2])
            if standard or cover or (top and replaces):
                break
            standard = [line]
        elif not numbers.page_number(words):
            if title or not titles or not (key := _title_key(words)):
                break
            if titles[key] == line if key in titles else depth or not _misread(key, titles):
                break
            title = [line]
    return standard + title


def _repeated_standards(text: str, pages: list[Page]) -> list[str]:
    seen: Counter[str] = Counter()
    for page in pages[1:]:
        # Only a page's outermost number counts, so that a list of references is ignored.
        for _, words in page.top + page.bottom:
            if number := numbers.header_number(words):
                seen[number.digits] += 1
                break
    # If some number occurs three times or more, one that occurs only twice is a citation.
    if repeated := [digits for digits, count in seen.most_common(32) if count > 2]:
        return repeated
    if not seen:
        return []
    # A short document has few headers, so the number on its cover counts as evidence too.
    own = numbers.header_number(numbers.standard_of(text) or "")
    if own and own.digits in seen:
        return [own.digits]
    return [digits for digits, count in seen.most_common(32) if count == 2]


def _repeated_titles(edges: list[list[Line]]) -> dict[str, Line | None]:
    """Each running title, and the heading that it repeats if there is one."""
    seen: defaultdict[str, dict[int, Line]] = defaultdict(dict)
    for index, edge in enumerate(edges):
        for line in edge:
            if numbers.page_number(line[1]) or numbers.header_number(line[1]):
                continue
            if key := _title_key(line[1]):
                seen[key][index] = line
            break
    titles = {}
    for key, lines in seen.items():
        if len(lines) > 1 and _runs(key, list(lines), len(edges)):
            first, *others = lines.values()
            heading = first[1].startswith("#") and not others[0][1].startswith("#")
            titles[key] = first if heading else None
    return titles


def _runs(key: str, places: list[int], pages: int) -> bool:
    count = len(places)
    if count == 2:
        return (pages <= 3 and places[0] >= pages - 2) or "www" in key or "http" in key
    # A running title is on about every other page, on many pages, or all through one chapter.
    chapter = any(last - first <= 6 for first, last in zip(places, places[3:], strict=False))
    return count >= 0.3 * pages or count >= max(8, 0.1 * pages) or chapter


@lru_cache(2**12)
def _title_key(line: str) -> str | None:
    words = numbers.plain(line)
    if not _PUNCTUATED.search(words) and _CONTENT.search(words):
        return None
    key = _NOT_WORDS.sub("", words)
    # A line of few Han characters may be a table's label; three capitals are a logo.
    long_enough = len(key) > 3 or (len(key) == 3 and key.isascii() and key.isupper())
    return key.lower() if long_enough and not key.isdigit() else None


def _misread(key: str, titles: dict[str, Line | None]) -> bool:
    """Whether the key is a known title with one character misread. A different digit means a
    different title. Limiting the number of titles keeps the time linear."""
    return (
        len(key) > 5
        and len(titles) <= 32
        and any(
            numbers.one_edit_apart(key, title) and _DIGITS.sub("", key) == _DIGITS.sub("", title)
            for title in titles
        )
    )
