"""Finds the pages whose text is in a picture."""

from collections import Counter

import numpy as np
import pypdfium2 as pdfium

from corpus_assets.readers.office.pdf.edges import pattern_of
from corpus_assets.readers.office.pdf.overflow import CAPTION
from corpus_assets.readers.office.pdf.pages import Page

# A page is looked at in upright strips, so that columns and a skewed scan do no harm.
_PIXELS, _STRIPS = 1200, 8
# Pieces of lines, each as wide as a strip. A full page has 130 to 200.
_FEW_LINES, _SOME_LINES, _MANY_LINES = 8, 24, 70


def own_texts(pages: list[Page]) -> list[str]:
    """Each page's text without what is stamped on many pages, such as a watermark or a header."""
    lines = [dict.fromkeys(span.text for span in page.spans + page.turned) for page in pages]
    seen = Counter(pattern for page in lines for pattern in set(map(pattern_of, page)))
    stamps = {pattern for pattern, count in seen.items() if count > max(1, len(pages) / 3)}
    if sum(map(len, stamps)) > 400:
        stamps = set()
    return ["\n".join(line for line in page if pattern_of(line) not in stamps) for page in lines]


def scanned_pages(data: bytes, pages: list[Page]) -> list[int]:
    # A slide with a title of its own may be filled by a screenshot.
    are_slides = len(pages) > 1 and all(page.width > page.height for page in pages)
    suspects = [
        (page, text)
        for page, text in zip(pages, own_texts(pages), strict=True)
        if _may_be_scan(page, text) and not (text and are_slides)
    ]
    if not suspects:
        return []
    everywhere = len(suspects) == len(pages)
    if everywhere and not any(text for _, text in suspects):
        return [page.number for page in pages]
    found = []
    with pdfium.PdfDocument(data) as document:
        for page, text in suspects:
            is_cover = page.number == 1 or page.number == len(pages) >= 20
            least = _FEW_LINES if everywhere else _MANY_LINES if is_cover else _SOME_LINES
            pixels = _without_text(document[page.number - 1])
            lines = max(_pieces_of_lines(pixels), _pieces_of_lines(pixels.T))
            # A piece of a line has four characters or more, so OCR would have given more text.
            if lines >= max(least, len(text) / 1.5):
                found.append(page.number)
    return found


def _may_be_scan(page: Page, text: str) -> bool:
    if len(text) > 400 or CAPTION.search(text):
        return False
    # Text may also have been turned into outlines.
    return page.pictured > (0.6 if text else 0.25) or page.shapes > max(20, 2 * len(text))


def _without_text(page: pdfium.PdfPage) -> np.ndarray:
    """The page in grey. Its text is not drawn, since that would take the machine's fonts."""
    for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
        pdfium.raw.FPDFPageObj_SetIsActive(text, False)
    scale = _PIXELS / max(page.get_size())
    bitmap = page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False)
    pixels = bitmap.to_numpy().astype(np.int16)
    page.close()
    return pixels.reshape(*pixels.shape[:2], -1)[:, :, 0]


def _pieces_of_lines(pixels: np.ndarray) -> int:
    """Print shows as low bands that are full of sharp edges, with calm bands between them.
    A photograph is calm or busy over far larger areas."""
    edges = np.abs(pixels[:, 2:] - pixels[:, :-2]) > 40
    count = 0
    for strip in np.array_split(edges, _STRIPS, axis=1):
        busy = strip.sum(axis=1)
        floor = np.percentile(busy, 10)
        changes = np.flatnonzero(np.diff(np.r_[False, busy > floor + 0.1 * strip.shape[1], False]))
        for top, bottom in changes.reshape(-1, 2):
            around = busy[max(top - 4, 0) : top + 1].min(), busy[bottom - 1 : bottom + 4].min()
            count += 4 <= bottom - top <= 40 and max(around) < 0.35 * busy[top:bottom].mean()
    return int(count)
