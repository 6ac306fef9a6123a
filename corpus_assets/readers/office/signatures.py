"""Tells from its first bytes whether a file is what its name says."""

import re

from corpus_assets.readers.office.results import cannot_read

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OTHERS = {
    rb"%PDF-": "a PDF. Rename it",
    _ZIP: "a zip archive, such as a DOCX or EPUB file",
    _OLD_OFFICE: "in an old Office format, such as .doc. Save it as .docx",
    rb"\{\\rtf": "RTF. Save it as .docx",
    rb"(?is).{0,600}<(?:!doctype html|html|head|body)\b": "a web page, as after a failed download",
    rb"\xff\xd8\xff|\x89PNG|II\*\x00|MM\x00\*": "a picture",
}


def require_kind(data: bytes, kind: str) -> None:
    if not data:
        raise cannot_read("it has no bytes, as after a failed download")
    # A PDF may have some other bytes before its signature.
    if data.startswith(_ZIP) if kind != "pdf" else b"%PDF-" in data[:1024]:
        return
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise cannot_read("it needs a password. Save it without one")
    found = next((name for start, name in _OTHERS.items() if re.match(start, data)), None)
    raise cannot_read(f"it is no {kind.upper()} file" + (f": it is {found}" if found else ""))
