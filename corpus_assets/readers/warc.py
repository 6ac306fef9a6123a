"""Takes the captures out of a WARC, WET or ARC file. It reads the container, and no page."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import brotli
import pyzstd
from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParser

from corpus_assets.core.reader import BrokenFileError, Problem
from corpus_assets.readers.streams import DAMAGED, LARGEST_DOCUMENT, InputFile, suffix_of
from corpus_assets.readers.web_pages import GZIP

# The other records describe the crawl: its requests, its logs, and pages that had not changed.
CAPTURES = ("response", "resource", "conversion")
HTTP = StatusAndHeadersParser([], verify=False)


@dataclass(frozen=True)
class Capture:
    fields: dict[str, str | None]
    status: str | None  # None where the record is no answer of a web server
    content_type: str
    body: bytes  # one byte over `LARGEST_DOCUMENT` stands for all the rest


def captures(file: InputFile) -> Iterator[Capture | Problem]:
    """If the file is damaged, the last item says so."""
    url = None
    try:
        with _opened(file) as stream:
            records = _Records(_Eager(stream), no_record_parse=True)
            for record in records:
                url = _url(record)
                block = _block(record)
                is_page = record.rec_type in CAPTURES and re.match("https?:|file:", url or "", re.I)
                url = None
                overruns, damage = records.finish_record()
                if is_page:
                    yield _capture(record, block, overruns)
                if damage:
                    raise damage
    except ArchiveLoadFailed:
        yield Problem("unreadable_file", "what follows is no WARC record")
    except BrokenFileError as error:
        yield Problem("unreadable_file", f"{error}, in the record of {url}" if url else str(error))


def _opened(file: InputFile) -> Any:
    if not file.path.stat().st_size:
        raise BrokenFileError("it has no bytes, as after a failed download")
    # Unlike Arrow's, Python's gzip gives all that stands before a cut.
    if suffix_of(file.path) == ".gz":
        return gzip.GzipFile(fileobj=file.path.open("rb"))
    return file.open_bytes()


class _Records(ArchiveIterator):
    # warcio would print this warning to the terminal.
    INC_RECORD = ""

    def finish_record(self) -> tuple[bool, BrokenFileError | None]:
        """Whether the record goes on beyond its stated length, and any damage that follows it."""
        before = self.err_count
        try:
            self.read_to_end()
            # The rest of such a record is passed over, so that it costs no other.
            while self.err_count > before and self._is_within_a_warc_record():
                self.next_line = self.reader.readline()
        except BrokenFileError as error:
            return self.err_count > before, error
        return self.err_count > before, None

    def _is_within_a_warc_record(self) -> bool:
        line = self.next_line
        return self.known_format == "warc" and bool(line) and not re.match(rb"WARC/\d\.\d", line)


class _Eager:
    """Hands on what it has before it fails, and fails in a way that warcio does not swallow."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.tell = stream, stream.tell

    def read(self, size: int = -1) -> bytes:
        try:
            return self.stream.read1(size)
        except EOFError:
            raise BrokenFileError("it is cut short") from None
        except (*DAMAGED, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise BrokenFileError(str(error)) from None


def _block(record: Any) -> bytes:
    # warcio takes any line of five words for an ARC record's.
    if record.format == "arc" and not record.rec_headers.get("length").isdecimal():
        raise ArchiveLoadFailed("no length")
    # It also gives a cut record without a word, so its length is checked here.
    if record.format != "arc" and not record.rec_headers.get("Content-Length"):
        raise BrokenFileError("it is cut short")
    block = record.raw_stream.read(LARGEST_DOCUMENT + 1)
    while record.raw_stream.read(2**20):
        pass
    if record.raw_stream.limit:
        raise BrokenFileError("it is cut short")
    return block


def _capture(record: Any, block: bytes, overruns: bool) -> Capture:
    header = record.rec_headers.get
    fields = {
        "url": _url(record),
        "crawled": header("WARC-Date") or header("archive-date"),
        "record_id": header("WARC-Record-ID"),
        "truncated": header("WARC-Truncated") or ("unspecified" if overruns else None),
    }
    if record.rec_type != "response" or not block.startswith(b"HTTP/"):
        return Capture(fields, None, record.content_type or "", block)
    stream = io.BytesIO(block)
    http = HTTP.parse(stream)
    # An interim answer, such as "100 Continue", stands before the real one.
    while http.get_statuscode().startswith("1") and block.startswith(b"HTTP/", stream.tell()):
        http = HTTP.parse(stream)
    body = block if len(block) > LARGEST_DOCUMENT else _payload(stream, http)
    content_type = http.get("Content-Type") or header("WARC-Identified-Payload-Type") or ""
    return Capture(fields, http.get_statuscode(), content_type, body)


def _url(record: Any) -> str | None:
    return record.rec_headers.get("uri" if record.format == "arc" else "WARC-Target-URI")


def _payload(stream: BinaryIO, http: Any) -> bytes:
    chunked = "chunked" in (http.get("Transfer-Encoding") or "").lower()
    body = ChunkedDataReader(stream).read() if chunked else stream.read()
    # warcio would unpack without a limit.
    limit = LARGEST_DOCUMENT + 1
    packing = (http.get("Content-Encoding") or "").strip().lower()
    # Some servers and crawlers lose the header. A file that is a download stays as it is.
    if body.startswith(GZIP) and (http.get("Content-Type") or "text/").lower().startswith("text/"):
        packing = "gzip"
    try:
        match packing:
            case "gzip" | "x-gzip" | "deflate":
                headed = body[:1] in (b"\x1f", b"\x78") or packing != "deflate"
                return zlib.decompressobj(47 if headed else -15).decompress(body, limit) or body
            case "br":
                return brotli.Decompressor().process(body, output_buffer_limit=limit) or body
            case "zstd":
                return pyzstd.ZstdDecompressor().decompress(body, limit) or body
    except (*DAMAGED, brotli.error):
        pass  # some crawlers unpack the page and keep the header
    return body
