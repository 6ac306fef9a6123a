"""The word vectors' kernels beside the libraries, and their files on a cluster."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from tokenizers import Tokenizer

from corpus_assets.core.traits import Trait
from corpus_assets.models import vector_files
from corpus_assets.models.topic import unit
from corpus_assets.models.vector_files import TOKENIZER, WEIGHTS, fetched
from corpus_assets.models.word_vectors import TENSOR, word_vectors
from corpus_assets.stages.judge import Judge
from corpus_assets.text.folding import folded

PARTS = ["the", "un", "ing", "match", "s", "足球", "联赛", "的", "Ж", "1", "0", ".", "<", "▁"]
PARTS += [" ", " ", "\n", "\u2028", "\x1c", "\0", "\U000f0000", "\U000f0001", "😀"]
TEXTS = st.lists(st.text() | st.lists(st.sampled_from(PARTS)).map("".join), max_size=4)


@pytest.fixture(scope="module")
def reference():
    tokenizer = Tokenizer.from_file(str(fetched(TOKENIZER)))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.normalizer = None
    return tokenizer


@settings(derandomize=True, deadline=None, max_examples=200)
@given(texts=TEXTS)
@example(texts=["", "主队在下半场连进两球" * 200, "▁▁a▁ ▁", "internationalisation's 1000000"])
def test_the_tokens_are_the_librarys(reference, texts):
    texts = pl.Series(texts, dtype=pl.String)
    offsets, ids = word_vectors().tokens(texts)
    expected = [reference.encode(text, add_special_tokens=False).ids for text in folded(texts)]
    assert [ids[start:end].tolist() for start, end in pairwise(offsets)] == expected


@settings(derandomize=True, deadline=None, max_examples=30)
@given(TEXTS)
def test_a_vector_is_the_weighted_sum_of_its_tokens(texts):
    model, texts = word_vectors(), pl.Series(texts, dtype=pl.String)
    table = safe_open(fetched(WEIGHTS), framework="numpy").get_slice(TENSOR)
    offsets, ids = model.tokens(texts)
    for found, (start, end) in zip(model.of(texts), pairwise(offsets), strict=True):
        rows = [model._weights[n] * unit(table[n] - model._centre) for n in ids[start:end].tolist()]
        np.testing.assert_allclose(found, unit(sum(rows, np.zeros(len(found)))), atol=1e-5)


def test_the_tokenizers_markers_are_left_out():
    marked, plain = word_vectors().of(pl.Series(["<s>cup</s>final <mask>", "cup final"]))
    assert marked.tolist() == plain.tolist()


def test_a_node_without_the_hub_finds_the_files_in_the_store(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise FileNotFoundError("no network")

    for name in (TOKENIZER, WEIGHTS):
        (tmp_path / name).write_text(name)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, **__: tmp_path / name)
    vector_files.share(tmp_path / "store")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    vector_files.share(tmp_path / "store")
    for name in (TOKENIZER, WEIGHTS):
        assert fetched(name, tmp_path / "store").read_text() == name


def test_only_a_judge_that_names_a_model_stays_in_the_building_process():
    assert Judge().traits == Trait.NATIVE
    assert Judge(topic_model="a/b").traits == Trait.JUDGES
    assert Trait.JUDGES in Judge(backend="vllm").traits
