"""Turns a PDF into Markdown, unless some of its text can be had only by OCR."""

from itertools import groupby

from corpus_assets.readers.office.pdf.fonts import Fonts
from corpus_assets.readers.office.pdf.legibility import garbled_labels, illegible
from corpus_assets.readers.office.pdf.opening import opened
from corpus_assets.readers.office.pdf.pages import Page, read_pages
from corpus_assets.readers.office.pdf.scans import scanned_pages
from corpus_assets.readers.office.pdf.writing import markdown
from corpus_assets.readers.office.results import Converted, cannot_read, needs_ocr, titled
from corpus_assets.text.standard_numbers import page_number


def page_count(data: bytes) -> int:
    return len(opened(data)[1])


def convert(data: bytes) -> Converted:
    document, found = opened(data)
    fonts = Fonts()
    pages = list(read_pages(found, fonts))
    if scans := scanned_pages(data, pages):
        raise _refusal("the text is in a picture, as in a scan", scans, pages)
    labels = garbled_labels(fonts.faces.values())
    pages = [page.without(labels) for page in pages]
    for evidence, numbers in illegible(pages, [f for f in fonts.faces.values() if f not in labels]):
        raise _refusal(evidence, numbers, pages)
    lines = [{span.text for span in page.spans if not page_number(span.text)} for page in pages]
    repeats = len(pages) > 1 and all(each == lines[0] for each in lines)
    if not any(page.spans for page in pages) or (repeats and len("".join(lines[0])) < 80):
        if any(face.used for face in fonts.faces.values()):
            raise _refusal("the only text is a watermark or a header", [], pages)
        if any(page.pictured or page.shapes for page in pages):
            raise _refusal("there are pictures and no text", [], pages)
        raise cannot_read("its pages are blank")
    # OCR misreads the large type of a cover too often for that to give the title.
    return (Converted if pages[0].from_ocr else titled)(markdown(pages), document.title())


def _refusal(evidence: str, numbers: list[int], pages: list[Page]) -> Exception:
    numbers = numbers or [page.number for page in pages]
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda e: e[1] - e[0])]
    named = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    listed = ", ".join(named[:12]) + ", …" * (len(named) > 12)
    return needs_ocr(f"page{'s' * (len(numbers) > 1)} {listed} of {len(pages)}: {evidence}")
