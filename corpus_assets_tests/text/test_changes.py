import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.build import marks
from corpus_assets.build.marks import Revision, Revisions
from corpus_assets.text import changes
from corpus_assets.text.changes import Alignment
from corpus_assets_tests.project import chinese, english

PIECES = st.sampled_from(
    ["the ", "then", "a", "\n", "\n\n", " ", "页", "第1页。", "-", "😀", "x" * 30]
)
TEXTS = st.lists(PIECES, max_size=60).map("".join)
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 40), TEXTS.map(lambda t: t[:9])), max_size=6
)


def edited(text, edits):
    for place, length, new in edits:
        at = int(place * len(text))
        text = text[:at] + new + text[at + length :]
    return text


def made(before, after):
    found = Alignment(before, after).changes()
    return [(before[s.start : s.end], after[s.new_start : s.new_end]) for s in found]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, EDITS, EDITS, st.sampled_from([30, 3000]))
def test_the_marks_of_all_parts_give_the_input_and_the_output(text, first, second, short):
    texts = [text, edited(text, first), edited(edited(text, first), second)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(changes, "SHORT", short)
        patch.setattr(changes, "LONGEST_BY_WORDS", 2 * short)
        patch.setattr(changes, "ANCHOR", 4)
        patch.setattr(marks, "PART_CHARS", 50)
        revisions = Revisions([Revision(str(n), each) for n, each in enumerate(texts)], False)
        shown = [mark for part in revisions.parts for mark in revisions.marked(*part)]
        applied = text
        for span in reversed(list(revisions.alignments[0].changes())):
            new = texts[1][span.new_start : span.new_end]
            applied = applied[: span.start] + new + applied[span.end :]
        passages = [mark for each in revisions.between(0, 1).passages() for mark in each]
        whole = revisions.between(0, 1).marked(0, len(text))
    assert applied == texts[1]
    assert "".join(mark.text for mark in shown if mark.state != "added") == text
    assert "".join(mark.text for mark in shown if mark.state != "removed") == texts[2]
    assert [m for m in passages if m.stage] == [m for m in whole if m.stage]


@pytest.mark.parametrize("line", [lambda n: f"{english(n, 12)}.", lambda n: f"{chinese(n, 40)}。"])
def test_removed_lines_are_found_whole_wherever_they_are_and_nothing_else_is(line):
    lines = [line(n) + "\n" for n in range(6000)]
    gone = sorted(random.Random(0).sample(range(0, 6000, 2), 300))
    for n in gone:  # it begins as the next line does, and ends as the last one did
        lines[n] = lines[n + 1][:7] + lines[n][7:]
    after = "".join(each for n, each in enumerate(lines) if n not in set(gone))
    assert made("".join(lines), after) == [(lines[n], "") for n in gone]


def test_a_page_break_in_rewrapped_text_is_the_only_loss_of_words():
    lines = [english(n, 9) for n in range(3000)]
    before = "\n".join(
        f"{each}\n\nTHE HEAD {n}\n" if n % 30 == 9 else each for n, each in enumerate(lines)
    )
    found = made(before, " ".join(lines))
    assert {new for _, new in found} == {" "}
    assert [old.strip() for old, _ in found if old.strip()] == [
        f"THE HEAD {n}" for n in range(9, 3000, 30)
    ]


def test_a_text_that_repeats_itself_gets_no_invented_edits():
    page = f"{english(1)}\n{english(2)}\n"
    assert set(made(f"{page}Page\n" * 500, page * 500)) == {("Page\n", "")}


def test_dense_edits_that_leave_no_passage_whole_add_nothing():
    cells = [f"|0.<br>{n:03}<br>{n * 7 % 1000:03}" + "|\n" * (n % 5 == 0) for n in range(700)]
    assert set(made("".join(cells), "".join(cells).replace("<br>", " "))) == {("<br>", " ")}


def test_a_long_table_whose_tags_are_unevenly_spread_gets_no_invented_edits():
    numbers = random.Random(0).sample(range(10**5, 10**6), 3000)
    table = "".join(f"|{each}" + "<br>" * (3 if n < 900 else 1) for n, each in enumerate(numbers))
    assert {new.strip() for _, new in made(table, table.replace("<br>", " "))} == {""}


def test_a_cut_and_a_replaced_word_are_one_change_each():
    text = english(3, 20_000)
    assert made(text, text[:599]) == [(text[599:], "")]
    assert made("mail the cat, or exam-\nple", "mail the car, or example") == [
        ("cat", "car"),
        ("-\n", ""),
    ]
