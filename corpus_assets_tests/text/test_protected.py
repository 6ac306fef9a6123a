"""What counts as protected, and that no editing stage touches it."""

import ast
import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpus_assets.stages.truncate import cut_outside_code
from corpus_assets.text.protected import Protected, identifiers, inline, prose_of, proses_of
from corpus_assets_tests.project import english

PROSE = "The pump was opened and each of its seals was looked at with care."
BLOCKS = {
    "```\nsee http://example.org/a\n\n\n12\n```": "code",
    'def area(r):\n    """See http://example.org/area."""\n\n    return 3 * r': "code",
    '#include <stdio.h>\nint main(void) {\n  puts("All rights reserved.");\n}': "code",
    "SELECT name, url\nFROM pages\nWHERE url = 'http://example.org/';": "code",
    "    curl-like http://example.org/a <br>": "indented",
    "\\begin{equation}\nThe mass is taken as one unit.\n\nE = mc^2\n\\end{equation}": "formula",
    "$$\nW@x.flatten() + 13800138000\n$$": "formula",
    "| site | address |\n|---|---|\n| ours | www.example.org |": "table",
    "site | address\n--- | ---\nours | www.example.org": "table",
    "<table><tr><td>\n\nISBN 0-486-12345-6 is this book.\n\n</td></tr></table>": "table",
    "Cast iron 450\nWrought iron 480\nLead 710\nOak 48": "figures",
}
PROGRAM = f"""\
\"\"\"{PROSE}

Copyright 2020 A. Writer. All rights reserved. See https://example.org/licence
\"\"\"

import sys

MOD = 17179869184 * 13800138001


def first(W, x):
    if not x:
        raise ValueError("there is no text in `x`<br>, and so there is nothing to do")



    return W@x.flatten()
"""
EDITING = ["clean_book", "clean_markdown", "strip_footers", "anachronisms", "redact"]
EDITING += [{"dedup": {"by": "paragraph"}}]


@pytest.mark.parametrize(("block", "kind"), BLOCKS.items())
def test_a_block_is_found_whole_and_no_more(block, kind):
    text = f"{PROSE}\n\n{block}\n\n{PROSE}"
    assert [(text[a:b], found) for a, b, found in Protected(text).blocks] == [(block, kind)]


@pytest.mark.parametrize(
    "text",
    [
        "import duties were raised again;\nfrom then on the trade fell off.",
        f"{PROSE}\nx = the number of turns in the coil\n{PROSE}",
        f"    {PROSE}\n\n    水泵每月检查一次密封圈。",
        "It cost $5 or $6.\n\n```\n\nNote: none",
    ],
)
def test_prose_is_not_protected(text):
    assert Protected(text).blocks == [] and not list(inline(text))


def test_identifiers():
    named = ["10.1016/j.cell.2015.05.001", "git@example.org:team/tool.git", "torch==2.13.0.45"]
    line = " and ".join(named)
    assert [line[start:end] for start, end, _ in identifiers(line)] == named


@pytest.mark.parametrize("stage", EDITING, ids=str)
def test_no_stage_touches_protected_text(project, stage):
    texts = [
        f"{english(n).title()}.\n\n{block}\n\nEnd {n}." for n, block in enumerate([*BLOCKS] * 2)
    ]
    programs = [PROGRAM, PROGRAM.replace("first", "second")]
    stage = {stage: {"cutoff": 2030}} if stage == "anachronisms" else stage
    project.write("data/a.jsonl", [*texts, *programs])
    *after, first, second = project.recipe(stage).build().texts
    assert [
        block for block, text in zip([*BLOCKS] * 2, after, strict=True) if block not in text
    ] == []
    assert [first, second] == programs


@pytest.mark.parametrize("limit", [40, 200, 260, 330])
def test_a_program_that_is_cut_still_parses(project, limit):
    project.write("data/a.jsonl", [PROGRAM])
    (text,) = project.recipe({"truncate": {"max_chars": limit}}).build().texts
    assert PROGRAM.startswith(text) and ast.parse(text).body
    assert len(text) <= limit or (limit == 40 and text == PROGRAM)


@pytest.mark.parametrize(
    "piece",
    ["`", "$", "$$a", "\\[", "\\begin{a}", "x = 1\n", "|", "<table>", "a 1\n", "(", "if (\n"],
)
def test_repetition_takes_no_great_time(piece):
    start, text = time.process_time(), piece * (200_000 // len(piece))
    Protected(text), list(inline(text)), list(identifiers(text))
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    "file",
    [
        "title: Pumps\nauthor: Ann\nservices:\n  web:\n    url: http://www.example.org/\n",
        "# The port.\n[server]\nport = 80\n\n[client]\nurl = http://example.org/\n",
        "FROM python:3.11\nADD https://example.org/a.tgz /tmp/\nEXPOSE 80\n",
        "package Pump;\nuse strict;\n\n=head1 NAME\n\nPump - moves water\n",
        "<!DOCTYPE html>\n<p>one<br>two</p>\n",
        ".wrap{height:unset!important;min-width:unset}.side{margin:0 auto;color:red}",
        "/**\n * Copyright (c) Ann. All rights reserved.\n */\nrequire('./start');\n",
        "/*\n * Picks a header.\n */\n#if defined(A)\n# include <a.h> /* old */\n#endif\n",
    ],
)
def test_a_whole_file_of_another_kind(file):
    assert Protected(file).is_program
    assert not Protected(f"{PROSE}\n{PROSE}\n\n{file}\n\n{PROSE}\n{PROSE}").is_program


@pytest.mark.parametrize(
    "text", ["user: hello\nassistant: hello to you", "- eggs\n- milk", "FROM THE AUTHOR\nTHE END ."]
)
def test_a_chat_or_a_list_is_no_program(text):
    assert not Protected(text).is_program


@pytest.mark.parametrize("span", ["$a + b + c + d = e$", "`git commit -m 'a. b c'`"])
def test_truncate_stops_before_inline_code_or_a_formula(span):
    start = "word " * 18
    assert cut_outside_code(f"{start}{span} and so on", 105) == start.rstrip()


@pytest.mark.parametrize("stage", ["strip_footers", "anachronisms"])
def test_references_and_addresses_in_sentences_stay(project, stage):
    own = [
        "The pump is described at\nhttps://example.org/pump\nand elsewhere.",
        "Lee, A. Pumps. Example Press, 1928.\nISBN 0-486-12345-6.",
        "Retrieved from https://www.example.org/a",
        "Source: https://gitlab.example.org/team/tool",
        "李华. 水文. https://www.example.org/a",
    ]
    text = "\n\n".join(f"{PROSE}\n\n{each}" for each in own)
    project.write("data/a.jsonl", [f"www.reprints.example.com\n\n{text}"])
    assert project.recipe(stage).build().texts[0].strip() == text


NO_PROSE = [
    *("`x`", "<kbd>k</kbd>", "<code>c</code>", "$a_1$", r"\(a\)", "<b>", "</b>", "](a.md)"),
    *("http://a.b", "www.a.b", "10.1000/x", "hg@a.b:c/d", "me@a.b:c.git", "a.b/c.GIT"),
    *("gitee.com/a/b", "gitea.a.b/c", "bitbucket.org/a/b", "huggingface.co/a/b", "a1" * 16),
    *("01234567-89ab-cdef-0123-456789abcdef", "Drivers: 1.2", "version is 1.2", "v1.2", "a>=1.2"),
    *(f"{word} to 1.2" for word in ("ver", "release", "build", "firmware", "SDK", "kernel")),
    *("驱动程序：1.2", "驱动1.2", "版本号为1.2", "版本 1.2", "固件是1.2"),
]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(st.sampled_from([*NO_PROSE, *"v \n\n", "1.2", "\n```\n"])), max_size=3))
@example([["See ", each, " here."] for each in NO_PROSE])
def test_the_gates_leave_the_same_prose(parts):
    texts = ["".join(each) for each in parts]
    assert proses_of(texts) == [prose_of(text) for text in texts]
