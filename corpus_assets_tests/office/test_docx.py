import pytest

from corpus_assets_tests.office.office_files import (
    docx,
    docx_parts,
    paragraph,
    refusal,
    run,
    text_of,
    zipped,
)

PICTURE = '<w:r><w:drawing><a:extent cy="{}"/><a:blip/></w:drawing></w:r>'


def converted(body, **others):
    return text_of("docx", docx(body, **others)).strip()


def style(key, name, rest=""):
    return f'<w:style w:styleId="{key}"><w:name w:val="{name}"/>{rest}</w:style>'


def item(text, key, depth=0):
    return paragraph(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>')


def scheme(key, *levels):
    written = "".join(
        f'<w:lvl w:ilvl="{at}"><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (kind, text) in enumerate(levels)
    )
    return (
        f'<w:abstractNum w:abstractNumId="{key}">{written}</w:abstractNum>'
        f'<w:num w:numId="{key}"><w:abstractNumId w:val="{key}"/></w:num>'
    )


def cell(content, settings=""):
    content = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content}</w:tc>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows) + "</w:tbl>"


@pytest.mark.parametrize(
    ("name", "rest", "marks"),
    [
        ("heading 2", "", "## "),
        ("标题 3", "", "### "),
        ("一级标题", "", "# "),
        ("Clause", '<w:pPr><w:outlineLvl w:val="1"/></w:pPr>', "## "),
        ("Mine", '<w:basedOn w:val="1"/>', "# "),
        ("TOC Heading", '<w:basedOn w:val="1"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>', ""),
        ("Looped", '<w:basedOn w:val="a3"/>', ""),
    ],
)
def test_headings_are_told_by_style_or_outline_level(name, rest, marks):
    styles = style("1", "heading 1") + style("a3", name, rest)
    assert converted(paragraph("总则", '<w:pStyle w:val="a3"/>'), styles=styles) == marks + "总则"


def test_lists_get_the_numbers_that_word_shows():
    numbering = (
        scheme(1, ("chineseCounting", "第%1条"), ("lowerRoman", "(%2)"))
        + scheme(2, ("bullet", "o"))
        + '<w:num w:numId="3"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="0">'
        '<w:startOverride w:val="110"/></w:lvlOverride></w:num>'
    )
    places = [(1, 0), (1, 1), (1, 1), (2, 0), (1, 0), (1, 1), (3, 0), (3, 0)]
    text = converted("".join(item("x", *place) for place in places), numbering=numbering)
    labels = [
        "第一条",
        "   (i)",
        "   (ii)",
        "-",
        "第二条",
        "   (i)",
        "第一百一十条",
        "第一百一十一条",
    ]
    assert text.split("\n") == [f"{label} x" for label in labels]


def test_merged_and_nested_cells_keep_their_columns():
    inner = table([cell("a"), cell("1")], [cell("b"), cell("2")])
    body = table(
        [cell("Grain", '<w:gridSpan w:val="2"/>'), cell("Price")],
        [cell("Rye", '<w:vMerge w:val="restart"/>'), cell("fine"), cell("3|4")],
        [cell("", "<w:vMerge/>"), cell("coarse"), cell(inner)],
    )
    assert [" ".join(row.split()) for row in converted(body).split("\n")] == [
        "| Grain | | Price |",
        "| --- | --- | --- |",
        "| Rye | fine | 3\\|4 |",
        "| Rye | coarse | a, 1; b, 2 |",
    ]


def test_a_text_box_is_read_once_after_its_paragraph():
    box = f"<w:txbxContent>{paragraph('In the box')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    content = run("Be") + f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"
    assert converted(paragraph(content + run("side"))) == "Beside\n\nIn the box"


def test_tracked_changes_are_accepted_and_what_is_not_the_text_stays_out():
    first = run("It costs ") + f"<w:del>{run('12')}</w:del><w:ins>{run('15')}</w:ins>"
    second = (
        run(" pounds.")
        + run("Hidden", "<w:vanish/>")
        + '<w:r><w:instrText>PAGE</w:instrText><w:commentReference w:id="1"/></w:r>'
    )
    body = paragraph(first, "<w:rPr><w:del/></w:rPr>") + f"<w:sdt>{paragraph(second)}</w:sdt>"
    text = converted(body, header=paragraph("Header"), comments=paragraph("Too much?"))
    assert text == "It costs 15 pounds."


def test_footnotes_follow_the_text():
    notes = "".join(f'<w:footnote w:id="{n}">{paragraph(f"Note {n}")}</w:footnote>' for n in (0, 7))
    body = paragraph(run("Rye") + '<w:r><w:footnoteReference w:id="7"/></w:r>')
    assert converted(body, footnotes=notes) == "Rye[^1]\n\n[^1]: Note 7"


def test_formulas_and_exponents_are_kept():
    def part(name, text):
        return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"

    square = f"<m:sSup>{part('e', 'x')}{part('sup', '2')}</m:sSup>"
    root = f"<m:rad><m:deg/>{part('e', 'y')}</m:rad>"
    formula = f"<m:oMath><m:f><m:num>{square}</m:num><m:den>{root}</m:den></m:f></m:oMath>"
    power = run(" is 10") + run("-3", '<w:vertAlign w:val="superscript"/>')
    assert converted(paragraph(formula + power)) == r"$\frac{x^{2}}{\sqrt{y}}$ is 10⁻³"


def test_a_web_page_that_was_put_in_whole_is_read():
    parts = docx_parts('<w:altChunk r:id="page"/>') | {
        "word/_rels/document.xml.rels": '<R><Relationship Id="page" Target="page.html"/></R>',
        "word/page.html": "<h1>Rye</h1><p>It is cheap.</p>",
    }
    assert text_of("docx", zipped(parts)) == "# Rye\n\nIt is cheap.\n"


def test_only_pictures_need_ocr():
    small, page = (paragraph(PICTURE.format(cm * 360_000)) for cm in (5, 24))
    assert refusal("docx", docx(small)).startswith("needs_ocr")
    assert refusal("docx", docx(paragraph("The lease") + page * 3)).startswith("needs_ocr")
    assert converted(paragraph("The lease") + small * 3) == "The lease"


def font(name):
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'


@pytest.mark.parametrize("mark", ["<w:strike/>", "<w:dstrike/>", '<w:rStyle w:val="old"/>'])
def test_struck_text_is_marked_and_set_apart_from_its_replacement(mark):
    styles = style("old", "Old", "<w:rPr><w:strike/></w:rPr>")
    content = run("Pay ") + run("1", mark) + "<w:proofErr/>" + run("2", mark) + run("15 by")
    content += run(" May ", mark) + run("June", '<w:strike w:val="0"/>') + run(" too", mark)
    found = converted(paragraph(content + run(".")), styles=styles)
    assert found == "Pay ~~12~~ 15 by ~~May~~ June ~~too~~."


def test_letters_in_the_symbol_font_are_greek():
    content = run("5 ") + run("m", font("Symbol")) + run("m at 3 k") + run("W", font("Symbol"))
    content += run(", ") + run("am", font("Segoe UI Symbol")) + run(" µ", font("Symbol"))
    assert converted(paragraph(content)) == "5 μm at 3 kΩ, am µ"


CODE = ["def weigh(cart):", "    # 把每一袋小麦都称一次", "", "\xa0\xa0\xa0\xa0return  sum(cart)"]


@pytest.mark.parametrize(
    ("of_run", "of_paragraph"),
    [(font("Consolas"), ""), ('<w:rStyle w:val="m"/>', ""), ("", '<w:pStyle w:val="m"/>')],
)
def test_code_in_a_monospace_font_keeps_its_indents(of_run, of_paragraph):
    styles = style("m", "Mine", f"<w:rPr>{font('Courier New')}</w:rPr>")
    code = "".join(paragraph(run(line, of_run), of_paragraph) for line in ["", *CODE, ""])
    found = converted(paragraph("Thus:") + code + paragraph("Done."), styles=styles)
    assert found.split("\n") == [
        *("Thus:", "", "```"),
        *(line.replace("\xa0", " ") for line in CODE),
        *("```", "", "Done."),
    ]


def test_the_indents_of_paragraphs_of_code_become_spaces():
    lines = [("if wet:", 420), ("wait()", 840), ("grind()", 420)]
    body = [paragraph(run(text, font("Menlo")), f'<w:ind w:left="{at}"/>') for text, at in lines]
    assert converted("".join(body)) == "```\nif wet:\n    wait()\ngrind()\n```"


@pytest.mark.parametrize(
    "texts",
    [
        ["    The miller measured the water before the frost came.", "    He went home."],
        ["    磨坊主每天早晨都要测量河水的高度。", "    他说：水位=3米。"],
        ["The Mill", "A Novel"],
    ],
)
def test_prose_in_a_monospace_font_is_no_code(texts):
    body = "".join(paragraph(run(text, font("Courier New"))) for text in texts)
    assert converted(body).split("\n\n") == [text.strip() for text in texts]


def test_a_monospace_word_does_not_make_its_paragraph_code():
    body = paragraph(run("  x = 1", font("Consolas")) + run(" sets it:")) * 2
    assert converted(body) == "x = 1 sets it:\n\nx = 1 sets it:"
