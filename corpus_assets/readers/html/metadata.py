"""The title, the date and the address that a page states."""

import datetime
import html
import json
import re
from typing import NamedTuple
from urllib.parse import urljoin

from ahocorasick_rs import BytesAhoCorasick

from corpus_assets.readers.html import scan, tags
from corpus_assets.readers.html.outline import Outline, places, plain

# A page has dozens of <meta> and <link> tags, and only a few are worth parsing.
_WANTED = BytesAhoCorasick(
    b"og:title og:type og:url canonical date Date DATE _time dcterms".split()
)
_ATTRIBUTE = re.compile(r"""\s([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
# Most stated addresses are whole, and `urljoin` would be slow to give them back as they are.
_PLAIN_ADDRESS = re.compile(r"https?://[\w.-]+(?:/[\w./%~-]*)?", re.ASCII)
_DATE_NAMES = (
    *("article:published_time", "datepublished", "og:published_time", "og:release_date"),
    *("pubdate", "publishdate", "publish_date", "publish-date", "publication_date"),
    *("citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued"),
    *("dc.date", "dcterms.date", "dcterms.created", "datecreated", "date"),
)
_SCHEMA_DATE = re.compile(rb'"datePublished"\s*:\s*"([^"]{8,40})"')
_SCHEMA_ARTICLE = re.compile(rb'"@type"\s*:\s*\[?\s*"(?:\w*Article|BlogPosting)"')
_SCHEMA_BODY = re.compile(rb'"articleBody"\s*:\s*("(?:[^"\\]++|\\.)*+")')
_DATETIME = re.compile(rb"""datetime=["']?(\d{4}-\d\d-\d\d)""")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(
        r"(?<!\d)(?P<year>(?:19|20)\d\d) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?!\d)"
    ),
    re.compile(rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})"),
    re.compile(rf"\b{_DAY} {_MONTH},? (?P<year>\d{{4}})"),
]
# A date in the text is the page's own only if it is in a short line just below the headline.
_DATELINE_REACH = 400
_DATELINE_SIZE = 200


class Stated(NamedTuple):
    title: str | None
    date: str | None
    url: str | None
    is_article: bool
    is_thread: bool
    # The text of the article, if the page repeats it in JSON-LD.
    body: str


def _date_in(text: str) -> str | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            month = found["month"]
            number = int(month) if month.isdecimal() else _MONTHS.index(month) + 1
            try:
                date = datetime.date(int(found["year"]), number, int(found["day"]))
            except ValueError:
                continue
            # Some software writes one of these where it has no date.
            if date.year > 1 and date != datetime.date(1970, 1, 1):
                return date.isoformat()
    return None


def _meta_values(page: Outline) -> dict[str, str]:
    values: dict[str, str] = {}
    for tag in filter(_WANTED.find_matches_as_indexes, page.opening_tags(page.is_a(tags.META))):
        pairs = _ATTRIBUTE.findall(tag[:3000].decode(errors="ignore"))
        attributes = {key.lower(): "".join(value) for key, *value in pairs}
        value = attributes.get("content") or attributes.get("href") or ""
        for key in ("property", "name", "itemprop", "rel"):
            if key in attributes and value.strip():
                values.setdefault(attributes[key].lower(), value.strip())
    return values


def _schema(page: Outline) -> bytes:
    """The page's descriptions of itself in JSON-LD. They are searched, as many are not valid."""
    scripts = places(page.has_tag("script"))
    openings = zip(scripts.tolist(), page.opening_tags(scripts), strict=True)
    return b"".join(page.html_of(script) for script, tag in openings if b"ld+json" in tag)


def _article_body(schema: bytes) -> str:
    found = _SCHEMA_BODY.search(schema)
    try:
        return json.loads(found[1], strict=False).encode(errors="ignore").decode() if found else ""
    except ValueError:
        return ""


def _address(stated: str, base: str | None) -> str | None:
    if _PLAIN_ADDRESS.fullmatch(stated):
        return stated
    try:
        # `html.unescape` would read the "&copy" of "?a=1&copy=2" as a sign.
        address = urljoin(base or "", re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), stated))
    except ValueError:
        return None
    return address if stated and address.startswith(("http://", "https://")) else None


def stated_in(page: Outline, url: str | None) -> Stated:
    schema, values = _schema(page), _meta_values(page)
    title = plain(values.get("og:title", "").encode())
    # A drawing can have a <title> too.
    titles = places(page.has_tag("title") & ~page.has_tag("svg")[page.parent])
    if not title and len(titles):
        title = plain(page.html_of(titles[0])[:2000])
    if not title and len(headings := places(page.has_tag("h1"))):
        title = page.plain_text_of(headings[0])
    dates = [values[name] for name in _DATE_NAMES if name in values]
    if in_schema := _SCHEMA_DATE.search(schema):
        dates.insert(0, in_schema[1].decode(errors="ignore"))
    return Stated(
        title or None,
        next(filter(None, map(_date_in, dates)), None),
        _address(values.get("canonical", ""), url) or _address(values.get("og:url", ""), url),
        values.get("og:type") == "article" or _SCHEMA_ARTICLE.search(schema) is not None,
        b"DiscussionForumPosting" in schema or b"QAPage" in schema,
        _article_body(schema),
    )


def date_below(page: Outline, headline: int) -> str | None:
    """The date in the byline, for a page whose metadata has none."""
    starts, ends = page.columns[scan.TEXT_START], page.columns[scan.TEXT_END]
    first = page.after[headline]
    last = min(starts.searchsorted(ends[headline] + _DATELINE_REACH), first + 100)
    for element in range(first, last):
        if page.own[element] and page.own[page.block[element]] < _DATELINE_SIZE:
            in_tag = _DATETIME.search(page.opening_tag(element))
            text = plain(in_tag[1] if in_tag else page.text_of(element)[:_DATELINE_SIZE])
            if "。" not in text and (date := _date_in(text)):
                return date
    return None
