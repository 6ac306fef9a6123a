import pytest
from hypothesis import given, settings
from transformers import AutoTokenizer

from corpus_assets.core.errors import CorpusError
from corpus_assets.models import tokenizer as tokens
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.text.plain import ANY_TEXT
from corpus_assets_tests.tiny_tokenizer import GPT2

XLM = "FacebookAI/xlm-roberta-base"


@pytest.fixture(scope="module", params=[GPT2, XLM])
def pair(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    theirs = AutoTokenizer.from_pretrained(request.param)
    options = {"add_special_tokens": False, "split_special_tokens": True}
    return TokenizerName(request.param, folder, folder).load(), lambda t: theirs.encode(
        t, **options
    )


@settings(derandomize=True, deadline=None, max_examples=150)
@given(text=ANY_TEXT)
def test_ids_equal_those_of_transformers(pair, text):
    ours, theirs = pair
    assert [ids.tolist() for ids in ours.encode([text, "", text])] == [
        theirs(text),
        [],
        theirs(text),
    ]


def test_a_text_encoded_in_parts_has_the_same_ids(pair, monkeypatch):
    monkeypatch.setattr(tokens, "PART_CHARS", 50)
    monkeypatch.setattr(tokens, "BATCH_CHARS", 120)
    ours, theirs = pair
    text = f"{english(1)}.\n\n{chinese(1)} {english(2)}"
    assert ours.cuttable and ours.encode([text])[0].tolist() == theirs(text)


def test_the_end_tokens_characters_stay_text(pair):
    ours, _ = pair
    assert ours.end not in ours.encode([f"a {ours.end_token} b{ours.end_token}"])[0]


def test_the_fast_library_is_used_where_it_serves(pair):
    assert pair[0].fast == (pair[0].name == GPT2)


def test_a_folder_without_a_tokenizer_is_explained(tmp_path):
    with pytest.raises(CorpusError, match="Cannot load the tokenizer"):
        TokenizerName(".", tmp_path, tmp_path / "copies").load()
