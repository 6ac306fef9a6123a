"""A large file is read in spans and in small batches, with the result of reading it whole."""

import gzip
import json
import shutil
from itertools import pairwise

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.build import ingest, parts
from corpus_assets.readers import cutting, json_blocks, parquet_batches, parquet_frames
from corpus_assets.readers.fields import ID_FIELDS, Wanted
from corpus_assets.readers.formats import JsonLines
from corpus_assets.readers.frames import read_frames
from corpus_assets.sources import documents
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.sources.test_json_blocks import ODD_LINES

WANTED = Wanted("text", ID_FIELDS, ())
BOM = "\ufeff".encode()
USUAL = '{"text": "水泵"}'.encode()
ODD = [*ODD_LINES[:-1], BOM, BOM + USUAL, b"\xff\xfe", "\u3000".encode(), b"\x1c", b"\r", b"\xe6"]


def rows(path, span=None, format="jsonl", wanted=WANTED):
    frames = read_frames(path, path.name, format, "utf-8", wanted, span=span)
    return [row for frame in frames for row in frame.rows()]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([b"", BOM]),
    st.lists(st.just(USUAL) | st.sampled_from(ODD), max_size=10),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.booleans(),
    st.integers(8, 70),
)
def test_spans_give_what_the_file_gives(tmp_path_factory, mark, lines, end, is_ended, size):
    path = tmp_path_factory.getbasetemp() / "spans.jsonl"
    path.write_bytes(mark + end.join([USUAL, *lines]) + end * is_ended)
    rough = cutting.cut(path, JsonLines, "utf-8", WANTED, size)
    spans = list(cutting.numbered([cutting.counted(path, span) for span in rough]))
    found = [rows(path, span) for span in spans]
    assert [row for each in found for row in each] == rows(path)
    assert [len(each) for each in found] == [span.records for span in spans]


@pytest.fixture
def both_ways(project, monkeypatch):
    """Builds with every file whole, and then in spans on two workers. The exports must be equal.
    Returns the spans that were read, with None for a whole file."""

    def both_ways(*stages, **keys):
        whole = project.recipe(*stages, exports=["parquet", "raw_text"], **keys).build()
        exported, manifest = whole.exported_bytes(), project.manifest("documents")
        shutil.rmtree(project.output)
        spans, read = [], documents.read_frames
        monkeypatch.setattr(parts, "SPAN_BYTES", 8000)
        monkeypatch.setattr(parquet_frames, "OVER_FOOTER", 0)
        monkeypatch.setattr(documents, "read_frames", lambda *a: spans.append(a[-1]) or read(*a))
        assert project.build(workers=2).exported_bytes() == exported
        cut = project.manifest("documents")
        assert (cut.counts, cut.checks) == (manifest.counts, manifest.checks)
        assert cut.figures == manifest.figures
        return spans

    return both_ways


def json_lines(count=90):
    lines = [json.dumps({"text": english(n % 80)}).encode() for n in range(count)]
    lines[40:40] = [b"", b'{"text": "cut', b"  "]
    return b"\n".join(lines)


def parquet(project, count=90):
    path = project.write("data/a.parquet", b"")
    texts = [None if n == 50 else english(n % 80) for n in range(count)]
    pq.write_table(pa.table({"text": texts}), path, row_group_size=10, compression="zstd")
    return path


@pytest.mark.parametrize("sample", [{}, {"sample": 30}])
def test_cut_files_export_the_same_bytes(project, both_ways, sample):
    project.write("data/b.jsonl", json_lines())
    parquet(project)
    spans = both_ways("dedup", sources=[{"path": "data", "max_unreadable": 0.1} | sample])
    assert len(set(spans)) >= 4 and None not in spans
    assert project.reasons.count("unreadable") == (1 if sample else 2)


def test_a_cut_file_may_feed_several_partitions_and_follow_small_files(
    project, both_ways, monkeypatch
):
    monkeypatch.setattr("corpus_assets.sources.readings.FEW_FILES", 1)
    monkeypatch.setattr("corpus_assets.engine.WORTH_WORKERS", 2**30)
    project.write("data/a.jsonl", [{"text": "small", "in": "en"}])
    texts = [
        {"text": f(n), "in": code}
        for n in range(20)
        for code, f in (("en", english), ("zh", chinese))
    ]
    project.write("data/b.jsonl", texts)
    sources = [{"path": "data", "language": {"column": "in"}}]
    spans = both_ways(sources=sources, languages=["english", "chinese"])
    assert spans.count(None) == 1 and len(spans) == len(set(spans)) > 3


@pytest.mark.parametrize("sample", [{}, {"sample": 20}])
def test_a_file_that_breaks_ends_where_it_breaks(project, both_ways, sample):
    content = bytearray((path := parquet(project)).read_bytes())
    start = pq.read_metadata(path).row_group(4).column(0).dictionary_page_offset
    content[start : start + 200] = bytes(200)
    path.write_bytes(content)
    assert any(both_ways(sources=[{"path": "data", "max_unreadable": 1} | sample]))
    assert project.reasons == [None] * sample.get("sample", 40) + ["unreadable_file"]


def test_a_span_of_bad_lines_does_not_make_a_bad_file(project, both_ways):
    project.write("data/a.jsonl", json_lines() + b"\n" + (b"x" * 999 + b"\n") * 20)
    assert all(both_ways(sources=[{"path": "data", "max_unreadable": 0.3}]))
    assert project.reasons.count("unreadable") == 21


def test_what_cannot_be_cut_is_read_whole(project, both_ways):
    records = [{"text": chinese(n)} for n in range(40)]
    project.write("data/array.jsonl", json.dumps(records, indent=1))
    project.write("data/wide.jsonl", "\n".join(map(json.dumps, records)).encode("utf-16"))
    project.write(
        "data/packed.jsonl.gz", gzip.compress("\n".join(map(json.dumps, records)).encode())
    )
    assert both_ways() == [None] * 3 and len(project.texts) == 120


def test_a_new_file_has_no_large_one_counted_or_read_again(project, both_ways, monkeypatch):
    project.write("data/a.jsonl", [english(n) for n in range(90)])
    spans = both_ways()
    spans.clear()
    monkeypatch.setattr(cutting, "cut", None)
    project.write("data/b.jsonl", ["new"])
    assert len(project.build().texts) == 91 and spans == [None]


def test_threads_share_a_packed_file_and_shards_are_bounded_in_rows(project, monkeypatch):
    monkeypatch.setattr(json_blocks, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(json_blocks, "MOST_ROWS", 50)
    monkeypatch.setattr(documents, "FRAME_CHARS", 10_000)
    monkeypatch.setattr(ingest, "SHARD_ROWS", 100)
    lines = [f'{{"text": "{n}"}}' for n in range(450)]
    lines.insert(300, "")
    project.write("data/a.jsonl.gz", gzip.compress("\n".join(lines).encode()))
    assert project.recipe().build(workers=2).texts == list(map(str, range(450)))
    assert project.ledger["line"].to_list() == [*range(1, 301), *range(302, 452)]
    shards = project.manifest("documents").shards
    assert [shard.counts.rows_in for shard in shards] == [100] * 4 + [50]


@pytest.mark.parametrize("as_category", [False, True])
def test_long_rows_that_the_footer_does_not_show_come_in_small_frames(
    tmp_path, monkeypatch, as_category
):
    monkeypatch.setattr(parquet_batches, "BATCH_BYTES", 50_000)
    texts = pa.array([english(n % 2, 2000) for n in range(200)])
    texts = texts.dictionary_encode() if as_category else texts
    pq.write_table(pa.table({"text": texts}), path := tmp_path / "a.parquet")
    frames = list(read_frames(path, path.name, "parquet", "utf-8", WANTED))
    assert max(map(len, frames)) <= 10 and pl.concat(frames)["text"].to_list() == texts.to_pylist()
    assert all(a["line"][-1] + 1 == b["line"][0] for a, b in pairwise(frames))


def test_a_struct_is_read_in_part_or_whole(tmp_path):
    meta = [{"_id": "a", "html": "<p>", "in": {"site": "b"}}, None]
    pq.write_table(pa.table({"text": ["x", "y"], "meta": meta}), path := tmp_path / "a.parquet")
    wanted = Wanted("text", ID_FIELDS, ("meta.in", "meta.in.site"))
    assert [row[1:5] for row in rows(path, None, "parquet", wanted)] == [
        ("x", "a", '{"site":"b"}', "b"),
        ("y", None, None, None),
    ]
