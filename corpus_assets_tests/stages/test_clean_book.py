"""What `clean_book` removes from a book, what it joins, and what it leaves alone."""

import random
import textwrap
import time
from pathlib import Path

import polars as pl
import pytest

from corpus_assets.core.context import Context
from corpus_assets.core.stage import measuring_key
from corpus_assets.stages.clean_book import CleanBook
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


def test_a_page_number_goes():
    row = cleaned(f"{FIRST}\n\n42\n\n{REST}")
    assert (row["text"], row["kinds"]) == (SENTENCE, {"page_number"})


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
