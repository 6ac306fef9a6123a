import gzip
import io
import json

import polars as pl
import pyarrow as pa
import pytest

from corpus_assets.readers import streams

TEXTS = ['Seals, "O" rings\nand pumps.', "水泵每月检查一次密封圈"]
ROWS = [{"id": index, "text": text} for index, text in enumerate(TEXTS, 1)]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
QUOTED = '"Seals, ""O"" rings\nand pumps."'
CSV = f"id,text\n1,{QUOTED}\n2,{TEXTS[1]}\n"


def parquet(rows):
    pl.DataFrame(rows).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def separated(by):
    return f"id{by}text\n1{by}{QUOTED}\n2{by}{TEXTS[1]}\n"


SAVED_AS = {
    "plain.jsonl": JSONL,
    "capitals.JSONL": JSONL.replace('"text"', '"Text "').replace('"id"', '"ID"'),
    "bom.jsonl": JSONL.encode("utf-8-sig"),
    "wide.jsonl": JSONL.encode("utf-16"),
    "joined.jsonl": "".join("\ufeff" + line for line in JSONL.splitlines(keepends=True)),
    "blank.jsonl": "\n  \n" + JSONL.replace("}\n", "}\r\n\r\n"),
    "mac.jsonl": JSONL.replace("}\n", "}\r"),
    "floats.jsonl": JSONL.replace(": 1,", ": 1.0,").replace(": 2,", ': "2", "score": NaN,'),
    "array.jsonl": json.dumps(ROWS, indent=1),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "frames.jsonl.zst": zstd(JSONL.encode()[:20]) + zstd(JSONL.encode()[20:]),
    "array.json": json.dumps(ROWS),
    "lines.json.gz": gzip.compress(JSONL.encode()),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}, indent=2),
    "compact.json": '{"data": [\n' + ",\n".join(map(json.dumps, ROWS)) + "\n]}",
    "nested.json": json.dumps([{"meta": {"_id": row["id"]}, "text": row["text"]} for row in ROWS]),
    "plain.csv": CSV,
    "excel.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.csv": separated("\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + separated(";"),
    "spaced.csv": separated(", "),
    "titled.csv": "Text\n,\nExported,today\n" + CSV.replace("id,text", "ID ,Text") + ",\n\n",
    "trailing.csv": f"id,text,\n1,{QUOTED},\n\n2,{TEXTS[1]},\n",
    "plain.tsv.zst": zstd(separated("\t").encode()),
    "plain.parquet": parquet(ROWS),
    "packed.parquet.gz": gzip.compress(parquet(ROWS)),
    "nested.parquet": parquet([{"meta": {"_id": float(r["id"])}, "TEXT": r["text"]} for r in ROWS]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_users_save_it_gives_the_clean_result(project, name):
    project.write(f"data/{name}", SAVED_AS[name])
    assert project.recipe().build().kept.select("id", "text").rows() == [
        ("1", TEXTS[0]),
        ("2", TEXTS[1]),
    ]
    assert len(project.ledger) == 2


def test_a_text_file_is_one_document_named_by_its_path(project):
    project.write("data/a.txt", "First.\r\nSecond.")
    project.write("data/more/b.md.gz", gzip.compress("# 标题".encode()))
    project.recipe().build()
    assert project.kept.select("id", "text").rows() == [
        ("a.txt", "First.\nSecond."),
        ("more/b.md.gz", "# 标题"),
    ]
    assert len(project.manifest("documents").shards) == 1


def test_unquoted_tsv_keeps_its_quotes(project):
    project.write("data/a.tsv", 'id\ttext\n1\t"Stop," she said.\n2\t"Open to the end\n3\tLast\n')
    assert project.recipe().build().texts == ['"Stop," she said.', '"Open to the end', "Last"]


def test_an_array_longer_than_the_buffer_is_read_whole(project):
    texts = [f"{index} " + "字" * 3000 for index in range(400)]
    project.write("data/a.json", json.dumps([{"text": text} for text in texts], indent=1))
    assert project.recipe().build().texts == texts
    assert project.ledger["line"][-1] == 3 * 399 + 2


def test_fields_and_encoding_can_be_named(project):
    project.write("forum.csv", "url,正文\nu/1,图书馆周末延长开放时间\n".encode("gb18030"))
    source = {"path": "forum.csv", "text": "正文", "id": "url", "encoding": "gb18030"}
    assert project.recipe(sources=[source]).build().kept.row(0)[:2] == (
        "u/1",
        "图书馆周末延长开放时间",
    )


def test_a_row_without_an_id_gets_its_key(project):
    project.write("data/a.jsonl", ["one", {"id": "", "text": "two"}])
    ledger = project.recipe().build().ledger
    assert ledger["id"].to_list() == ledger["key"].to_list()


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("a.jsonl", b'{"text": "cut', "not JSON"),
        ("a.jsonl", b"[1, 2]", "not a JSON object"),
        ("a.jsonl", b'{"text": null}', "`text` is missing or null"),
        ("a.jsonl", b'{"text": [1]}', "not text"),
        ("a.jsonl", b'{"text": "caf\xe9"}', "byte 0xE9 is not utf-8. Set the source's `encoding`"),
        ("a.csv", b"7,one,too many", "3 fields, where the header has 2"),
        ("a.csv", b'7,"never closed', "bad quotes"),
        ("a.csv", b"7,caf\xe9", "byte 0xE9"),
    ],
)
def test_a_bad_record_goes_to_the_ledger_and_costs_no_other(project, name, bad, cause):
    good = b'{"text": "fine"}' if name == "a.jsonl" else b"1,fine"
    first = good if name == "a.jsonl" else b"id,text"
    project.write(f"data/{name}", b"\n".join([first, good, bad, *[good] * 120]))
    (row,) = project.recipe().build().ledger.filter(~pl.col("kept")).iter_rows(named=True)
    assert (row["source_file"], row["line"], row["stage"], row["reason"]) == (
        f"data/{name}",
        3,
        "documents",
        "unreadable",
    )
    assert row["detail"].startswith("line 3: ") and cause in row["detail"]
    assert project.texts == ["fine"] * (121 + (first == good))


def test_half_a_surrogate_pair_in_an_array_is_replaced(project):
    project.write("data/a.json", '[{"text": "\\ud83d"}, {"text": "fine"}]')
    assert project.recipe().build().texts == ["\ufffd", "fine"]


def test_over_one_percent_unreadable_fails_unless_allowed(project):
    project.write("data/a.jsonl", '{"text": "fine"}\n' * 60 + "oops\n")
    check = project.recipe().build().check("documents", "readable")
    assert check.blocks and "data/a.jsonl, line 61" in check.message
    assert not project.export.exists()
    assert (
        len(project.recipe(sources=[{"path": "data", "max_unreadable": 0.05}]).build().texts) == 60
    )


MANY = "".join(f'{{"text": "row {index}"}}\n' for index in range(50_000)).encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("footless.parquet", parquet(ROWS)[:-20]),
        ("cut.jsonl.zst", zstd(MANY)[:-9]),
        ("cut.jsonl.gz", gzip.compress(MANY)[:-400]),
        ("none.jsonl.gz", b""),
        ("cut.json", json.dumps(ROWS)[:-1]),
        ("other.csv", "id,body\n1,fine\n"),
        ("other.parquet", parquet([{"body": "fine"}])),
        ("legacy.txt", "图书馆".encode("gbk")),
    ],
    ids=lambda value: value if len(value) < 17 else "",
)
def test_a_file_that_cannot_be_read_whole_fails_the_build(project, name, content):
    project.write("data/a.jsonl", ["fine"] * 500)
    project.write(f"data/{name}", content)
    check = project.recipe().build().check("documents", "readable")
    assert check.blocks and f"Cannot read data/{name}" in check.message
    assert str(project.folder) not in check.message and not project.export.exists()
    assert len(project.recipe(sources=[{"path": "data", "exclude": name}]).build().texts) == 500


@pytest.mark.parametrize("length", [400, 5000])
@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_a_document_over_the_limit_is_refused_alone(project, monkeypatch, name, length):
    monkeypatch.setattr(streams, "LARGEST_DOCUMENT", 1000)
    rows = pl.DataFrame({"text": ["before", "字" * length, "after"]})
    written = {
        "a.jsonl": rows.write_ndjson(),
        "a.csv": rows.write_csv(),
        "a.parquet": parquet(rows),
    }
    project.write(f"data/{name}", written[name])
    project.recipe(sources=[{"path": "data", "max_unreadable": 0.5}]).build()
    assert project.reasons == [None, "too_large", None]


def test_shards_of_mixed_types_have_one_schema(project):
    project.write("data/a.parquet", parquet([{"_id": 7, "text": "one", "perplexity": None}]))
    project.write("data/b.parquet", parquet([{"_id": "x", "text": "two", "perplexity": 41.5}]))
    project.recipe(exports=["raw_text"]).build()
    metas = {(row["meta"]["_id"], row["meta"]["perplexity"]) for row in project.rows("raw_text")}
    assert metas == {("7", None), ("x", 41.5)}


def test_shards_are_cut_by_bytes(project, monkeypatch):
    monkeypatch.setattr("corpus_assets.build.parts.SPAN_BYTES", 2**30)  # one task reads it all
    project.write("data/a.jsonl", ["short", "x" * 40_000_000, *["y" * 200_000] * 200])
    project.recipe().build()
    sizes = [shard.counts.rows_out for shard in project.manifest("documents").shards]
    assert sizes[0] == 2 and len(sizes) == 3 and sum(sizes) == 202


def test_a_quote_in_unquoted_tsv_swallows_no_rows(project):
    project.write("data/a.tsv", 'id\ttext\n1\t"We will win\n2\tMiddle\n3\tIt measures 27"\n')
    assert project.recipe().build().texts == ['"We will win', "Middle", 'It measures 27"']


def test_a_row_of_one_column_is_not_taken_for_the_header(project):
    project.write("data/a.csv", "text\nFirst\nCall; text; or write\nLast\n")
    assert project.recipe().build().texts == ["First", "Call; text; or write", "Last"]


def test_bad_bytes_in_parquet_cost_one_row(project):
    project.write("data/a.parquet", parquet({"text": [b"fine"] * 100 + [b"caf\xe9", b"last"]}))
    ledger = project.recipe().build().ledger
    assert ledger.filter(~pl.col("kept"))["line"].to_list() == [101] and project.texts[-1] == "last"


def test_many_small_files_share_shards(project):
    for number in range(100):
        project.write(f"data/{number:03}.jsonl", [f"text {number}"])
    assert len(project.recipe().build().texts) == 100
    assert len(project.manifest("documents").shards) <= 3
