"""How the text of a PDF is put together."""

import pytest
from reportlab.platypus import Table

from corpus_assets.stages.clean_markdown.cleaning import clean
from corpus_assets_tests.office.office_files import (
    SONG,
    full_page,
    lines,
    pdf,
    prose,
    read,
    text_of,
    wrapped,
)

CHINESE = (
    "本规程适用于额定电压为220伏、频率为50赫兹的家用水泵，规定了安装、调试和日常维护的方法。"
    "水泵应当放在干燥通风的地方，进水管的长度不宜超过7.5米，并且每隔12个月检查一次密封圈是否老化。"
)


def blocks(*pages):
    return text_of("pdf", pdf(*pages)).strip().split("\n\n")


def test_lines_become_paragraphs():
    page = [lines(wrapped(prose(1))), lines(wrapped(prose(2)), y=650)]
    assert blocks(page) == ["<!-- Page 1 -->", prose(1), prose(2)]


@pytest.mark.parametrize("row_by_row", [False, True])
def test_two_columns_are_read_one_after_the_other(row_by_row):
    text = wrapped(prose(1, 20), 220)
    half = len(text) // 2
    cells = [(at % half, at // half, line) for at, line in enumerate(text[: 2 * half])]
    drawn = [
        lines(line, 60 + 245 * column, 700 - 13 * row)
        for row, column, line in (sorted(cells) if row_by_row else cells)
    ]
    found = blocks([*drawn, lines("The Mill and All Who Worked There", 150, 760, size=18)])
    assert found[1] == "# The Mill and All Who Worked There"
    assert " ".join(found[2:]) == " ".join(text[: 2 * half])


def test_lines_of_columns_that_are_not_level_stay_apart():
    left, right = prose(1, 12), prose(2, 12)
    page = [lines(wrapped(left, 220), y=700), lines(wrapped(right, 220), 305, 694)]
    assert blocks(page)[1:] == [left, right]


@pytest.mark.parametrize("spacing", [0, 1.5])
def test_chinese_gets_no_spaces_and_keeps_its_digits(spacing):
    rows = [CHINESE[at : at + 36] for at in range(0, len(CHINESE), 36)]
    assert blocks(lines(rows, font=SONG, charSpace=spacing))[1:] == [CHINESE]


def test_digits_that_are_drawn_last_go_into_their_gaps():
    page = [lines("长度为", font=SONG), lines("米", 96, font=SONG), lines("7", 90)]
    assert blocks(page)[1:] == ["长度为7米"]


def test_text_that_is_drawn_twice_for_bold_is_read_once():
    assert blocks([lines("All 1100 mills"), lines("All 1100 mills", 60.3)])[1:] == [
        "All 1100 mills"
    ]


def test_an_exponent_does_not_run_into_its_number():
    page = [lines("It holds 10"), lines("3", 106.8, 744, size=7), lines("litres.", 114)]
    assert blocks(page)[1:] == ["It holds 10³ litres."]


def test_only_the_hyphens_of_divided_words_go():
    start = "It is a well-known fact that the miller and all his men went to see the"
    found = blocks(lines([f"{start} appren-", f"tice. {start} well-", "known ferryman."]))
    assert found[1:] == [f"{start} apprentice. {start} well-known ferryman."]


def test_the_lines_of_a_poem_or_a_list_stay_apart():
    texts = ["The wheel is still", "The race is dry", "1. Open the gate", "2. Wait for water"]
    assert blocks(lines(texts))[1:] == texts


def test_headings_are_told_by_their_type_and_number():
    page = [
        lines("Water Mills", y=790, size=20),
        lines("1 The wheel", y=760, size=13),
        lines(wrapped(prose(1))),
        lines("1.1 Buckets", y=660, font="Helvetica-Bold"),
        lines(wrapped(prose(2)), y=640),
        lines("Never oil a turning wheel.", y=560, font="Helvetica-Bold"),
    ]
    record = read("pdf", pdf(page))
    headings = [line for line in record["text"].split("\n") if line.startswith("#")]
    assert headings == ["# Water Mills", "## 1 The wheel", "### 1.1 Buckets"]
    assert record["title"] == "Water Mills"


@pytest.mark.parametrize("style", [[], [("GRID", (0, 0), (-1, -1), 0.5, "black")]])
def test_a_table_is_found_with_or_without_lines(style):
    def draw(canvas):
        rows = [["Grain", "Sacks", "Price"], ["Rye", "12", "3.50"], ["Oats", "", "2.75"]]
        table = Table(rows, 80, style=style)
        table.wrapOn(canvas, 400, 400)
        table.drawOn(canvas, 60, 600)

    assert blocks([lines(wrapped(prose(1))), draw])[1:] == [
        prose(1),
        "| Grain | Sacks | Price |\n| --- | --- | --- |\n| Rye | 12 | 3.50 |\n| Oats |  | 2.75 |",
    ]


def test_a_numbered_list_in_a_frame_is_no_table():
    items = ["Open the gate", "Wait for water", "Release the brake"]
    page = [lines(["1)", "2)", "3)"]), lines(items, 90), lambda c: c.rect(40, 600, 500, 200)]
    assert blocks(page)[1:] == [f"{at}) {item}" for at, item in enumerate(items, 1)]


def test_a_listing_keeps_its_lines_and_indents():
    code = ["for sack in cart:", "    weigh(sack)"]
    found = blocks([lines(wrapped(prose(1))), lines(code, y=650, font="Courier")])
    assert found[2] == "\n".join(["```", *code, "```"])


def test_a_page_that_is_turned_is_read_along_its_text():
    def draw(canvas):
        canvas.rotate(90)
        lines(wrapped(prose(1)), 100, -100)(canvas)

    assert blocks(draw)[1:] == [prose(1)]


def test_a_slanted_watermark_is_left_out():
    def watermark(canvas):
        canvas.rotate(45)
        lines("DRAFT COPY", 400, 150, size=60)(canvas)

    assert blocks([full_page(1), watermark])[1:] == [prose(1, 60)]


def test_clean_markdown_removes_headers_and_page_numbers(project):
    text = prose(1, 100)
    rows = wrapped(text)
    each = len(rows) // 4 + 1
    pages = [
        [
            lines(rows[at * each : (at + 1) * each]),
            lines("Annals of the Mill", y=800),
            lines(f"River Society - Page {at + 1}", 250, 40),
        ]
        for at in range(4)
    ]
    pages[0][1] = lines("Report for 1887", y=800, size=18)
    project.write("data/annals.pdf", pdf(*pages))
    [raw] = project.recipe().build().texts
    assert raw.count("<!-- Page ") == raw.count("\n\nRiver Society\n\n") == 4
    [cleaned] = project.recipe("clean_markdown").build().texts
    assert cleaned.split() == f"# Report for 1887 {text}".split()
    assert project.check("clean_markdown", "content_intact").passed


@pytest.mark.parametrize(
    ("left", "right", "stays"),
    [
        ("River Society | Annals", "Spring 1887", False),
        ("© 1887 River Society. All rights reserved.", "", False),
        ("Chapter 2: The wheel", "", False),
        ("Note: keep clear of the wheel.", "", True),
    ],
)
def test_footers_of_other_forms_are_removed_too(left, right, stays):
    footer = [lines(left, y=40), lines(right, 400, 40)]
    pages = [[full_page(n), *footer, lines(str(n), 520, 40)] for n in range(1, 5)]
    body = [prose(n, 60) + f" {left}" * stays for n in range(1, 5)]
    assert clean(text_of("pdf", pdf(*pages))).text.split() == " ".join(body).split()


def test_a_paragraph_that_runs_over_a_page_is_joined():
    rows = wrapped(prose(0, 12))
    at = next(at for at in range(2, len(rows)) if rows[at][0].islower())
    found = blocks([lines(rows[:at]), lines("1", 290, 40)], [lines(rows[at:]), lines("2", 290, 40)])
    assert found == ["<!-- Page 1 -->", prose(0, 12), "1", "<!-- Page 2 -->", "2"]
