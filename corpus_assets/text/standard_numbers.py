"""Reads a standard's own number, such as `GB/T 13396-2009`, and its page numbers, from OCR text."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

# This follows a `<` or a `{`: `<!-- Page 5 -->`, or marker's `{4}-----`. A pattern that starts
# with those two characters is found fast.
PAGE_COMMENT = (
    r"(?:(?<=<)!--[ \t]{0,4}(?:第|[Pp]age|PAGE)[ \t]{0,4}|(?<=\{)(?<![^\n].)(?=\d{1,9}\}-{10}))"
    r"(?P<page>\d{1,9}|[IVXLivxlⅠ-Ⅻⅰ-ⅻ]{1,7})(?:[ \t]{0,4}页?[ \t]{0,4}-->|\}-{10,100}+)"
)
END_MARKER = r"(?<=<)\|endoftext\|>"
BOUNDARY = re.compile(rf"[<{{](?:{END_MARKER}|{PAGE_COMMENT})")

# No header or footer is longer, which also bounds the patterns' backtracking.
LONGEST_LINE = 120
COVER_CHARS = 1200
VOTING_PAGES = 16

_SHORT_LINE = re.compile(rf"\s*+([^\n]{{1,{LONGEST_LINE}}}+)$", re.M)
_MARKUP = re.compile(r"</?[A-Za-z]{1,6} ?/?>|&[a-z]{2,4}sp;|[*_`#]|^\s*>")
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9/])(?P<prefix>[QT] ?/ ?(?:\d{6} ?)?[A-Z]{2,8}"
    r"|DB[A-Z]? ?\d{2,4} ?/ ?[TZ]?"
    r"|(?:[A-Z]{2,4}|[GCc][Bbsea68]|G B)(?: ?/ ?'?(?:[A-Z]{1,3}|[rtz]|[71](?= )))?)"
    r" ?(?P<serial>[A-Z]?\d(?:[ .]{0,3}\d){0,11}?[A-Z]?)"
    r"(?:(?: ?[-‐-―−一~:][-‐-―−一 ]{0,3}| ?(?=(?:19|20)\d\d))"
    r"(?P<year>(?:1 ?9|2 ?0) ?\d ?\d|(?<![\d])[5-9]\d)|(?! ?[-‐-―−一~:.]))(?![ .]?\d)"
)
_LOOKALIKE = re.compile(r"(?<=\d)[lIOo](?=[-—一\d.]|$)|(?<=[-— .])[lI](?=\d)")
_ADOPTED = re.compile(r"(?: ?/ ?[I1l][SE][O0C][A-Z\d .:/-]*)?[ .]*")
_AFTER_OWN = re.compile(r" ?(?:$|代替|/|\(|eqv|idt|neq|mod)", re.I)
_BEFORE_OTHER = re.compile(r"代替|eqv|idt|neq|[(见照按用合据]\s*$", re.I)
_BARE = re.compile(r"\d[\d. ]+[-—一]+ ?(?:[5-9]\d|(?:19|20)\d\d)")
_BANNER = re.compile(r".{0,30}(?:国家|行业|地方|企业|团体|军用|[部司会])标准")
_BANNER_END = re.compile(r"标 {0,4}准(?![\u3000-\u9fff，])")
_NUMBER_HINT = re.compile(r"\d\d")
# A quick way to rule out most lines: a Han character that no page or standard number contains.
_PROSE = re.compile(r"(?![第页共])[\u4e01-\u9fff]")
_NO_STANDARD = {"ICS", "UDC", "CCS", "ISBN", "ISSN", "AC", "DC"}

_ROMAN = {
    tens + ones: 10 * ten + one
    for ten, tens in enumerate(["", "X", "XX", "XXX", "XL"])
    for one, ones in enumerate(["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"])
    if ten or one
}
_PRINTED = re.compile(
    r"(?:共\d+页,?)?第(\w+?)页(?:[,/]?\(?共\d+页\)?)?|PAGE(\d+)(?:(?:OF|/)\d+)?"
    r"|[-‐-―−一·•]+([\dIVXL]+)[-‐-―−一·•]+|(?P<bare>[1-9]\d*|[IVXL]+)"
)


class StandardNumber(NamedTuple):
    prefix: str
    serial: str
    year: str

    def __str__(self) -> str:
        return f"{self.prefix} {self.serial}-{self.year}".rstrip("-")

    @property
    def digits(self) -> str:
        """The digits that identify the standard, since OCR misreads letters and loses points."""
        return self.serial.replace(".", "") + self.year


class PageNumber(NamedTuple):
    value: int
    roman: bool
    # True without dashes or words around the number, in which case it may not be a page number.
    bare: bool = True


def page_label(comment: re.Match[str]) -> str:
    """The number in a match of `PAGE_COMMENT`. marker counts its pages from 0."""
    return str(int(comment["page"]) + 1) if comment[0][0] == "{" else comment["page"]


def plain(line: str) -> str:
    """The line without Markdown's marks, tags and full-width forms."""
    return " ".join(_MARKUP.sub(" ", unicodedata.normalize("NFKC", line)).split())


@lru_cache(2**12)
def page_number(line: str) -> PageNumber | None:
    """The number of a line that has nothing else, such as `5`, `Ⅳ`, `— 5 —` or `第 5 页`."""
    if _PROSE.search(line):
        return None
    words = plain(line).upper()
    if re.search(r"\d \d", words) or not (match := _PRINTED.fullmatch(words.replace(" ", ""))):
        return None
    figures, bare = match[match.lastindex or 0], bool(match["bare"])
    if figures.isdecimal():
        return PageNumber(int(figures), False, bare)
    return PageNumber(_ROMAN[figures], True, bare) if figures in _ROMAN else None


@lru_cache(2**12)
def header_number(line: str) -> StandardNumber | None:
    """The standard number of a line that has nothing else, as a running header has."""
    if _PROSE.search(line):
        return None
    words = _readable(line)
    match = _NUMBER.match(words)
    return _parsed(match) if match and _ADOPTED.fullmatch(words, match.end()) else None


def top_lines(page: str, most: int) -> list[str]:
    lines = page[:COVER_CHARS].split("\n", 3 * most)[: 3 * most]
    return [line for each in lines if (line := each.strip())][:most]


def header_of(page: str) -> StandardNumber | None:
    """The number on the page's first line, or on its second below a page number or a fence."""
    start = 0
    for _ in range(2):
        if not (match := _SHORT_LINE.match(page, start)):
            break
        line, start = match[1], match.end()
        if found := header_number(line):
            return found
        if not line.startswith("```") and not page_number(line):
            break
    return None


def has_banner(page: str) -> bool:
    """Whether the page opens as covers do, with a line such as 中华人民共和国国家标准."""
    for match in _BANNER_END.finditer(page, 0, 300):
        start = page.rfind("\n", 0, match.start()) + 1
        line = page[start : start + LONGEST_LINE].partition("\n")[0]
        if _is_banner(line) and len(top_lines(page[:start], 6)) < 6:
            return True
    return False


@lru_cache(2**10)
def _is_banner(line: str) -> bool:
    words = plain(line).replace(" ", "")
    match = _BANNER.match(words)
    if not match or re.search(r"^(?!-中华)[-\d|]|[本的和按照应与,](?<!共和)", match[0]):
        return False
    return not re.match(r"[\u3000-\u9fff,]", words[match.end() :])


def cover_number(page: str) -> StandardNumber | None:
    """The page's own number: neither one that it replaces, nor one that it cites."""
    banner = has_banner(page)
    for line in top_lines(page, 12 if banner else 4):
        if len(line) > LONGEST_LINE or not _NUMBER_HINT.search(line):
            continue
        words = _readable(line)
        if banner and _BARE.fullmatch(words) and "国家标准" in page[:300]:
            words = f"GB {words}"  # the letters are a logo, which OCR may skip
        if not (match := _NUMBER.search(words)) or (match.start() and not banner):
            continue
        own = not _BEFORE_OTHER.search(words[: match.start()])
        if own and _AFTER_OWN.match(words, match.end()) and (found := _parsed(match)):
            return found
    return None


def standard_of(text: str) -> str | None:
    """A document's own number, such as `GB/T 13396-2009`, by a vote of its cover and headers."""
    pieces = BOUNDARY.split(text[: 2**17], 2 * VOTING_PAGES)[::2]
    pages = [page for page in pieces if page and not page.isspace()]
    if not pages:
        return None
    return voted(cover_number(pages[0]), [header_of(page) for page in pages[1:VOTING_PAGES]])


def voted(cover: StandardNumber | None, headers: list[StandardNumber | None]) -> str | None:
    # The cover comes first to win a tie. One header alone may be a citation.
    seen = [number for number in (cover, *headers) if number]
    for digits, votes in Counter(number.digits for number in seen).most_common(1):
        if votes > 1 or cover:
            spellings = Counter(number for number in seen if number.digits == digits)
            return str(spellings.most_common(1)[0][0])
    return None


def without_year(standard: str) -> str:
    """The standard's number without its year, which is the same for all its editions."""
    return re.sub(r"-\d{4}$", "", standard)


def one_edit_apart(first: str, second: str) -> bool:
    """Whether at most one character was misread, lost or added."""
    short, long = sorted((first, second), key=len)
    if len(long) - len(short) > 1:
        return False
    same = next((at for at, char in enumerate(short) if char != long[at]), len(short))
    return short[same + (len(short) == len(long)) :] == long[same + 1 :]


@lru_cache(2**12)
def _readable(line: str) -> str:
    return _LOOKALIKE.sub(lambda match: "0" if match[0] in "Oo" else "1", plain(line))


def _parsed(match: re.Match[str]) -> StandardNumber | None:
    body, slash, kind = re.sub("[ ']", "", match["prefix"]).partition("/")
    if re.fullmatch(r"[GCc][bsea68]|cB", body):
        body = "GB"
    kind = "T" if kind in ("r", "7", "1") else kind.upper()
    year = (match["year"] or "").replace(" ", "")
    # Without a year, only a prefix tells a standard from a part's name such as `RS 485`.
    if body in _NO_STANDARD or not (year or body == "GB" or kind == "T" or body in ("Q", "T")):
        return None
    year = f"19{year}" if len(year) == 2 else year
    return StandardNumber(body + slash + kind, match["serial"].replace(" ", ""), year)
