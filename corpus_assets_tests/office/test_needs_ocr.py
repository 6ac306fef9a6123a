"""Which PDFs need OCR, and which only look as if they did."""

import codecs

import numpy as np
import pytest
from PIL import Image

from corpus_assets_tests.office.office_files import (
    SONG,
    full_page,
    lines,
    pdf,
    picture,
    prose,
    refusal,
    scan,
    text_of,
    wrapped,
)

STAMP = lines("Downloaded from the library of the River Society", y=20)


def photograph(seed):
    rng = np.random.default_rng(seed)
    blotches = Image.fromarray(rng.integers(0, 255, (30, 20), np.uint8)).resize((600, 850))
    grainy = np.asarray(blotches) + rng.normal(0, 15, (850, 600))
    return picture(Image.fromarray(grainy.clip(0, 255).astype(np.uint8)))


def watermark(canvas):
    canvas.rotate(45)
    lines("SAMPLE", 400, 100, size=60)(canvas)


@pytest.mark.parametrize(
    ("make", "pages"),
    [
        (lambda: [scan(full_page(1)), scan(full_page(2))], "pages 1-2 of 2"),
        (lambda: [[scan(full_page(1)), STAMP]], "page 1 of 1"),
        (lambda: [[scan(full_page(n)), STAMP] for n in range(3)], "pages 1-3 of 3"),
        (lambda: [full_page(1), scan(full_page(2), 1.5), full_page(3)], "page 2 of 3"),
        (lambda: [full_page(1), scan(full_page(2), 90)], "page 2 of 2"),
        (lambda: [scan(full_page(1)), full_page(2)], "page 1 of 2"),
    ],
    ids=["all", "one stamped", "all stamped", "askew", "sideways", "first"],
)
def test_scanned_pages_are_named(make, pages):
    assert refusal("pdf", pdf(*make())).startswith(f"needs_ocr: {pages}: the text is in a picture")


@pytest.mark.parametrize("pages", [[watermark], [STAMP, STAMP, STAMP]])
def test_a_watermark_is_no_text(pages):
    assert "needs_ocr" in (cause := refusal("pdf", pdf(*pages))) and "watermark" in cause


@pytest.mark.parametrize(
    "make",
    [
        lambda: [photograph(1), full_page(1)],
        lambda: [scan(lines(["THE MILL", "A History"], 150, 600, size=30)), full_page(1)],
        lambda: [full_page(1), [], full_page(2)],
        lambda: [full_page(1), scan([]), full_page(2)],
        lambda: [full_page(1), photograph(1), full_page(2)],
        lambda: [full_page(1), [scan(full_page(2)), lines("Figure 2. The lease", y=30)]],
        lambda: [[photograph(n), lines(prose(n, 1), size=16)] for n in range(1, 4)],
        lambda: [lines(prose(1, 1))],
        lambda: [[scan(full_page(n)), full_page(n, mode=3)] for n in (1, 2)],
    ],
    ids=["cover", "title", "blank", "blank scan", "photo", "figure", "slides", "one line", "OCR"],
)
def test_what_is_whole_is_kept(make):
    assert prose(1, 1) in text_of("pdf", pdf(*make()))


def test_a_slide_may_be_filled_by_a_screenshot():
    def slide(title):
        return [
            lambda canvas: canvas.setPageSize((595, 400)),
            scan(full_page(1)),
            lines(title, y=20),
        ]

    assert "The lease" in text_of("pdf", pdf(slide("The lease"), slide("Its terms")))


def test_misplaced_spaces_in_an_ocr_layer_do_not_split_a_number():
    # As some programs do it: each character is as wide as a Chinese one, whatever its place.
    places = zip("共, 1990年", (60, 70, 80, 74, 79, 84, 89, 95), strict=True)
    layer = [lines(character, x, 100, SONG, mode=3) for character, x in places]
    assert "1990年" in text_of("pdf", pdf([scan(full_page(1)), full_page(1, mode=3), *layer]))


def _outline(x, y):
    def draw(canvas):
        path = canvas.beginPath()
        path.moveTo(x, y)
        for dx, dy in ((4, 0), (4, 3), (2, 4), (4, 7), (0, 7), (0, 0)):
            path.curveTo(x + dx, y + 1, x + 1, y + dy, x + dx, y + dy)
        canvas.drawPath(path, stroke=0, fill=1)

    return draw


def test_digits_that_are_drawn_as_outlines_are_noticed():
    around = [lines(["水管的长度为"] * 9, font=SONG), lines(["米，不得更长。"] * 9, 127, font=SONG)]
    digits = [_outline(121, 740 - 13 * row) for row in range(9)]
    assert "digits or letters within the lines are drawings" in refusal("pdf", pdf(around + digits))


def test_bullets_that_are_drawn_as_outlines_are_no_digits():
    bullets = [_outline(50, 740 - 13 * row) for row in range(9)]
    assert "Open the gate" in text_of("pdf", pdf([lines(["Open the gate"] * 9), *bullets]))


def _with_renamed(text, names):
    """The PDF's font calls the glyphs from `0` onwards by these names."""
    data = pdf(lines(wrapped(text)))
    entry = f"/Encoding <</Differences [48 {names}]>>".encode()
    return data.replace(b"/Encoding /WinAnsiEncoding", entry)


def test_digits_that_the_font_does_not_name_are_noticed():
    text = prose(1, 30) + " It was built in 1834 for 250 pounds."
    names = " ".join(f"/G{code}" for code in range(10))
    assert "does not say which characters" in refusal("pdf", _with_renamed(text, names))
    assert "1834 for 250" in text_of("pdf", _with_renamed(text, "/zero /one /two"))


@pytest.mark.parametrize(
    "page",
    [
        lines(wrapped(prose(1, 30).translate({c: 97 + (c - 94) % 26 for c in range(97, 123)}))),
        lines(wrapped(codecs.encode("水泵应当放在干燥通风的地方 " * 20, "gbk").decode("latin-1"))),
        lines(["".join(chr(0x7E00 + 30 * r + c) for c in range(30)) for r in range(3)], font=SONG),
        [full_page(1), lines("!\"#$ %&' (!)", y=100, font="Times-Roman")],
    ],
    ids=["shifted letters", "GBK as Latin-1", "rare Han", "renumbered"],
)
def test_wrong_characters_are_noticed(page):
    assert "a font gives the wrong characters" in refusal("pdf", pdf(page))


@pytest.mark.parametrize(
    "text",
    [
        "Über die Größe der Mühlräder wurde früher häufig gestritten, même à Besançon.",
        "if (a[i] != b->c && !(*p & 0x7F)) { printf(\"%d#$\", x + 'y'); }",
        "GATTACA CCGGTTAA TTGACCGT AGGCTTAC",
        "12.5% (3,400) +7.25 -0.8 $19/4",
    ],
)
def test_unusual_text_is_not_taken_for_nonsense(text):
    assert text in text_of("pdf", pdf(lines([text] * 20)))


def test_the_garbled_labels_of_a_chart_cost_only_themselves():
    def chart(canvas):
        canvas.beginForm("chart")
        lines("!\"#$ %&' (!)", y=100, font="Times-Roman")(canvas)
        canvas.endForm()
        canvas.doForm("chart")

    assert text_of("pdf", pdf([full_page(1), chart])) == f"<!-- Page 1 -->\n\n{prose(1, 60)}\n"
