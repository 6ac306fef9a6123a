import json
from functools import partial

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.readers import formats, frames, json_blocks, streams
from corpus_assets.readers.fields import ID_FIELDS, Wanted

WANTED = Wanted("text", ID_FIELDS, ("score", "meta.site"))
TEXT = st.text(max_size=9) | st.just("2020-01-01")
NUMBER = st.integers(-(2**65), 2**65) | st.integers(0, 9) | st.floats()
VALUE = st.none() | st.booleans() | NUMBER | TEXT | st.lists(NUMBER, max_size=2)
META = st.dictionaries(st.sampled_from(["_id", "site", "Site"]), VALUE, max_size=2)
ODD_RECORD = st.dictionaries(
    st.sampled_from(["text", "Text", "id", " ID", "_id", "score", "meta", "other"]), VALUE | META
)
ODD_LINES = [
    *(b"", b" ", b"null", b"[1]", b'{"text": "cut', b'{"text": "a"} {"text": "b"}', b"{}"),
    *(b'{"text":\n"a"}', b'{"text": "\xff"}', rb'{"text": "\ud800"}', rb'{"text": "\udc00"}'),
    *(b'{"text": "a", "text": "b"}', b'{"text": "a\tb"}', b'{"text": "a"}\r{"text": "b"}'),
    *(
        b'{"text": "a",\r"id": 1}',
        b'{"text": "a"},',
        b'{"text": "a"} null',
        b'{"text": "a", "score": 01}',
    ),
    b'{"text": "a", "other": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
]


@st.composite
def files(draw):
    kinds = st.sampled_from([TEXT, NUMBER, st.floats(), st.integers(0, 9), st.booleans(), META])
    fields = {name: draw(kinds) | st.none() for name in ("id", "score", "meta")}
    usual = draw(st.lists(st.fixed_dictionaries({"text": TEXT}, optional=fields), max_size=8))
    dumped = partial(json.dumps, ensure_ascii=draw(st.booleans()))
    lines = [dumped(record).encode() for record in usual]
    odd = st.sampled_from(ODD_LINES) | ODD_RECORD.map(lambda record: dumped(record).encode())
    lines[draw(st.integers(0, 8)) : 0] = draw(st.lists(odd, max_size=1))
    end = draw(st.sampled_from([b"\n", b"\r\n"]))
    return end.join(lines) + draw(st.sampled_from([b"", end]))


def rows(path):
    found = frames.read_frames(path, "a.jsonl", "jsonl", "utf-8", WANTED)
    return [row for frame in found for row in frame.rows()]


def agree(path, content, block_bytes):
    path.write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_blocks, "BLOCK_BYTES", block_bytes)
        patch.setattr(json_blocks, "FIRST_LINES", 3)
        quick = rows(path)
        patch.setattr(formats, "regular_frames", lambda *_: [None])
        assert quick == rows(path)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(files(), st.sampled_from([120, 2**20]))
def test_blocks_give_what_lines_give(tmp_path_factory, content, block_bytes):
    agree(tmp_path_factory.getbasetemp() / "blocks.jsonl", content, block_bytes)


@pytest.mark.parametrize("odd", ODD_LINES, ids=range(len(ODD_LINES)))
@pytest.mark.parametrize("block_bytes", [120, 2**20])
def test_an_odd_line_is_left_to_the_careful_reader(tmp_path, odd, block_bytes):
    usual = b'{"id": 1, "text": "a", "score": 2, "other": [1]}\n' * 6
    agree(tmp_path / "a.jsonl", usual + odd + b"\n" + usual, block_bytes)
    agree(tmp_path / "a.jsonl", odd + b"\n" + usual, block_bytes)


def test_a_regular_file_is_read_in_blocks_to_its_end(project, monkeypatch):
    monkeypatch.setattr(json_blocks, "BLOCK_BYTES", 500)
    records = [{"text": "水泵", "meta": {"_id": n}, "score": n / 4} for n in range(99)]
    with streams.open_text(project.write("a.jsonl", records), "utf-8") as stream:
        table = pl.concat(json_blocks.regular_frames(stream, WANTED))
    assert table["line"].to_list() == list(range(1, 100))
    assert table.select("id", "source.score").row(4) == ("4", "1")
