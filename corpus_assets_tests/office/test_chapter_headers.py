"""The running headers of chapters that are only a few pages long."""

import pytest

from corpus_assets.stages.clean_markdown.cleaning import clean
from corpus_assets_tests.office.office_files import full_page, lines, pdf, prose, text_of

TITLES = ["The Wheel", "The Race", "The Stones", "The Loft", "The Cart"]


def paged(pages):
    return "".join(f"<!-- Page {n} -->\n\n{page}\n\n" for n, page in enumerate(pages, 1))


def removed(pages):
    return [words for kind, _, words, _ in clean(paged(pages)).audit if kind == "headers"]


@pytest.mark.parametrize("lengths", [(2, 2, 2, 2, 2), (3, 2, 3, 1, 6)])
@pytest.mark.parametrize("header", ["{title}", "Chapter {n}: {title}", "{n}. {title}"])
def test_the_headers_of_a_pdfs_short_chapters_go_and_its_headings_stay(lengths, header):
    pages, expected = [], []
    for n, (title, length) in enumerate(zip(TITLES, lengths, strict=True), 1):
        running = lines(header.format(n=n, title=title), y=800, font="Helvetica-Bold")
        expected.append(f"# {title}")
        for at in range(length):
            top = running if at else lines(title, y=770, size=18)
            expected.append(prose(len(pages), 60))
            pages.append([top, full_page(len(pages)), lines(str(len(pages) + 1), 290, 40)])
    assert clean(text_of("pdf", pdf(*pages))).text.split() == " ".join(expected).split()


def test_chinese_headers_go():
    chapters = [("一", "总则"), ("二", "安装"), ("三", "维护")]
    tops = [top for n, title in chapters for top in (f"## 第{n}章 {title}", title)]
    assert removed(f"{top}\n\n水泵应能连续运转。" for top in tops) == ["总则", "安装", "维护"]


def test_where_headings_are_not_marked_the_first_of_each_title_stays():
    assert removed(f"{title}\n\n{prose(n)}" for title in TITLES for n in (1, 2)) == TITLES


@pytest.mark.parametrize(
    "tops",
    [
        # Slides, each with its title.
        [f"## {title}" for title in TITLES for _ in range(2)],
        # Poems that start with their titles.
        [f"# {title}\n\n{title}" for title in TITLES],
        # A caption that happens to open a page, in a book without headers.
        ["# The Wheel", "The Wheel", "", "", "", "# The Race", "The Race", "", "", ""],
        # A list of contents, before the headings.
        ["# Mills", "The Wheel", "The Race", "# The Wheel", "# The Race"],
        [top for title in TITLES for top in (f"# {title}", f"{title}.")],
    ],
)
def test_a_title_that_is_part_of_the_text_stays(tops):
    assert not removed(f"{top}\n\n{prose(n)}" for n, top in enumerate(tops))
