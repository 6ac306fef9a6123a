"""`decontaminate` finds test items however they are typeset, and leaves innocent pages."""

import gzip
import html
import io
import json
import unicodedata

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.core.errors import CorpusError
from corpus_assets.stages.decontaminate.index import best_matches, build_index
from corpus_assets.stages.decontaminate.items import ITEMS
from corpus_assets.stages.decontaminate.kernels import BLOCK, normalised
from corpus_assets.text.folding import han_variants
from corpus_assets_tests.project import chinese, english

LONG = (
    "Mira stacks 14 crates of pears on Monday, and twice as many on Tuesday. Each crate holds 35 "
    "pears, and a fifth of them are bruised. How many good pears does she have on Wednesday?"
)
PUMP = "离心泵启动前，出口阀门应当处于什么状态"


def build(project, pages, against="tests", **settings):
    project.write("data/a.jsonl", [f"{english(n)} {page} 完" for n, page in enumerate(pages)])
    project.recipe({"decontaminate": {"against": against} | settings}).build()
    assert set(project.reasons) <= {None, "contaminated"}
    return project.ledger["detail"].to_list()


def dropped(project, questions, pages, **settings):
    rows = [each if isinstance(each, dict) else {"question": each} for each in questions]
    project.write("tests/quiz.jsonl", rows)
    return [detail is not None for detail in build(project, pages, **settings)]


def test_case_spacing_punctuation_and_width_do_not_matter(project):
    pages = [
        LONG.upper().replace(" ", ""),
        " ".join(LONG).replace(",", "—"),
        "".join(chr(ord(char) + 0xFEE0) if char.isalnum() else char for char in LONG),
        "离⼼泵 启动前\n出口阀门：应当处于（什么）状态？",
    ]
    assert dropped(project, [LONG, PUMP], [*pages, "nothing"]) == [True] * 4 + [False]


def test_a_long_item_is_found_in_part(project):
    pages = [LONG.replace("35", "40"), LONG[:120], LONG[:60]]
    assert dropped(project, [LONG], pages) == [True, True, False]
    assert project.ledger["detail"][1].endswith("% of it)")
    assert dropped(project, [LONG], pages, min_overlap=0.9) == [True, False, False]


def test_short_items_match_whole_down_to_six_han_characters(project):
    questions = ["水泵扬程是指", "叶轮的材料", PUMP, "Pumps are", "Which river feeds Lake Orvane?"]
    pages = [*questions[:2], PUMP[:-1], *questions[3:]]
    assert dropped(project, questions, pages) == [True, False, False, False, True]


def test_a_generic_stem_counts_only_with_its_choices(project):
    stems = ["Which of the following is true?", "下列说法正确的是"]
    choices = [["Brass floats", "Cork sinks"], ["黄铜会浮起", "软木会下沉"]]
    rows = [{"question": stem, "choices": each} for stem, each in zip(stems, choices, strict=True)]
    pages = [
        *stems,
        f"{stems[0]} Brass floats; cork sinks",
        f"{stems[1]} A.黄铜会浮起 B.软木会下沉",
    ]
    assert dropped(project, rows, pages) == [False, False, True, True]


def test_wording_that_many_items_share_drops_nothing(project):
    passage, stem = english(100, 80), "Fill the gap with a suitable verb"
    questions = [f"{passage} {stem} {english(101 + n, 20)}" for n in range(5)]
    pages = [passage, stem, questions[3], english(104, 20)]
    assert dropped(project, [*questions, stem], pages) == [False, False, True, True]


def test_near_copies_and_repeats_of_an_item_are_still_found(project):
    questions = [LONG.replace("Mira", name) for name in ("Ann", "Bo", "Cy", "Di", "Ed")]
    assert dropped(project, [*questions, *[PUMP] * 9], [questions[4], PUMP]) == [True, True]


SAYING = (
    "A river does not ask the valley for leave, nor does the tide wait upon the harbour master, "
    "and so a free people does not beg for what is already its own."
)
ORDER = "Draw a diagram for each claim with care, then say if the second follows from the first."


@pytest.mark.parametrize(
    ("questions", "innocent"),
    [
        ([f"{SAYING} Which idea is closest to that of the speaker?"], SAYING),
        ([f"Who said “{SAYING}” in 1848?"], SAYING),
        ([f"{ORDER} {each} sing." for each in ("No fish", "All larks")], f"{ORDER} All fish swim."),
        ([f"Add up {', '.join(map(str, range(1, 61)))}."], " ".join(map(str, range(1, 70)))),
    ],
)
def test_a_quotation_an_instruction_or_a_pager_is_no_item(project, questions, innocent):
    assert dropped(project, questions, [innocent, questions[0]]) == [False, True]


def test_escapes_typesetting_and_script_do_not_matter(project):
    questions = [
        "If Tom's jar & Ann's jar hold 30, how many has he?",
        "Is $\\frac{1}{x} \\leq \\left(y \\times 2\\right)$ for every whole number?",
        'def peaks(values):\n\t"""Count the\n\tpeaks."""',
        PUMP,
    ]
    pages = [
        html.escape(questions[0]),
        "Is <b>\\dfrac{1}{x} ≤ (y × 2)</b> for every whole number?",
        "Is frac{1}{x} ≤ left(y × 2 right) for every whole number?",
        *map(json.dumps, questions[2:]),
        "離心泵啟動前，出口閥門應當處於什麼狀態",
    ]
    assert dropped(project, questions, pages) == [True] * 6


def test_choices_may_be_numbered_or_in_another_order(project):
    stem, choices = "Which of the following is true?", ["Brass floats", "Cork sinks", "7"]
    pages = [
        f"{stem} Options: (1) Cork sinks (2) 7 (3) Brass floats",
        f"{stem} 0. Brass floats 1. Cork sinks 2. 7",
        f"{stem} A. Cork sinks B. Lead floats C. 7",
    ]
    assert dropped(project, [{"question": stem, "choices": choices}], pages) == [True, True, False]


def parquet(rows):
    pl.DataFrame(rows).write_parquet(stream := io.BytesIO())
    return stream.getvalue()


ROWS = [{"question": LONG, "answer": "7"}, {"question": PUMP, "answer": "关"}]
FILES = {
    "a.jsonl": (ROWS, "line 1", "line 2"),
    "a.json.gz": (gzip.compress(json.dumps({"data": ROWS}).encode()), "item 1", "item 2"),
    "a.parquet": (parquet(ROWS), "item 1", "item 2"),
    "nested.jsonl": ([{"question": {"stem": each}} for each in (LONG, PUMP)], "line 1", "line 2"),
    "cmmlu.csv": (
        f',Question,A,B,Answer\n0,"{LONG}",1,2,A\n1,{PUMP},开,关,B\n',
        "line 2",
        "line 3",
    ),
    "mmlu.csv": (f'"{LONG}\n",1,2,3,4,A\n{PUMP},text,question,c,d,B\n', "line 1", "line 3"),
    "one.tsv": (f"{LONG}\n{PUMP}\n".replace(",", ""), "line 1", "line 2"),
    "a.txt": (f"{LONG}\n\n{PUMP}\n", "line 1", "line 3"),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_needs_no_settings(project, name):
    content, first, second = FILES[name]
    project.write(f"tests/{name}", content)
    project.write("tests/README.md", english(2))
    details = build(project, [LONG, PUMP, ""], against=str(project.folder / "tests"))
    assert details[0].startswith(f"tests: {name}, {first}: “Mira stacks 14 crates")
    assert details[1:] == [f"tests: {name}, {second}: “{PUMP}”", None]
    assert not any(str(project.folder).encode() in b for b in project.exported_bytes().values())


def test_settings_name_the_benchmark_columns_and_encoding(project):
    project.write("tests/a1.csv", f"7,{PUMP}\n".encode("gb18030"))
    project.write("tests/b.jsonl", [{"ask": LONG, "why": chinese(1, 40), "short": "水泵扬程是指"}])
    against = [
        {"path": "tests/a*.csv", "name": "Pumps", "text": 2, "encoding": "gb18030"},
        {"path": "tests/b.jsonl", "text": ["ask", "why", "short"]},
    ]
    details = build(project, [PUMP, LONG, chinese(1, 40), "水泵扬程是指"], against)
    assert [each and each.split(":")[0] for each in details] == ["Pumps", "b", "b", None]


@pytest.mark.parametrize(
    ("name", "content", "entry", "message"),
    [
        ("a.jsonl", ROWS, {"path": "tests/*.csv"}, r"line \d+: .*against.*matches no file"),
        ("a.xlsx", "", {}, "matches no file of a known format"),
        ("a.jsonl", [{"question": LONG, "problem": LONG}], {}, "any of `question`, `problem`"),
        ("a.csv", "left,right\n1,2\n", {}, "any of `left`, `right`.*Set `text`"),
        ("a.csv", "left,right\n1,2\n", {"text": 3}, "numbered from 1 to 2"),
        ("a.jsonl", ROWS, {"text": "qestion"}, "Did you mean `question`"),
        ("a.jsonl", '{"question": "a"}\n{"quest', {}, "line 2: not JSON"),
        ("a.csv", f"question\n{PUMP}\n".encode("gb18030"), {}, "Set its `encoding`"),
        ("a.jsonl", "", {}, "holds no test item"),
        ("a.jsonl", ROWS, {"text": "answer"}, "Does `text` name the questions"),
    ],
)
def test_faults_name_their_cause(project, name, content, entry, message):
    project.write(f"tests/{name}", content)
    with pytest.raises(CorpusError, match=message):
        build(project, [LONG], {"path": "tests"} | entry)


def test_an_edited_test_set_is_searched_for_again(project):
    assert dropped(project, [LONG], [LONG, PUMP]) == [True, False]
    assert project.build().ran == []
    project.write("tests/quiz.jsonl", [{"question": PUMP}])
    assert project.build().reasons == [None, "contaminated"]


def plain(text):
    folded = unicodedata.normalize("NFKD", text).casefold().translate(str.maketrans(han_variants()))
    return "".join(filter(str.isalnum, folded))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("ßﬁ½Ａé⼼한㎏ ,Z"))))
def test_normalising_follows_its_restatement(texts):
    assert normalised(pl.Series(texts, dtype=pl.String)).to_list() == list(map(plain, texts))


def covered(question, page):
    """The bytes of the question that lie in a 32-byte window of the page."""
    data, held = question.encode(), page.encode()
    starts = [len(question[:n].encode()) for n in range(len(question))]
    found = [at for at in starts if at + 32 <= len(data) and data[at : at + 32] in held]
    return len({place for at in found for place in range(at, at + 32)})


def overlap(question, page):
    if question in page:
        return 1
    part = covered(question, page)
    return part / covered(question, question) if part >= 64 else 0


CUTS = st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 90))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.tuples(*[st.integers(6, 45)] * 3), st.lists(st.lists(CUTS, max_size=4), max_size=5))
def test_the_scan_follows_its_restatement(sizes, cuts):
    questions = [
        plain(chinese(n, size) + english(n, n * size // 9)) for n, size in enumerate(sizes)
    ]
    pages = ["".join(questions[n][start // 2 : end] for n, start, end in each) for each in cuts]
    index = build_index(pl.DataFrame([(q, q, [], []) for q in questions], ITEMS, orient="row"))
    found = best_matches(pl.Series([*pages, *questions], dtype=pl.String), index)
    expected = [max(overlap(each, page) for each in questions) for page in [*pages, *questions]]
    assert found["overlap"].to_list() == pytest.approx(expected)


def test_an_item_is_found_across_the_blocks_of_the_scan():
    questions = ["水泵扬程是指", LONG]
    index = build_index(pl.DataFrame([(q, q, [], []) for q in questions], ITEMS, orient="row"))
    pages = ["x" * n + each for each in questions for n in range(BLOCK - 40, BLOCK + 2)]
    assert best_matches(pl.Series(pages), index)["overlap"].min() == 1
