"""Reads the parts of a DOCX or EPUB file, which is a zip archive, within the limits."""

import io
import posixpath
import re
import zipfile
import zlib
from typing import TypeAlias
from urllib.parse import unquote

from lxml import etree

from corpus_assets.readers.archives import ENCRYPTED, MOST_RATIO, UTF8_NAMES
from corpus_assets.readers.office import limits
from corpus_assets.readers.office.results import cannot_read, too_large

Element: TypeAlias = etree._Element

# A smaller part does no harm, however tightly it is packed.
_SMALL = 8 * 2**20
_NESTED_ENTITY = re.compile(rb"""<!ENTITY[^"'<>]*["'][^"'&]*&(?!#)""")


class Package:
    def __init__(self, data: bytes) -> None:
        # Counted before the archive is opened, since listing a million parts is slow.
        if data.count(b"PK\x01\x02") > limits.MEMBERS:
            raise too_large(f"it has over {limits.MEMBERS:,} parts")
        try:
            self.archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            raise cannot_read("its end is missing, as after a cut-off download") from None
        infos = self.archive.infolist()
        if (size := sum(info.file_size for info in infos)) > limits.UNPACKED_BYTES:
            allowed = limits.in_mib(limits.UNPACKED_BYTES)
            raise too_large(f"it unpacks to {limits.in_mib(size)}, and the limit is {allowed}")
        # Links often differ from the names in their letter case.
        self.parts = {_name(info).lower(): info for info in infos} | {_name(i): i for i in infos}
        self.left = limits.PARSED_BYTES

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.parts

    def read(self, name: str) -> bytes:
        if name not in self:
            raise cannot_read(f"its part `{name}` is missing")
        info = self.parts.get(name) or self.parts[name.lower()]
        if info.flag_bits & ENCRYPTED:
            raise cannot_read("it needs a password. Save it without one")
        # Python unpacks the other methods without a bound.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise cannot_read(f"`{name}` is packed by a method that the format does not allow")
        self.left -= info.file_size
        if self.left < 0:
            raise too_large(f"its text unpacks to over {limits.in_mib(limits.PARSED_BYTES)}")
        if info.file_size > max(_SMALL, MOST_RATIO * info.compress_size):
            raise too_large(f"`{name}` unpacks to over {MOST_RATIO} times its size")
        try:
            # This stops at the stated size. If that is a lie, the checksum is then wrong.
            with self.archive.open(info) as stream:
                data = stream.read(info.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise cannot_read(f"`{name}` is damaged, or is not of its stated size") from None
        # The zeros are those of UTF-16.
        if _NESTED_ENTITY.search(data[: 2**16].replace(b"\0", b"")):
            raise too_large(f"`{name}` nests XML entities, which can expand without bound")
        return data

    def xml(self, name: str) -> Element:
        parser = etree.XMLParser(
            resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
        )
        try:
            root = etree.fromstring(self.read(name).lstrip(b" \t\r\n"), parser)
        except etree.XMLSyntaxError as error:
            raise cannot_read(f"`{name}` is not valid XML: {error.msg}") from None
        if next(root.iter(etree.Entity), None) is not None:
            raise cannot_read(f"`{name}` uses XML entities of its own, which are never expanded")
        return root

    def linked(self, source: str, link: str) -> str:
        """The name of the part that a link in the part `source` leads to."""
        plain, decoded = (
            posixpath.normpath(posixpath.join(posixpath.dirname(source), each)).lstrip("/")
            for each in (link, unquote(link.partition("#")[0]))
        )
        return plain if plain in self else decoded


def _name(info: zipfile.ZipInfo) -> str:
    """Names are in UTF-8, even where the archive does not say so."""
    name = info.filename.replace("\\", "/")
    return name if info.flag_bits & UTF8_NAMES else name.encode("cp437").decode(errors="replace")
