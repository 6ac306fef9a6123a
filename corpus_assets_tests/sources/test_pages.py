import io
from itertools import count
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.readers import pages, streams
from corpus_assets.readers.pages import page_records

END = "<|endoftext|>\n"


def standard(number, body=4):
    cover = f"ICS 23.080\n# 中华人民共和国国家标准\n{number}\n# 水泵试验方法\n2020-01-01 发布\n"
    clauses = [f"{number}\n\n水泵应能连续运转。\n\n{page}\n" for page in range(1, body + 1)]
    return [cover, f"{number}\n\n# 前言\n\nI\n", *clauses]


def joined(documents, comments="restart", marker=END):
    running = count(1)

    def comment(page):
        return f"<!-- 第 {next(running) if comments == 'run' else page} 页 -->\n" * bool(comments)

    return [
        "".join(comment(page) + text + marker for page, text in enumerate(document, 1))
        for document in documents
    ]


def read(text):
    return [record for _, record in page_records(io.StringIO(text), "a.md")]


@pytest.mark.parametrize(
    ("comments", "marker"),
    [("restart", END), ("restart", ""), ("run", END), ("run", ""), ("", END)],
)
def test_each_standard_is_a_document(comments, marker):
    editions = [standard("GB/T 432—2001"), standard("GB/T 432—2009")]
    texts = joined([*editions, standard("QC/T 7—1999")[1:]], comments, marker)
    lines, records = zip(*page_records(io.StringIO("".join(texts)), "a.md"), strict=True)
    assert [record["text"] for record in records] == texts
    assert lines[:2] == (1, 1 + texts[0].count("\n"))
    assert [record["id"] for record in records] == ["a.md", "a.md#2", "a.md#3"]
    first = 7 if comments == "run" else 1
    assert records[1] == {
        "text": texts[1],
        "id": "a.md#2",
        "standard": "GB/T 432-2009",
        "group": "GB/T 432",
        "first_page": first,
        "last_page": first + 5,
        "pages": 6,
    }


@pytest.mark.parametrize("top", ["GB/T 55—1988", "GB/T 482—2001", "Gs／T 4 32--2001"])
@pytest.mark.parametrize("page", [1, 3, 5])
def test_a_citation_or_a_misreading_starts_nothing(top, page):
    document = standard("GB/T 432—2001")
    document[page] = f"{top}\n\n水泵应能连续运转。\n"
    assert len(read(*joined([document], ""))) == 1


def test_a_title_page_and_page_1_after_front_matter_start_nothing():
    document = standard("GB/T 432—2001")
    document[2] = "中华人民共和国国家标准\n水泵试验方法\nGB/T 432—2001\n1 范围\n"
    for labels in (["I", "II", 1, 2, 3, 4], [1, 2, 1, 2, 3, 4]):
        text = "".join(f"<!-- 第 {n} 页 -->\n{p}" for n, p in zip(labels, document, strict=True))
        assert len(read(text)) == 1


def test_printed_page_numbers_that_restart_start_a_document():
    manual = ["水泵手册\n", *(f"每月检查密封圈。\n{page}\n" for page in (1, 2, 3))]
    texts = joined([manual, manual], "")
    assert [record["text"] for record in read("".join(texts))] == texts


def test_a_text_without_pages_is_one_document():
    [record] = read("水泵手册\n")
    assert (record["standard"], record["group"], record["pages"]) == (None, None, 1)


def test_a_problem_costs_only_its_document(monkeypatch):
    monkeypatch.setattr(streams, "LARGEST_DOCUMENT", 1000)
    monkeypatch.setattr(pages, "CHUNK", 300)
    texts = joined([["甲\n", "BAD\n"], ["乙" * 5000], ["丙\n"] * 99, ["丁\n"]])
    data = "".join(texts).encode().replace(b"BAD", b"\xff")
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="surrogateescape")
    *problems, last = (record for _, record in page_records(stream, "a.md"))
    assert [each.reason for each in problems] == ["unreadable", "too_large", "too_large"]
    assert (last["id"], last["text"]) == ("a.md#4", texts[3])


PARTS = [END, END.strip(), "<!-- 第 1 页 -->", "<!-- 第 2 页 -->\n", "\n", "1\n", "泵" * 150]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS + standard("GB 12—93")), max_size=40), st.integers(1, 400))
def test_nothing_is_lost_wherever_a_chunk_ends(parts, chunk):
    whole = read(text := "".join(parts))
    assert "".join(record["text"] for record in whole) == text
    with patch.object(pages, "CHUNK", chunk):
        assert read(text) == whole
