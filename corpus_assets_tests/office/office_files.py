"""Makes PDF, DOCX and EPUB files, and reads them as a build does."""

import io
import zipfile

import pypdfium2
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from corpus_assets.core.reader import Problem
from corpus_assets.readers.office import Docx, Epub, Pdf

# This font is not embedded, so a parser that relied on the machine's fonts would show it.
SONG = "STSong-Light"
pdfmetrics.registerFont(UnicodeCIDFont(SONG))
WIDTH, HEIGHT = 595, 842
_SUBJECTS = ("The miller", "A surveyor", "Her neighbour", "The ferryman", "One apprentice")
_DEEDS = ("measured the water", "repaired the gate", "counted the sacks", "walked the towpath")
_TIMES = ("before the frost came", "while the river was low", "on the morning of the fair")


class _File:
    name, text_field, text_fields = "file", "text", ("text",)

    def __init__(self, data):
        self.data = data

    def open_bytes(self):
        return io.BytesIO(self.data)


def read(kind, data):
    [(line, record)] = {"pdf": Pdf, "docx": Docx, "epub": Epub}[kind]().records(_File(data))
    assert line == 1
    return record


def text_of(kind, data):
    record = read(kind, data)
    assert not isinstance(record, Problem), record
    return record["text"]


def refusal(kind, data):
    record = read(kind, data)
    assert isinstance(record, Problem), record
    return f"{record.reason}: {record.cause}"


def prose(seed, sentences=6):
    return " ".join(
        f"{_SUBJECTS[n % 5]} {_DEEDS[n % 4]} {_TIMES[n % 3]}."
        for n in range(7 * seed, 7 * seed + sentences)
    )


def pdf(*pages, **options):
    """Each page is a function that draws on a canvas, or a list of them."""
    out = io.BytesIO()
    canvas = Canvas(out, (WIDTH, HEIGHT), **options)
    for page in pages:
        for draw in page if isinstance(page, list) else [page]:
            canvas.saveState()
            draw(canvas)
            canvas.restoreState()
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def lines(texts, x=60, y=740, font="Helvetica", size=10, **options):
    def draw(canvas):
        canvas.setFont(font, size)
        for at, text in enumerate([texts] if isinstance(texts, str) else texts):
            canvas.drawString(x, y - 1.3 * size * at, text, **options)

    return draw


def wrapped(text, width=470):
    found = [""]
    for word in text.split():
        if pdfmetrics.stringWidth(f"{found[-1]} {word}", "Helvetica", 10) > width:
            found.append("")
        found[-1] = f"{found[-1]} {word}".strip()
    return found


def full_page(seed, **options):
    return lines(wrapped(prose(seed, 60)), **options)


def picture(image):
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, WIDTH, HEIGHT)


def scan(page, angle=0):
    image = pypdfium2.PdfDocument(pdf(page))[0].render(scale=1.5, grayscale=True).to_pil()
    return picture(image.rotate(angle, fillcolor=255))


def zipped(parts, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


_OPEN_XML = "http://schemas.openxmlformats.org"
_NAMESPACES = (
    f'xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main" '
    f'xmlns:m="{_OPEN_XML}/officeDocument/2006/math" '
    f'xmlns:r="{_OPEN_XML}/officeDocument/2006/relationships" '
    f'xmlns:a="{_OPEN_XML}/drawingml/2006/main" '
    f'xmlns:mc="{_OPEN_XML}/markup-compatibility/2006"'
)


def docx_parts(body, **others):
    """`others` are the contents of parts such as `styles` and `footnotes`."""
    links = "".join(
        f'<Relationship Id="{name}" Type="{_OPEN_XML}/{name}" Target="{name}.xml"/>'
        for name in others
    )
    contents = {"document": f"<w:body>{body}</w:body>", **others}
    parts = {f"word/{n}.xml": f"<w:{n} {_NAMESPACES}>{c}</w:{n}>" for n, c in contents.items()}
    return parts | {"word/_rels/document.xml.rels": f"<Relationships>{links}</Relationships>"}


def docx(body, **others):
    return zipped(docx_parts(body, **others))


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, settings=""):
    content = content if content.startswith("<") else run(content)
    return f"<w:p><w:pPr>{settings}</w:pPr>{content}</w:p>"


def epub_parts(chapters, spine=None):
    """`chapters` are files by name. The spine lists links to them, by default to each in turn."""
    spine = list(chapters) if spine is None else spine
    ids = {link: f"c{at}" for at, link in enumerate(dict.fromkeys(spine))}
    items = "".join(f'<item id="{key}" href="{link}"/>' for link, key in reversed(ids.items()))
    order = "".join(f'<itemref idref="{ids[link]}"/>' for link in spine)
    return {
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata><title>The Mill'
        f"</title></metadata><manifest>{items}</manifest><spine>{order}</spine></package>",
    } | {f"book/{name}": content for name, content in chapters.items()}


def epub(chapters, spine=None):
    return zipped(epub_parts(chapters, spine))
