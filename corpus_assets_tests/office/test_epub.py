import pytest

from corpus_assets_tests.office.office_files import (
    epub,
    epub_parts,
    prose,
    read,
    refusal,
    text_of,
    zipped,
)


def test_chapters_come_in_the_order_of_the_spine():
    chapters = {
        "a.xhtml": "<h2>Two</h2><p>The wheel is still,<br/>The race is dry.</p>",
        "第 一.xhtml": "<h2>One</h2><table><tr><th>a<th>b<tr><td>1<td>2</table>",
    }
    assert read("epub", epub(chapters, ["%E7%AC%AC%20%E4%B8%80.xhtml", "../book/a.xhtml"])) == {
        "title": "The Mill",
        "text": "## One\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\n"
        "## Two\n\nThe wheel is still,\nThe race is dry.\n",
    }


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ('<?xml version="1.0" encoding="GB2312"?>', "gbk"),
        ('<meta charset="big5">', "big5"),
        ('<?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
        ('<?xml version="1.0" encoding="GB2312"?>', "utf-8"),
    ],
)
def test_a_chapter_is_read_in_its_encoding(start, encoding):
    assert text_of("epub", epub({"a": f"{start}<p>河水很清</p>".encode(encoding)})) == "河水很清\n"


def test_a_chapter_that_cannot_be_had_is_not_skipped():
    assert refusal("epub", epub({"a": "<p>One</p>"}, ["a", "b"])) == (
        "unreadable: its chapter `book/b` is missing"
    )
    assert "`book/a` is not in utf-8" in refusal("epub", epub({"a": "河水".encode("gbk")}))


def test_a_class_can_raise_or_lower_text():
    sheet = """@charset "utf-8"; span.up, .high { font-size: 75%; vertical-align: super }
        /* .plain { vertical-align: super } */ .moved { vertical-align: 0.4em; font-size: 0.7em }
        .initial { vertical-align: -0.2em; font-size: 300% }"""
    chapter = """<link rel="stylesheet" href="css/a.css"/><link href="gone.css"/>
        <style>.down { vertical-align: sub }</style><p><span class="initial">A</span>bout
        10<span class="x up">6</span> m<span class="moved">3</span> of H<i class="down">2</i>O
        in 1<span class="plain">0</span> days</p>"""
    book = epub({"a": chapter, "css/a.css": sheet}, ["a"])
    assert text_of("epub", book) == "About 10^6 m^3 of H_2O in 10 days\n"


def test_a_repeated_chapter_is_read_once():
    assert text_of("epub", epub({"a": "<p>One</p>"}, ["a"] * 5000)) == "One\n"


def test_numbers_of_pages_and_notes_do_not_run_into_the_text():
    html = '<p>In 18<span epub:type="pagebreak">7</span>34<a epub:type="noteref" href="n">2</a></p>'
    assert text_of("epub", epub({"a": html})) == "In 1834[2]\n"


def test_drm_is_told_from_a_protected_font():
    def protecting(name):
        listing = f'<encryption><CipherReference URI="book/{name}"/></encryption>'
        return zipped(epub_parts({"a": "<p>One</p>"}) | {"META-INF/encryption.xml": listing})

    assert refusal("epub", protecting("a")) == "unreadable: it is locked by DRM"
    assert text_of("epub", protecting("font.otf")) == "One\n"


def test_a_book_of_pictures_needs_ocr_and_one_with_plates_does_not():
    plates = {f"p{at}": '<img src="page.jpg"/>' for at in range(4)}
    assert refusal("epub", epub({"title": "<h1>The Mill</h1>"} | plates)).startswith("needs_ocr")
    assert text_of("epub", epub({"a": prose(1, 30)} | plates)) == prose(1, 30) + "\n"
