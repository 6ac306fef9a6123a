import re
import struct

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from transformers import AutoTokenizer

from corpus_assets.core.errors import CorpusError
from corpus_assets.stages import tokens
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.tiny_tokenizer import GPT2, save_word_tokenizer

BINARY = ["bin", "megatron", "nanotron"]
MARKER = "<|endoftext|>"
XLM_R = "FacebookAI/xlm-roberta-base"


def words(project, size, *stages, end="</s>", exports=BINARY):
    return project.recipe(
        *stages, tokenizer=save_word_tokenizer(project.folder / "words", size, end), exports=exports
    )


def megatron(folder):
    index = (folder / "pretrain.idx").read_bytes()
    assert index[:9] == b"MMIDIDX\0\0"
    version, code, sequences, documents = struct.unpack_from("<QBQQ", index, 9)
    assert (version, documents, len(index)) == (1, sequences + 1, 34 + 20 * sequences + 8)
    lengths = np.frombuffer(index, "<i4", sequences, 34)
    offsets = np.frombuffer(index, "<i8", sequences, 34 + 4 * sequences)
    content, dtype = (folder / "pretrain.bin").read_bytes(), {8: "<u2", 4: "<i4"}[code]
    assert lengths.sum() * np.dtype(dtype).itemsize == len(content)
    return dtype, [
        np.frombuffer(content, dtype, n, at).tolist()
        for n, at in zip(lengths, offsets, strict=True)
    ]


def nanotron(folder):
    width = (folder / "pretrain.ds.metadata").read_text().splitlines()[0].split("|")[1]
    ids, ends = (
        np.fromfile(folder / "pretrain.ds", f"<u{width}"),
        np.fromfile(folder / "pretrain.ds.index", "<i8"),
    )
    return int(width), [each.tolist() for each in np.split(ids, ends)[:-1]]


@pytest.mark.parametrize(
    ("size", "dtype", "width"),
    [(8, "<u2", 2), (65_535, "<i4", 2), (65_536, "<i4", 4), (151_643, "<i4", 4)],
)
def test_ids_survive_every_format_and_the_width_follows_the_largest(project, size, dtype, width):
    top = min(size - 1, 65_536)
    project.write("data/a.jsonl", [f"w7 w{top} w1", "w2 w3"])
    words(project, size).build()
    found, documents = megatron(project.export / "megatron")
    assert found == dtype and sorted(documents) == [[2, 3, size], [7, top, 1, size]]
    assert nanotron(project.export / "nanotron") == (width, documents)
    assert (
        np.fromfile(project.export / "bin" / "pretrain.bin", "<u4").tolist()
        == documents[0] + documents[1]
    )
    assert project.manifest("tokens").counts.tallies == {"tokens": 7}
    assert "| General | english | 2 |" in (card := (project.export / "README.md").read_text())
    assert "7 tokens" in card and "--data-path export/megatron/pretrain" in card


def test_a_tokenizer_without_an_end_token_stops_the_build_before_any_work(project, capsys):
    project.write("data/a.jsonl", ["w1"])
    assert words(project, 8, end=None).corpus("build") == 1
    assert "has no end token" in capsys.readouterr().err and project.manifest("documents") is None


def test_tokens_are_computed_once_for_a_tokenizer(project, monkeypatch):
    project.write("data/a.jsonl", ["w1", "w2 w3"])
    words(project, 8, exports=["bin"]).build()
    monkeypatch.delattr(tokens, "ids_of")
    words(project, 8, {"rules": {"min": {"chars": 3}}}).build()
    assert megatron(project.export / "megatron")[1] == [[2, 3, 8]]


def test_markers_are_end_tokens_only_in_paged_files(project):
    project.write("paged.md", f"<!-- 第 1 页 -->\n一\n{MARKER}\n<!-- 第 2 页 -->\n二\n{MARKER}\n")
    project.write("plain.md", plain := f"The marker is {MARKER}")
    sources = [{"path": "paged.md", "format": "pages"}, "plain.md"]
    project.recipe(sources=sources, tokenizer=GPT2, exports=["megatron", "ms_swift"]).build()
    theirs = AutoTokenizer.from_pretrained(GPT2)
    assert sorted(megatron(project.export / "megatron")[1]) == sorted(
        [
            theirs.encode((project.folder / "paged.md").read_text().rstrip()),
            [*theirs.encode(plain, split_special_tokens=True), 50256],
        ]
    )
    rows = [row["messages"][0]["content"] for row in project.rows("ms_swift_pretrain")]
    assert len(rows) == 3 and [row for row in rows if MARKER in row] == [plain]
    assert project.ledger["pages"].to_list() == ["1-2", None]


def test_validation_is_apart_in_every_format(project):
    project.write("data/a.jsonl", [f"w{n}" for n in range(8)])
    words(project, 8, {"split": {"validation": 2}}, exports=[*BINARY, "nanochat", "text"]).build()
    train, held_out = (
        megatron(project.export / "megatron" / side)[1] for side in ("", "validation")
    )
    assert (len(train), len(held_out)) == (6, 2) and sorted(train + held_out) == [
        [n, 8] for n in range(8)
    ]
    assert nanotron(project.export / "nanotron" / "train")[1] == train
    assert nanotron(project.export / "nanotron" / "validation")[1] == held_out
    assert (project.export / "bin" / "validation" / "pretrain.bin").stat().st_size == 16
    shards = [
        pq.read_table(path)["text"].to_pylist()
        for path in sorted((project.export / "nanochat").iterdir())
    ]
    assert shards == [[f"w{ids[0]}" for ids in side] for side in (train, held_out)]


def as_nanochat_reads(folder, side, rank, ranks):
    """One pass of a rank's loader. With no rows, it would look for them for ever."""
    *train, last = map(pq.ParquetFile, sorted(folder.iterdir()))
    return [
        text
        for file in (train if side == "train" else [last])
        for group in range(rank, file.num_row_groups, ranks)
        for text in file.read_row_group(group)["text"].to_pylist()
    ]


@pytest.mark.parametrize(
    ("rows", "stages", "held_out"),
    [(1000, [], 64), (50, [], 8), (7, [], 3), (1000, [{"split": {"validation": 70}}], 70)],
)
def test_every_rank_of_nanochat_gets_rows_of_both_sides(project, rows, stages, held_out):
    project.write("data/a.jsonl", texts := [english(n, 10) for n in range(rows)])
    project.recipe(
        *stages, exports=[{"nanochat": {"shard_chars": 10_000, "group_rows": 2}}]
    ).build()
    folder, card = project.export / "nanochat", (project.export / "README.md").read_text()
    for ranks in (min(64, held_out), int(re.search(r"nproc_per_node=(\d+)", card)[1])):
        train, validation = (
            [as_nanochat_reads(folder, side, rank, ranks) for rank in range(ranks)]
            for side in ("train", "validation")
        )
        assert all(train) and all(validation) and sum(map(len, validation)) == held_out
        assert sorted(text for each in train + validation for text in each) == sorted(texts)
    assert "scripts.tok_train" in card and (f"{held_out} rows are held out" in card) == (not stages)


def test_nanochat_validates_on_no_row_that_it_trains_on(project):
    project.write("data/a.jsonl", [english(n % 150, 10) for n in range(250)])
    project.recipe(exports=["nanochat"]).build()
    train, held_out = (
        as_nanochat_reads(project.export / "nanochat", s, 0, 1) for s in ("train", "")
    )
    assert held_out and set(train).isdisjoint(held_out) and len(train + held_out) == 250


@pytest.mark.parametrize(
    ("keys", "first", "last"),
    [
        ({}, [0], [2]),
        ({"start_token": None}, [], [2]),
        ({"start_token": "</s>", "end_token": "<pad>"}, [2], [1]),
    ],
)
def test_documents_are_framed_as_the_tokenizer_frames_them(project, keys, first, last):
    project.write("data/a.jsonl", [text := "水泵 runs."])
    project.recipe(tokenizer=XLM_R, exports=["megatron"], **keys).build()
    plain = AutoTokenizer.from_pretrained(XLM_R).encode(text, add_special_tokens=False)
    assert megatron(project.export / "megatron")[1] == [first + plain + last]
    with pytest.raises(CorpusError, match="has no token `<none>`"):
        project.recipe(tokenizer=XLM_R, exports=["bin"], end_token="<none>").build()


def test_a_chat_models_documents_end_as_its_base_models_did_and_its_tokenizer_comes_along(project):
    theirs = AutoTokenizer.from_pretrained(GPT2)
    theirs.add_special_tokens({"eos_token": "<|im_end|>"})
    theirs.save_pretrained(project.folder / "chat")
    project.write("data/a.jsonl", ["Hello"])
    project.recipe(tokenizer="./chat", exports=["megatron", "nanotron"]).build()
    assert megatron(project.export / "megatron")[1] == [[*theirs.encode("Hello"), 50256]]
    name = (project.export / "nanotron" / "pretrain.ds.metadata").read_text().split("|")[0]
    copy = AutoTokenizer.from_pretrained(project.output / name)
    assert copy.get_vocab() == theirs.get_vocab() and copy.eos_token == MARKER
    card = (project.export / "README.md").read_text()
    assert f"ends with `{MARKER}`" in card and f"tokenizer_name_or_path to {name}" in card


@pytest.mark.parametrize("settings", [{}, {"max_chars": 900}, {"max_tokens": 300}])
def test_long_documents_are_split_at_paragraph_ends_and_nothing_is_lost(project, settings):
    project.write("data/a.jsonl", [text := "\n\n".join(english(n, 30) for n in range(100))])
    project.recipe(tokenizer=GPT2, exports=[{"ms_swift": settings}, {"nanochat": settings}]).build()
    pieces = [row["messages"][0]["content"] for row in project.rows("ms_swift_pretrain")]
    assert "".join(pieces) == text and all(piece.endswith("\n\n") for piece in pieces[:-1])
    assert pl.read_parquet(project.export / "nanochat")["text"].to_list() == pieces
    if "max_tokens" in settings:
        assert 200 < max(map(len, AutoTokenizer.from_pretrained(GPT2)(pieces)["input_ids"])) < 300
    else:
        assert max(map(len, pieces)) <= settings.get("max_chars", 6000)


def test_splitting_can_be_turned_off(project):
    project.write("data/a.jsonl", [english(1, 2000)])
    assert (
        len(
            project.recipe(exports=[{"ms_swift": {"split_long": False}}])
            .build()
            .rows("ms_swift_pretrain")
        )
        == 1
    )


def test_the_text_export_keeps_the_order_across_partitions(project):
    project.write(
        "data/a.jsonl", texts := [chinese(1, 9), "An English line.", chinese(2, 9), "Another one."]
    )
    project.recipe(languages=["english", "chinese"], exports=["text"]).build()
    assert (project.export / "text" / "pretrain.cleaned.txt").read_text() == f"\n{MARKER}\n".join(
        texts
    ) + "\n"
