"""Turns a Word document into Markdown, without its headers, footers and comments."""

import email
import email.policy
import posixpath

from corpus_assets.readers.html.markdown import markdown_of
from corpus_assets.readers.html.spacing import PARAGRAPH, finished, hardened, one_line
from corpus_assets.readers.office.docx.body import Writer
from corpus_assets.readers.office.docx.elements import attribute, name_of, number
from corpus_assets.readers.office.docx.numbering import Numbering
from corpus_assets.readers.office.docx.styles import Styles
from corpus_assets.readers.office.package import Element, Package
from corpus_assets.readers.office.results import Converted, cannot_read, needs_ocr, titled

# A picture this high fills most of a page. Word's unit is 1/360,000 of a centimetre.
_PAGE_HIGH = 18 * 360_000
# Programs give these to a document whose author gave it no title.
_NO_TITLES = ("Word Document", "Untitled")


class _Links:
    """The parts that one part links to. Files outside the archive are never among them."""

    def __init__(self, package: Package, source: str) -> None:
        self.package = package
        self.names: dict[str, str] = {}
        folder, file = posixpath.split(source)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        for link in package.xml(listing) if listing in package else ():
            if link.get("TargetMode") != "External":
                name = package.linked(source, link.get("Target", ""))
                # Each is known by its id, and by its type such as `styles`.
                self.names[link.get("Id", "")] = name
                self.names[link.get("Type", "").rpartition("/")[2]] = name

    def xml(self, key: str) -> Element | None:
        name = self.names.get(key, "")
        return self.package.xml(name) if name in self.package else None

    def embedded(self, element: Element) -> str:
        """The text of a SmartArt diagram, or of a web page that a program has put in whole."""
        if name_of(element) == "relIds":
            diagram = self.xml(attribute(element, "dm") or "")
            labels = () if diagram is None else diagram.iter("{*}p")
            return PARAGRAPH.join("".join(t.text or "" for t in p.iter("{*}t")) for p in labels)
        name = self.names.get(attribute(element, "id") or "", "")
        if name.endswith((".mht", ".mhtml")):
            message = email.message_from_bytes(self.package.read(name), policy=email.policy.default)
            if page := message.get_body(("html",)):
                return hardened(markdown_of(page.get_content()))
        if name.endswith((".htm", ".html", ".xhtml")):
            return hardened(markdown_of(self.package.read(name).decode()))
        raise cannot_read("it holds another document. Open it in Word and save it again")


def convert(data: bytes) -> Converted:
    package = Package(data)
    top = _Links(package, "")
    path = top.names.get("officeDocument", "word/document.xml")
    if path not in package or name_of(document := package.xml(path)) != "document":
        raise cannot_read("it is a zip archive, but no Word document")
    links = _Links(package, path)
    writer = Writer(Styles(links.xml("styles")), Numbering(links.xml("numbering")), links.embedded)
    text = finished(PARAGRAPH.join([writer.blocks(document), *_notes(writer, links)]))
    _require_text(text, document)
    properties = top.xml("core-properties")
    title = None if properties is None else properties.findtext("{*}title")
    return titled(text + "\n", None if title in _NO_TITLES else title)


def _notes(writer: Writer, links: _Links) -> list[str]:
    roots = [links.xml("footnotes"), links.xml("endnotes")] if writer.notes else []
    notes = {(name_of(n), attribute(n, "id")): n for r in roots if r is not None for n in r}
    return [
        f"[^{count}]: {one_line(writer.blocks(notes[key], in_cell=True))}"
        for key, count in list(writer.notes.items())
        if key in notes
    ]


def _require_text(text: str, document: Element) -> None:
    pictures = sum(1 for _ in document.iter("{*}blip", "{*}imagedata"))
    heights = [number(each.get("cy"), 0) for each in document.iter("{*}extent")]
    pages = min(pictures, sum(height > _PAGE_HIGH for height in heights))
    if pictures and not text:
        raise needs_ocr(f"it has no text, only pictures ({pictures})")
    if len(text) < 40 * pages:
        raise needs_ocr(f"it has hardly any text beside its pictures of whole pages ({pages})")
    if not text:
        raise cannot_read("it has no text")
