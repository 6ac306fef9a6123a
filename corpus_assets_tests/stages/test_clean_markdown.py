import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.core.columns import dtypes
from corpus_assets.core.counts import Counts
from corpus_assets.stages import clean_markdown
from corpus_assets.stages.clean_markdown import REMOVED, CleanMarkdown
from corpus_assets.stages.clean_markdown.cleaning import clean
from corpus_assets.stages.clean_markdown.layout import Furniture

END = "<|endoftext|>"
BODY = "水泵应能连续运转。"


def paged(*pages):
    return "".join(f"<!-- 第 {n} 页 -->\n{page}\n{END}\n" for n, page in enumerate(pages, 1))


def removed(text, kind):
    return [words for each, _, words, _ in clean(text).audit if each == kind]


def measured(*texts):
    return CleanMarkdown().measure(pl.DataFrame({"text": texts}, {"text": pl.String}), None)


def check(*texts):
    rows = measured(*texts)
    tallies = {name: rows[name].sum() for name, c in CleanMarkdown.columns.items() if c.summed}
    _, result = CleanMarkdown().checks(Counts(rows_in=len(texts), tallies=tallies))
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10<sup>3</sup> H<sub>2</sub>O 12<br>5", "10³ H₂O 12 5"),
        ("10<sup>-</sup><sup>3</sup> SO<sub>4</sub><sup>2-</sup>", "10⁻³ SO₄²⁻"),
        ("25<sup>+0.02</sup><sub>0</sub>", "25^{+0.02}_{0}"),
        ("e<sup>x<sub>1</sub></sup>", "e^{x₁}"),
        ("代替GB/T<sup>432--1992</sup>", "代替GB/T 432--1992"),
        ("GB\n<sup>123</sup>", "GB\n¹²³"),
        ("pump<sup>casing</sup> seal", "pump casing seal"),
        ("|<br>1<BR/><br>2<br>|", "|1 2|"),
        (f"`U` 1`2 <mark>前言</mark>{END}", f"U 1 2 前言{END}"),
        ("U = 10<sup>3</sup> V", "U = 10³ V"),
        ("甲\n\n![](images/0a1b.jpg)\n\n![图 1 水泵](images/2c.jpg)\n", "甲\n\n图 1 水泵\n"),
        ('<td><img src="images/3d.jpg"/></td>', "<td> </td>"),
        ("1.2 范围 ···· ··· 3-1\n6.2 注意....14", "1.2 范围  3-1\n6.2 注意 14"),
        ('{0}------------\n\n# <span id="page-0-0"></span>Pumps', "# Pumps"),
        ("甲\n```\n\n```\n乙", "甲\n\n乙"),
        ("\n\n甲\n\n \n\n乙\n", "甲\n\n乙\n"),
        ("<!-- Start of picture text -->\n5<br>6<br><!-- End of picture text -->\n", "5 6\n"),
        ("|1|\n<!-- 第 2 页 -->\n|2|\n", "|1|\n\n|2|\n"),
        (f"甲{END}<!-- 第 2 页 -->\n乙", f"甲{END}\n乙"),
        ("<td rowspan=2>1<br>2</td>", "<td rowspan=2>1 2</td>"),
    ],
)
def test_what_a_text_becomes(text, expected):
    assert clean(text).text == expected
    assert check(text).passed


@pytest.mark.parametrize(
    "text",
    [
        "a<b, c>d, 单击<确定>, 10<sup>3",
        '<table><tr><td colspan="2">5</td></tr></table>',
        "```txt\n`--> 5\n```\n",
        "GB/T 432—2001\n\n1\n\n甲\n\n2\n",
        "<|endof`text|>",
        f"Write `<br>`, ``<sup>`</sup>`` or `ls -l`, and $a<sub>1</sub>$.{END}",
        "```html\n<p>a<br>b</p>\n\n\n\n![](a.png)\n<!-- Page 2 -->\n```\n",
        "````md\n```\n<br>\n```\n````\n",
        "So:\n\n    print('a<br>b')\n\nThe comment `<!-- Page 1 -->` marks a page.",
        'import os\n\n\n\ndef f():\n    return "`a`<br>"\n',
        "他想了很久……3 天以后才回答。1, 2, ...., n",
    ],
)
def test_what_stays(text):
    assert clean(text).text == text


@pytest.mark.parametrize(
    ("feet", "expected"),
    [
        (["I", "Ⅱ", "1", "2"], ["I", "Ⅱ", "1", "2"]),
        (["— 7 —", BODY, "— 9 —"], ["— 7 —", "— 9 —"]),
        (["11", "250", "13"], ["11", "13"]),
        (["12\n\n11", "12\n\n12"], ["11", "12"]),
        (["```\n11\n```", "12"], ["11", "12"]),
        (["40", "16", "5"], []),
    ],
)
def test_a_page_number_needs_its_place_and_its_sequence(feet, expected):
    text = paged(*(f"{BODY}\n\n{foot}" for foot in feet))
    assert removed(text, "page_numbers") == expected


def test_clause_numbers_that_open_two_pages_stay():
    assert not removed(paged(BODY, f"4\n要求\n{BODY}", f"5\n试验\n{BODY}"), "page_numbers")


def test_headers_go_and_the_cover_and_the_body_keep_their_numbers():
    spellings = ["**GB/T 40321—2009**", "## GB／T 4 0321--2009", "Gs/T 40821一2009"]
    cover = f"中华人民共和国国家标准\nGB/T 40321—2009\n{BODY}"
    pages = [f"{top}\nGB/T 55—1988\n{BODY}\nGB/T 40321—2009\n{BODY}" for top in spellings]
    assert removed(paged(cover, *pages), "headers") == spellings


def test_a_header_joined_to_a_caption_goes_and_one_that_opens_a_sentence_stays():
    pages = [f"GB 432—93\n{BODY}"] * 4 + ["GB 432—93 续表 2", "GB 432—93 规定了水泵。"]
    assert clean(paged(*pages)).text.endswith(f"{END}\n续表 2\n{END}\n{pages[-1]}\n{END}\n")


def test_a_running_title_goes_and_a_caption_stays():
    titles = ["水泵 使用手册", "**水泵使用手册**"]
    assert removed(paged("# 水泵使用手册", *(f"{t}\n{BODY}" for t in titles)), "headers") == titles
    for line in ("表 1（续）", "单位为毫米", "额定电压 220 V", BODY):
        assert not removed(paged(*[f"{line}\n|1|2|"] * 5), "headers")


def test_every_removal_is_tallied_and_audited():
    page = "GB 12—93\n\n\n\n|`a`<br>1|\n|---|\n```\n```\n<!-- End of picture text -->\n"
    page += '<span id="page-1-0"></span>\n![](a.jpg)\n范围....2\n{}'
    text = paged(*map(page.format, (1, 2, 3)))
    rows = measured(text, BODY)
    assert dict(rows.schema) == dtypes(CleanMarkdown.columns)
    row, untouched = rows.to_dicts()
    assert {entry["kind"] for entry in row["audit"]} == set(REMOVED)
    assert [row[kind] for kind in REMOVED] == [3, 3, 3, 3, 3, 3, 2, 6, 6, 3, 6]
    assert (row["markers"], row["table_rows"], row["separator_rows"]) == (3, 3, 3)
    lines = [entry for entry in row["audit"] if entry["line"] and entry["kind"] != "dot_leaders"]
    assert all(text.split("\n")[entry["line"] - 1] == entry["text"] for entry in lines)
    assert row["lines_in"] - row["lines_out"] == len(lines) + row["blank_lines"]
    assert (untouched["text"], untouched["audit"]) == (None, [])
    assert measured().is_empty()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("10³", "103"),
        ("10³", "10 3"),
        ("10³", "10₃"),
        ("12 5", "125"),
        ("12 5", "5 12"),
        ("-0.5", "0.5"),
        ("-0.5", "-0 5"),
        (END, ""),
        ("|甲|\n", ""),
        ("|---|\n", ""),
        ("<tr>", ""),
        ("`a<br>b`", "`a b`"),
        ("    pass", "pass"),
    ],
)
def test_the_check_blocks_a_cleaner_that_breaks_something(monkeypatch, right, wrong):
    def broken(text):
        cleaned = clean(text)
        return cleaned._replace(text=cleaned.text.replace(right, wrong))

    text = paged(
        "10<sup>3</sup> 12<br>5 -0.5\n|甲|\n|---|\n<tr> `a<br>b`\n```py\nif a:\n    pass\n```"
    )
    assert check(text).passed
    monkeypatch.setattr(clean_markdown, "clean", broken)
    assert check(text).blocks


def test_the_check_does_not_take_a_row_for_furniture(monkeypatch):
    broken = clean("")._replace(furniture=[Furniture(0, 3, "headers")])
    monkeypatch.setattr(clean_markdown, "clean", lambda _: broken)
    assert check("|1|").blocks


PARTS = [
    *"1 2 05 . , - − + ± | --- ` ``` ~~~ < > / ^ _ { } * ** a max 泵 发布 ² ₃ ⁻ ５ I GB /T".split(),  # noqa: SIM905
    *"<sup> </sup> <sub> </sub> <SUP> <br> <br/> <mark> </mark> <tr> <|endof text|> <su p>".split(),  # noqa: SIM905
    *("<sup>3</sup>", "<sub>-0.1</sub>", "<sup>123</sup>", "GB 12—93\n", "\n1\n", "\n2\n", END),
    *(" ", "\t", "\n", "\n", "\r\n", "\u3000", "<!-- 第 2 页 -->", "<!-- End of picture text -->"),
    *(
        "![](a.jpg)",
        "![1](2)",
        "....",
        "\n{1}------------\n",
        "\n```py\n",
        "\n    ",
        "$",
        "$$",
        "x = 1",
    ),
]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=1), max_size=30).map("".join)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TEXTS, min_size=10, max_size=20))
def test_odd_input_never_fails_the_check(texts):
    assert check(*texts, paged(*texts)).passed


def test_a_tables_units_are_no_header_however_often_they_recur():
    table = "ISO 100:2009\n\nDimensions in millimetres\n\n| d | L |\n|---|---|\n| 5 | 20 |"
    assert set(removed(paged(BODY, *[table] * 6), "headers")) == {"ISO 100:2009"}


def test_markers_separators_are_pages(project):
    pages = (f"{{{n}}}{'-' * 48}\n\nQ/AB 12—2021\n\n{BODY}\n\n{n + 1}\n\n" for n in range(4))
    project.write("a.md", "".join(pages))
    project.recipe("clean_markdown", sources=[{"path": "a.md", "format": "pages"}]).build()
    assert project.texts[0].split() == ["Q/AB", "12—2021", *[BODY] * 4]
    assert project.ledger["pages"][0] == "1-4"


def test_a_listing_that_runs_over_a_page_keeps_its_fences_and_loses_the_furniture():
    pages = [f"{BODY}\n```html\n<br>\n1", f"<br>\n```\n{BODY}\n2", f"{BODY}\n3"]
    assert "```html\n<br>\n" + f"{END}\n<br>\n```" in clean(paged(*pages)).text
    assert check(paged(*pages)).passed


def test_headers_that_would_be_much_of_the_text_stay_and_are_flagged():
    text = paged(*["The chorus that every verse of this song opens with\n唱。"] * 60)
    assert not removed(text, "headers") and measured(text)["flagged"][0] == 1
