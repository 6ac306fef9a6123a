"""Justified text, scripts without capitals, and what stands between columns."""

import pytest

from corpus_assets_tests.office.office_files import SONG, lines, pdf, prose, text_of, wrapped

CHINESE = (
    "磨坊主每天早晨都要测量河水的高度，然后打开木制的闸门，让水流推动巨大的轮子。"
    "附近村庄的农民把小麦送到这里，等上半天就能带着面粉回家。"
)
ARABIC = "كان الطحان يقيس مستوى الماء في النهر كل صباح قبل أن يفتح البوابة الخشبية الكبيرة. "
HINDI = "चक्की का मालिक हर सुबह नदी के पानी की ऊँचाई नापता है। किसान गेहूँ लाते हैं। "
UNNAMED = "\ue000"


def blocks(data):
    return [block for block in text_of("pdf", data).strip().split("\n\n") if block[:2] != "<!"]


def cut(text, length):
    return [text[at : at + length] for at in range(0, len(text), length)]


def placed(glyphs):
    """A page with each character at its `x` and `y`, in a font whose glyphs are 5 points wide."""
    codes = {each: at for at, each in enumerate(sorted({glyph[0] for glyph in glyphs}), 128)}
    names = " ".join("/g1" if each == UNNAMED else f"/uni{ord(each):04X}" for each in codes)
    drawn = " ".join(f"1 0 0 1 {x:.2f} {y} Tm <{codes[each]:02x}> Tj" for each, x, y in glyphs)
    drawn = f"BT /F 10 Tf {drawn} ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        f"<</Type/Font/Subtype/Type1/BaseFont/Mill/FirstChar 128/Widths[{'500 ' * len(codes)}]"
        f"/Encoding<</Differences[128 {names}]>>>>",
    ]
    file, places = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        places += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    table = f"xref\n0 6\n0000000000 65535 f \n{places}trailer\n<</Size 6/Root 1 0 R>>\n"
    return f"{file}{table}startxref\n{len(file)}\n%%EOF\n".encode()


def arabic_line(text, overlap):
    glyphs, x = [], 100
    for each, following in zip(text[::-1], [*text[-2::-1], ""], strict=True):
        glyphs.append((each, x, 700))
        x += 5 - overlap * (each == following == UNNAMED)
    return blocks(placed(glyphs))


@pytest.mark.parametrize("stroke", [UNNAMED, "ـ"])
def test_the_strokes_that_stretch_arabic_words_go(stroke):
    stretched = f"يقي{stroke * 3}س الم{stroke}اء سنة ألف هـ"
    assert arabic_line(stretched, overlap=2) == ["يقيس الماء سنة ألف هـ"]


def test_an_unknown_letter_in_an_arabic_word_is_not_taken_for_a_stroke():
    text = f"يقيس الم{UNNAMED * 2}اء في النهر كل صباح"
    assert arabic_line(text, overlap=0) == [text.replace(UNNAMED, "\ufffd")]


def justified(text, lefts, height):
    """In columns 200 points wide, of `height` lines each."""
    rows, backwards, glyphs = [[]], text[0] == ARABIC[0], []
    for word in text.split():
        rows += [[]] * (len(" ".join([*rows[-1], word])) > 40)
        rows[-1] = [*rows[-1], word]
    for at, row in enumerate(rows):
        gap = 5 if row is rows[-1] else (200 - 5 * len("".join(row))) / (len(row) - 1)
        x, line = 0, []
        for word in row:
            line += [(each, x + 5 * place) for place, each in enumerate(word)]
            x += 5 * len(word) + gap
        line = [(each, 195 - x) for each, x in line[::-1]] if backwards else line
        glyphs += [(each, lefts[at // height] + x, 700 - 14 * (at % height)) for each, x in line]
    return placed(glyphs)


@pytest.mark.parametrize(("text", "lefts"), [(ARABIC, (320, 60)), (HINDI, (60, 320))])
@pytest.mark.parametrize("height", [8, 30])
def test_a_justified_paragraph_is_whole_in_two_columns_or_in_the_first_alone(text, lefts, height):
    # The builder cannot set a vowel sign over its letter.
    text = "".join(each for each in text * 7 if each.isalpha() or each in " .।").strip()
    assert blocks(justified(text, lefts, height)) == [text]


def test_chinese_that_fills_only_the_first_of_two_columns_is_one_paragraph():
    assert blocks(pdf(lines(cut(CHINESE * 3, 20), font=SONG))) == [CHINESE * 3]


@pytest.mark.parametrize(
    "poem",
    [
        ["朝辞白帝彩云间，千里江陵一日还。", "两岸猿声啼不住，轻舟已过万重山。"] * 2,
        ["河水流过古老的石头桥", "轮子转过漫长的一整天", "麦子变成雪白的细面粉"],
    ],
)
def test_the_even_lines_of_a_chinese_poem_stay_apart(poem):
    assert blocks(pdf(lines(poem, font=SONG))) == poem


def test_a_stop_that_hangs_in_the_gutter_does_not_join_the_columns():
    rows = cut(CHINESE.replace("，", "") * 4, 20)[:12]
    rows[2] += "，"
    page = [lines(rows[:6], font=SONG), lines(rows[6:], 272, font=SONG)]
    assert "".join(blocks(pdf(page))) == "".join(rows)


def test_a_dash_at_the_end_of_a_line_is_no_bullet_of_the_next_column():
    left, right = wrapped(prose(1, 14), 220), wrapped(prose(2, 14), 220)
    left[4], right[4] = "See", f"[14] {right[4]}"
    page = [lines(left), lines("-", 262, 688), lines(right, 293)]
    assert " ".join(blocks(pdf(page))) == " ".join([*left[:5], "-", *left[5:], *right])


def test_a_paragraph_is_joined_around_a_caption_that_runs_across_the_columns():
    rows = wrapped(prose(0, 40), 220)
    at = next(at for at in range(6, len(rows)) if rows[at][0].islower())
    caption = [*wrapped(f"Figure 1. {prose(3, 4)}")[:2], "and so on."]
    second = [lines(caption), lines(rows[at:], y=660), lines(wrapped(prose(5, 9), 220), 305, 660)]
    first = [lines(wrapped(prose(4, 9), 220)), lines(rows[:at], 305)]
    found = blocks(pdf(first, second))
    assert found == [prose(4, 9), prose(0, 40), " ".join(caption), prose(5, 9)]


def test_a_tables_head_with_characters_set_apart_belongs_to_it():
    head = [lines(each, x, 760, SONG) for each, x in (("品", 60), ("名", 90), ("价格", 200))]
    body = [lines(["小麦", "玉米", "大豆"], font=SONG), lines(["12", "9", "20"], 200)]
    assert blocks(pdf(head + body))[0].startswith("| 品名 | 价格 |\n| --- | --- |\n| 小麦 | 12 |")
