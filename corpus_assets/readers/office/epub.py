"""Turns an EPUB into Markdown, chapter by chapter in the book's own order."""

import re

import webencodings

from corpus_assets.readers.html.markdown import markdown_of
from corpus_assets.readers.html.styles import Sheet, sheet_of
from corpus_assets.readers.office import limits
from corpus_assets.readers.office.package import Element, Package
from corpus_assets.readers.office.results import (
    Converted,
    cannot_read,
    needs_ocr,
    titled,
    too_large,
)

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_DECLARED = re.compile(rb"""(?:<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w-]+)""", re.I)
_PICTURE = re.compile(r"<(?:img|svg|image)\b", re.I)
_SHEET_LINK = re.compile(r"""<link\s[^<>]{0,300}?href=["']([^"'<>]+)""", re.I)
_OWN_SHEET = re.compile(r"<style\b[^<>]*>(?:\s*<!\[CDATA\[|\s*<!--)?([^<]*)", re.I)
_OWN_DOCTYPE = re.compile(r"<!DOCTYPE[^>\[]*\[(.*?)\]\s*>", re.S)
_ENTITY = re.compile(r"""<!ENTITY\s+(\w+)\s+["']([^"'<]{0,40})["']""")
_MARKED = (
    r"""<(a|span)\s[^<>]{{0,300}}(?:epub:type|role)=["'](?:doc-)?{}["'][^<>]{{0,300}}(?<!/)>"""
)
# Each of these numbers would otherwise run into the word before it.
_PAGE_NUMBER = re.compile(_MARKED.format("pagebreak") + r"[^<]{0,12}</\1>")
_NOTE_NUMBER = re.compile(_MARKED.format("noteref") + r"(\w{1,4})</\1>")


def convert(data: bytes) -> Converted:
    package = Package(data)
    if _CONTAINER not in package:
        raise cannot_read("it is a zip archive, but no EPUB")
    root = package.xml(_CONTAINER).find(".//{*}rootfile[@full-path]")
    if root is None:
        raise cannot_read("it does not say where its list of chapters is")
    path = package.linked("", root.get("full-path", ""))
    book = package.xml(path)
    chapters = _chapters(package, path, book)
    if _locked(package).intersection(chapters):
        raise cannot_read("it is locked by DRM")
    texts, pictures = [], 0
    sheets: dict[str, Sheet] = {}
    for name, media in chapters.items():
        if name not in package:
            raise cannot_read(f"its chapter `{name}` is missing")
        html = "<img>" if media.startswith("image/") else _decoded(package.read(name), name)
        texts.append(markdown_of(_prepared(html), _sheet(package, name, html, sheets)))
        pictures += len(texts[-1]) < 20 and bool(_PICTURE.search(html))
    text = "\n\n".join(filter(None, texts))
    # A book of scanned pages may still have a title page and an imprint in text.
    if pictures > len(chapters) / 2 and (not text or (pictures > 2 and len(text) < 200 * pictures)):
        raise needs_ocr(f"{pictures} of its {len(chapters)} chapters are only pictures")
    if not text:
        raise cannot_read("it has no text")
    return titled(text + "\n", book.findtext("{*}metadata//{*}title"))


def _chapters(package: Package, path: str, book: Element) -> dict[str, str]:
    """The name and the media type of each. One that is listed again is read only once."""
    items = {item.get("id"): item for item in book.iterfind("{*}manifest/{*}item")}
    spine = [each.get("idref") for each in book.iterfind("{*}spine/{*}itemref")]
    if len(spine) > limits.MEMBERS:
        raise too_large(f"it lists over {limits.MEMBERS:,} chapters")
    chapters = {}
    for key in spine:
        if (item := items.get(key)) is None:
            raise cannot_read(f"its chapter `{key}` is missing")
        # The navigation page only repeats the headings.
        if "nav" not in item.get("properties", "").split() or len(spine) == 1:
            chapters[package.linked(path, item.get("href", ""))] = item.get("media-type", "")
    return chapters


def _locked(package: Package) -> set[str]:
    """Books without DRM list their fonts here too."""
    if _ENCRYPTION not in package:
        return set()
    listed = package.xml(_ENCRYPTION).iter("{*}CipherReference")
    return {package.linked("", each.get("URI", "")) for each in listed}


def _decoded(data: bytes, name: str) -> str:
    declared = _DECLARED.search(data[:2048])
    label = declared[1].decode().lower() if declared else "utf-8"
    found = webencodings.lookup(label)
    # A declaration that can be read as ASCII is not in UTF-16, and GBK is a part of GB 18030.
    encoding = "utf-8" if not found or "utf" in found.name else found.name.replace("gbk", "gb18030")
    # Converters write UTF-8 and leave the old declaration. Other bytes are rarely valid UTF-8.
    for attempt in ("utf-8", encoding):
        try:
            return webencodings.decode(data, attempt, errors="strict")[0]
        except UnicodeDecodeError:
            continue
    raise cannot_read(f"its chapter `{name}` is not in {encoding}. It may be locked by DRM")


def _sheet(package: Package, chapter: str, html: str, known: dict[str, Sheet]) -> Sheet:
    """Converters often raise an exponent with a class. `known` holds the files already read."""
    sheet: Sheet = {}
    for link in _SHEET_LINK.findall(html):
        name = package.linked(chapter, link)
        if name not in known and name.lower().endswith(".css") and name in package:
            known[name] = sheet_of([package.read(name).decode("utf-8-sig", "replace")])
        sheet |= known.get(name, {})
    return sheet | sheet_of(_OWN_SHEET.findall(html))


def _prepared(html: str) -> str:
    if doctype := _OWN_DOCTYPE.search(html, 0, 2**16):
        # Only short entities without markup are filled in, such as a book's own `&nbsp;`.
        values = dict(_ENTITY.findall(doctype[1]))
        rest = re.sub(r"&(\w+);", lambda name: values.get(name[1], name[0]), html[doctype.end() :])
        html = html[: doctype.start()] + rest
    return _NOTE_NUMBER.sub(r"[\2]", _PAGE_NUMBER.sub("", html))
