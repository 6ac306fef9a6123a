"""Opens a PDF, and refuses one that is cut short, locked or made to fill the memory."""

import io
import logging
import re
import zlib
from itertools import islice

from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError, PDFPasswordIncorrect
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import LITERALS_FLATE_DECODE, PDFStream, dict_value, resolve1
from pdfminer.utils import decode_text

from corpus_assets.readers.office import limits
from corpus_assets.readers.office.results import cannot_read, too_large

# It warns of every oddity, such as a colour that it does not know.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)

_OBJECT = re.compile(rb"\d \d+ obj\b")
# Programs put such things where the title belongs.
_NO_TITLE = re.compile(r"(?i)^microsoft |untitled|^无标题|\.[a-z]\w{1,3}$|^[\W\d_]*$|[\x00-\x1f]")


class Document(PDFDocument):
    """Checks each stream before pdfminer unpacks it. pdfminer has no limit of its own, and takes a
    damaged stream for an empty one."""

    def __init__(self, data: bytes) -> None:
        self.checked: set[int] = set()
        self.damaged: set[int] = set()
        super().__init__(PDFParser(io.BytesIO(data)))

    def getobj(self, objid: int) -> object:
        found = super().getobj(objid)
        if isinstance(found, PDFStream) and objid not in self.checked:
            self.checked.add(objid)
            if "Width" not in found and not _unpacks(found):
                self.damaged.add(objid)
        return found

    def title(self) -> str | None:
        stated = resolve1(self.info[0].get("Title")) if self.info else None
        # Other bytes than these are in an encoding that the file does not name.
        if isinstance(stated, bytes) and (stated.isascii() or stated.startswith(b"\xfe\xff")):
            title = decode_text(stated).strip("\0 ")
            return None if _NO_TITLE.search(title) else title
        return None


def _unpacks(stream: PDFStream) -> bool:
    data = stream.rawdata or b""
    if stream.decipher and data:
        data = stream.decipher(stream.objid or 0, stream.genno or 0, data, stream.attrs)
    for name, _ in stream.get_filters():
        if name not in LITERALS_FLATE_DECODE:
            break
        try:
            # This skips the header and the checksum, which harmless files often get wrong.
            data = zlib.decompressobj(-15).decompress(data[2:], limits.PARSED_BYTES + 1)
        except zlib.error:
            return False
        if len(data) > limits.PARSED_BYTES:
            raise too_large(f"a stream in it unpacks to over {limits.in_mib(limits.PARSED_BYTES)}")
    return True


def opened(data: bytes) -> tuple[Document, list[PDFPage]]:
    end = data.rfind(b"%%EOF")
    if end < 0 or _OBJECT.search(data, end):
        raise cannot_read("its end is missing, as after a cut-off download")
    try:
        document = Document(data[data.find(b"%PDF-") :])
    except PDFPasswordIncorrect:
        raise cannot_read("it needs a password. Save it without one") from None
    except PDFEncryptionError:
        raise cannot_read("it is locked by DRM or by a certificate") from None
    pages = list(islice(PDFPage.create_pages(document), limits.PAGES + 1))
    if len(pages) > limits.PAGES:
        raise too_large(f"it has over {limits.PAGES:,} pages. Split it.")
    stated = resolve1(dict_value(document.catalog.get("Pages")).get("Count"))
    if isinstance(stated, int) and len(pages) < stated:
        raise cannot_read(f"it is damaged: only {len(pages)} of its {stated} pages were found")
    for number, page in enumerate(pages, 1):
        streams = [resolve1(each) for each in page.contents]
        if any(not isinstance(s, PDFStream) or s.objid in document.damaged for s in streams):
            raise cannot_read(f"page {number} is damaged")
    return document, pages
