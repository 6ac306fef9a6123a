"""The readers of web pages: HTML files and crawls."""

import re
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from corpus_assets.core.reader import Problem, ReaderInput, Records
from corpus_assets.engine.threads import Threads
from corpus_assets.readers.formats import RawFormat
from corpus_assets.readers.streams import LARGEST_DOCUMENT, InputFile, too_large
from corpus_assets.readers.web_pages import LARGEST_PAGE, other_type, page_record

if TYPE_CHECKING:
    from corpus_assets.readers.warc import Capture

PAGE_COLUMNS = ("url", "title", "date")
HTML_TYPES = ("text/html", "application/xhtml+xml")
TEXT_TYPES = ("text/plain", "text/markdown")
# What servers say when they do not know.
NO_TYPES = ("", "application/octet-stream", "no-type", "unknown")
LOOKS_LIKE_HTML = re.compile(rb"<(?:!doctype html|html|head|body)\b", re.I)


class Html(RawFormat):
    extensions: ClassVar = (".html", ".htm", ".xhtml", ".shtml")
    version: ClassVar = 2
    whole_file: ClassVar = True
    columns: ClassVar = PAGE_COLUMNS

    def records(self, file: ReaderInput) -> Records:
        assert isinstance(file, InputFile)
        with file.open_bytes() as stream:
            record = page_record(stream.read(LARGEST_PAGE + 1), file.extractor, file.encoding)
        if not isinstance(record, Problem):
            record[file.text_field] = record.pop("text")
        yield 1, record

    def fields(self, file: InputFile) -> list[str]:
        return [file.text_field, *PAGE_COLUMNS]


class Warc(RawFormat):
    extensions: ClassVar[tuple[str, ...]] = (".warc", ".arc")
    columns: ClassVar = PAGE_COLUMNS
    place: ClassVar = "capture"
    version: ClassVar = 3

    def records(self, file: ReaderInput) -> Records:
        from corpus_assets.readers.warc import captures

        assert isinstance(file, InputFile)
        # Each thread has its own process to parse in, so one large file can use every core.
        with Threads(file.threads) as threads:
            yield from enumerate(threads.in_order(partial(_record, file), captures(file)), 1)

    def fields(self, file: InputFile) -> list[str]:
        return ["text", "id", *PAGE_COLUMNS, "crawled", "record_id", "truncated"]


class Wet(Warc):
    extensions: ClassVar = (".wet",)


def _record(file: InputFile, capture: "Capture | Problem") -> dict[str, Any] | Problem:
    if isinstance(capture, Problem):
        return capture
    day = re.match(r"(\d{4})-?(\d\d)-?(\d\d)(?=T|\d{6}|$)", capture.fields["crawled"] or "")
    known = capture.fields | {"id": capture.fields["url"], "date": day and "-".join(day.groups())}
    record = _content(file, capture)
    found = record.fields if isinstance(record, Problem) else record
    fields = known | {name: value for name, value in found.items() if value is not None}
    return record._replace(fields=fields) if isinstance(record, Problem) else fields


def _content(file: InputFile, capture: "Capture") -> dict[str, Any] | Problem:
    from corpus_assets.readers.html.charset import decoded

    url, body = capture.fields["url"] or "", capture.body
    kind = capture.content_type.partition(";")[0].strip().lower()
    if capture.status not in (None, "200", "203"):
        return Problem("not_a_page", f"the server answered {capture.status}")
    if kind in HTML_TYPES or (kind in NO_TYPES and LOOKS_LIKE_HTML.search(body[:1024])):
        return page_record(body, file.extractor, file.encoding, capture.content_type, url)
    if kind not in TEXT_TYPES:
        return Problem("not_a_page", f"its type is {kind[:80] or 'not given'}")
    if capture.status and url.partition("?")[0].endswith("/robots.txt"):
        return Problem("not_a_page", "it is the site's robots.txt")
    if len(body) > LARGEST_DOCUMENT:
        return too_large()
    if capture.status and LOOKS_LIKE_HTML.match(body[:1024].lstrip()):
        return page_record(body, file.extractor, file.encoding, capture.content_type, url)
    # A WET file's text was converted to UTF-8, whatever a line of it may say.
    content_type = capture.content_type if capture.status else f"{kind}; charset=utf-8"
    text = other_type(body) or decoded(body, content_type, file.encoding)
    return text if isinstance(text, Problem) else {"text": text}
