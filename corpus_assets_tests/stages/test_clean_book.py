"""What `clean_book` removes from a book, what it joins, and what it leaves alone."""

import random
import textwrap
import time
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.core.context import Context
from corpus_assets.core.stage import measuring_key
from corpus_assets.stages.clean_book import CleanBook
from corpus_assets.stages.clean_book.clean import clean
from corpus_assets.store.validation import validated

SENTENCE = (
    "The steam passes from the boiler to the cylinder, where it drives the piston forward and is "
    "then let out to the condenser, so that the same water may serve again for very many strokes."
)
BODY = textwrap.fill(SENTENCE, 62)
FIRST, REST = BODY.split("\n", 1)


def cleaned(text, **settings):
    stage = CleanBook(**settings)
    measured = validated(stage.measure(pl.DataFrame({"text": [text]}), None), stage.columns)
    row = measured.row(0, named=True) | stage.decide(measured, None).row(0, named=True)
    assert not row["damaged"]
    kinds = {entry["kind"] for entry in row["audit"]}
    return row | {"text": text if row["text"] is None else row["text"], "kinds": kinds}


@pytest.mark.parametrize(
    ("furniture", "kind"),
    [
        ("Digitized by Google", "digitiser"),
        ("Digitized by VjOOQIC", "digitiser"),
        ("Digitized by\nGoogle", "digitiser"),
        ("Dlgitizcd hy tlie Intemet Arcliive", "digitiser"),
        ("with funding from IVIicrosoft Corporation", "digitiser"),
        ("in 2009 with funding from\nOntario Council of Colleges", "digitiser"),
        ("This is a digital copy of a book lhal w;ls preserved for general ions", "digitiser"),
        ("Original from\nUNIVERSITY OF MICHIGAN", "digitiser"),
        ("Public Domain, Google-digitized / http://www.hathitrust.org/access_use", "digitiser"),
        ("This content downloaded from 10.0.0.1 on Mon, 1 Jan 2018", "digitiser"),
        ("HARVARD COLLEGE LIBRARY", "library_stamp"),
        ("THIS BOOK IS DUE ON THE LAST DATE", "library_stamp"),
        ("This file comes from Project Gutenberg.", "gutenberg"),
        ("[Transcriber's Note: the table was\nset again in 2004.]", "transcriber_note"),
        ("[Pg 12]", "page_marker"),
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_furniture_goes_from_inside_a_paragraph(furniture, kind, gap):
    row = cleaned(gap.join([FIRST, furniture, REST]))
    assert (row["text"], row["kinds"], row["reason"]) == (SENTENCE, {kind}, None)
    assert [entry["text"] for entry in row["audit"]] == furniture.split("\n")
    assert row["audit"][0]["line"] == 1 + len(gap)
    assert row["lines_removed"] == len(row["audit"])


def test_a_stamp_is_cut_out_of_a_line_of_the_body():
    row = cleaned(f"{FIRST}Digitized by Google\n{REST}")
    assert (row["text"], row["kinds"]) == (SENTENCE, {"digitiser"})


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        (
            "The Project Gutenberg eBook of Steam\n\nRelease date: 2004\n\n"
            "*** START OF THE PROJECT GUTENBERG EBOOK STEAM AND\nITS USES ***\n\n"
            "Produced by A. Volunteer and the Online\nDistributed Proofreading Team",
            "*** END OF THE PROJECT GUTENBERG EBOOK STEAM ***\n\nUpdated editions will follow.",
        ),
        (
            "The Project Gutenberg Etext of Steam\n\nWe need your help.\n\n"
            "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*\n\nScanned by A. Volunteer",
            "End of Project Gutenberg's Steam, by A. Writer",
        ),
    ],
)
def test_gutenberg_old_and_new(header, footer):
    row = cleaned(f"{header}\n\n{BODY}\n\n{footer}\n".replace("\n", "\r\n"))
    assert (row["text"], row["kinds"]) == (SENTENCE, {"gutenberg"})
    assert cleaned(f"{header}\n\n{footer}")["reason"] == "empty"


def test_notes_and_modern_headers_go():
    header = "**Year:** 1833\n**Identifier:** abc-1\n\n---"
    note = "Transcriber's Notes\n\nThis was made in 2011.\n\nItalics are shown by underscores."
    row = cleaned(f"{header}\n\n{note}\n\n{BODY}")
    assert (row["text"], row["kinds"]) == (SENTENCE, {"modern_header", "transcriber_note"})


def test_a_slip_takes_the_date_stamps_with_it():
    row = cleaned(f"{BODY}\n\nDATE DUE\n\nMAR 12 1987\n\nLD 21-100m")
    assert (row["text"], row["kinds"]) == (SENTENCE, {"library_stamp"})


def test_front_matter_goes_but_not_the_preface():
    front = "STEAM\n\nLONDON\n\nCopyright, 1901\n\nCONTENTS\n\nBoilers 1\nValves 20\nPumps 41"
    text = f"{front}\n\nPREFACE\n\n{BODY}"
    row = cleaned(text)
    assert (row["text"], row["kinds"]) == (f"PREFACE\n\n{SENTENCE}", {"front_matter"})
    assert cleaned(text, front_matter=False)["text"].startswith(front)


@pytest.mark.parametrize("head", ["{n} {title}", "{title} {n}", "{n}\n\n{title}"])
@pytest.mark.parametrize("mid_sentence", [True, False])
def test_running_heads_go_however_spelt(head, mid_sentence):
    titles = ["THE STEAM ENGINE.", "THE STEAM ENGlNE", "TIIE STEAM ENGINE", "THE STEAM EXGINE."]
    heads = [head.format(n=n, title=title) for n, title in enumerate(titles, 12)]
    page = f"{BODY}\n\n{FIRST}\n\n{{}}\n\n{REST}" if mid_sentence else f"{BODY}\n\n{{}}\n\n{BODY}"
    row = cleaned("\n\n".join(["CHAPTER I", "THE STEAM ENGINE", *map(page.format, heads)]))
    assert row["text"] == "\n\n".join(["CHAPTER I", "THE STEAM ENGINE", *[SENTENCE] * 8])
    assert row["running_heads"] == 4


def test_page_numbers_go_and_a_lone_number_in_a_sentence_stays():
    pages = [f"{BODY}\n\n{FIRST}\n\n{number}\n\n{REST}" for number in (42, 43, 212, 44)]
    row = cleaned("\n\n".join(pages))
    assert [entry["text"] for entry in row["audit"]] == ["42", "43", "44"]
    assert row["kinds"] == {"page_number"}
    for gap in ("\n", "\n\n"):
        assert "42" in cleaned(gap.join([FIRST, "42", REST]))["text"]


@pytest.mark.parametrize(
    ("split", "whole"),
    [
        ("con-\ndenser", "condenser"),
        ("thermo-\nmeter", "thermometer"),
        ("self-\nacting", "self-acting"),
        ("twenty-\nfive", "twenty-five"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("fly-\nball", "fly-ball"),
        ("piston-\nwater", "piston-water"),
        ("two-\nand", "two- and"),
        ("gover\u00ad\nnor", "governor"),
    ],
)
def test_hyphens(split, whole):
    text = f"{BODY} A fly-ball turns.\n\nIn this place we shall have to speak of the {split} kind."
    row = cleaned(text)
    assert row["text"].endswith(f"of the {whole} kind.")
    assert row["hyphens_joined"] == ("-" not in whole)


@pytest.mark.parametrize(
    "block",
    [
        "The engine turns through all the night,\nAnd never stops to take its rest\n"
        "Until the coming of the morning light\nHas found the driver at his best.",
        "Cast iron of the best kind     7.2     450\nwrought iron, in thin bars     7.8     480",
        "| metal | weight |\n|---|---|\n| iron | 450 |",
        "x^2 + 2xy + y^2 = (x + y)^2 - a + b -\nab = c\n\n(12)",
        "$$\n12\n$$",
        "12\n13\n14\n15",
        "# Boilers and the way to fire them\n- the first of the two kinds\n- the second of them",
        "蒸汽机是将蒸汽的能量转换为机械功的往复式动力机械。\n它的出现曾引起了工业革命。",
        "The area is 10<sup>3</sup> feet².",
        "He read it in the University of Michigan Library at Ann Arbor.",
        "Gutenberg printed his Bible at Mainz.",
        "Produced by friction, the heat is soon lost.",
        "THE LIBRARY OF ALEXANDRIA",
        "Fig. 12",
    ],
)
def test_what_keeps_its_lines(block):
    row = cleaned(f"{BODY}\n\n{block}\n\n{BODY}")
    assert (row["text"], row["audit"]) == (f"{SENTENCE}\n\n{block}\n\n{SENTENCE}", [])
    assert cleaned(block)["reason"] is None


def test_reflow_can_be_switched_off():
    assert cleaned(BODY, reflow=False)["text"] == BODY
    context = Context(Path(), None, 0, "")
    assert measuring_key(CleanBook(reflow=False), context) != measuring_key(CleanBook(), context)


def test_noise_is_dropped():
    rng = random.Random(0)
    words = ["".join(rng.choices("iIl1^~■•»«;'jfrtWM%", k=rng.randint(2, 8))) for _ in range(300)]
    noise = textwrap.fill(" ".join(words), 50)
    assert cleaned(noise)["reason"] == "ocr_artefacts"
    assert cleaned(noise, max_artefact_share=1)["reason"] is None


@pytest.mark.parametrize("text", ["", " \n\n", "\f", "Digitized by Google"])
def test_nothing_left(text):
    assert cleaned(text)["reason"] == "empty"


@pytest.mark.parametrize(
    "piece", ["\n", "a", "a-", " ", "[", "word ", "12\n", "Project Gutenberg "]
)
def test_repetition_takes_no_great_time(piece):
    start = time.process_time()
    cleaned(piece * (100_000 // len(piece)))
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("ten-\nand twelve-inch", "ten- and twelve-inch"),
        ("right-\nor left-hand", "right- or left-hand"),
        ("thous-\nand", "thousand"),
        ("whole\n\n212\n\ndegrees", "212"),
    ],
)
def test_suspended_hyphens_and_a_figure_before_its_unit_stay(broken, whole):
    assert whole in cleaned(f"{FIRST} the {broken} and {REST}")["text"]


def story(name):
    return "\n\n".join([name, *[BODY] * 8])


START, END = (f"*** {side} OF THE PROJECT GUTENBERG EBOOK TALES ***" for side in ("START", "END"))
BLURB = "<<THIS COPY WAS MADE FOR\nPROJECT GUTENBERG AND MAY BE PASSED ON\nBUT NEVER SOLD.>>"


@pytest.mark.parametrize(
    "between",
    ["End of Project Gutenberg's First Tale, by\nA. Writer", END, f"{END}\n\n{START}", BLURB],
)
@pytest.mark.parametrize("ending", [END, ""])
def test_only_the_notice_goes_from_between_the_works_of_a_collection(between, ending):
    row = cleaned("\n\n".join([START, story("ONE"), between, story("TWO"), ending]))
    assert row["text"] == "\n\n".join(["ONE", *[SENTENCE] * 8, "TWO", *[SENTENCE] * 8])
    assert row["flagged"] == (between == END)


@pytest.mark.parametrize(
    "rows",
    [
        "Clay, {n} lb. The yield {m} — {n}\n\n{first}\n\nwhen dried in the kiln\n{rest}",
        "Yield of the north field {n}\n\nafter one cutting\n\nand a second\n\nof the same grass",
        "| Yield of the north field | {n} |\n\n{body}\n\n{body}",
    ],
)
def test_rows_that_begin_alike_are_no_running_heads(rows):
    made = (rows.format(n=n, m=n * 37, first=FIRST, rest=REST, body=BODY) for n in range(11, 41))
    assert cleaned("\n\n".join([BODY, *made]))["audit"] == []


def test_a_rule_that_would_take_too_much_takes_nothing_and_flags_the_book(project):
    verses = "\n".join(f"And Home They Came, The {n}th Of May" for n in range(60))
    project.write("data/a.txt", f"{BODY}\n\nDATE DUE\n\n{verses}")
    project.write("data/b.txt", f"{BODY}\n\nDATE DUE")
    assert project.recipe("clean_book").build().texts == [
        f"{SENTENCE}\n\nDATE DUE\n\n{verses}",
        SENTENCE,
    ]
    check = project.check("clean_book", "none_flagged")
    assert (check.passed, check.blocking) == (False, False) and "1 of 2" in check.message
    (flag,) = pl.read_parquet(project.export / "audit").filter(kind="flagged").to_dicts()
    assert (flag["id"], flag["line"]) == ("a.txt", 6) and "`library_stamp`" in flag["context"]


def test_an_article_in_fields_is_no_header():
    text = f"DOI: 10.5555/12345\nLicense: cc-by\nAbstract: {SENTENCE}"
    assert cleaned(text)["audit"] == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("boiler", "boiled"), ("12 5", "125"), ("12 5", "5 12"), ("very ", ""), ("to the", "tothe")],
)
def test_the_check_blocks_a_cleaner_that_changes_the_body(project, monkeypatch, right, wrong):
    def broken(*arguments, **settings):
        row = clean(*arguments, **settings)
        return row | {"text": row["text"].replace(right, wrong)}

    project.write("data/a.txt", f"{BODY}\n\nDigitized by Google\n\nIt takes 12 5 feet.")
    assert project.recipe("clean_book").build().check("clean_book", "content_intact").passed
    monkeypatch.setattr("corpus_assets.stages.clean_book.clean.clean", broken)
    project.recipe({"clean_book": {"front_matter": False}}).build()
    assert project.check("clean_book", "content_intact").blocks


PARTS = [FIRST, REST, "12", "13", "-", "con-", "\u00ad", "[Pg 4]", "Digitized by Google", "x = 1"]
PARTS += [
    "[Transcriber's note: a",
    "]",
    "```",
    "$$",
    "|",
    "Project Gutenberg",
    START,
    END,
    "é",
    "²",
]
PARTS += [
    "\n",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "  ",
    "\t",
    "\f",
    "\ufeff",
    "\x1c",
    "\u00a0",
    "水",
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join))
def test_odd_input_never_fails_the_check(text):
    assert not cleaned(text)["damaged"]


def test_a_short_work_between_markers_stays():
    text = cleaned(f"{START}\n\n{BODY}\n\n{END}\n\nTHE FOX\n\n{BODY}\n\n{START}\n\n{BODY}\n\n{END}")
    assert "THE FOX" in text["text"] and text["text"].count(SENTENCE) == 3
    assert "GUTENBERG" not in text["text"]


@pytest.mark.parametrize("heading", ["March {}", "{}"])
def test_dates_and_numbers_that_head_sections_stay(heading):
    section = "\n\n".join([BODY] * 4)
    text = "\n\n".join(f"{heading.format(n)}\n\n{section}" for n in range(1, 9))
    assert not cleaned(text)["audit"]


def test_addresses_in_sentences_stay_whole():
    lines = (
        "The whole of it is described at\nhttps://cloud.google.com/my-\nrepo and may be read there."
    )
    assert "https://cloud.google.com/my-repo" in cleaned(f"{BODY}\n\n{lines}\n\n{BODY}")["text"]


def test_a_stamp_goes_where_a_page_broke_a_formula():
    found = cleaned(f"{BODY}\n\n\\[ u = a +\n\nDigitized by Google\n\nb^2 \\]\n\n{BODY}")
    assert [entry["text"] for entry in found["audit"]] == ["Digitized by Google"]


def test_a_short_licence_goes_to_the_end_of_its_paragraph():
    licence = "Updated editions will replace this one, and then\nthe old ones will get other names."
    row = cleaned(f"{START}\n\n{BODY}\n\n{END}\n\n{licence}")
    assert (row["text"], row["flagged"]) == (SENTENCE, 0)
