import numpy as np
import polars as pl
import pytest
import xxhash
from datasketch import MinHash
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.text.minhash import GROUP_BYTES, one_byte_each, signatures, similarity
from corpus_assets.text.normalise import normal_forms, normalised
from corpus_assets.text.shingling import OPERATORS
from corpus_assets.text.utf8 import SOUTHEAST_ASIAN
from corpus_assets.text.xxh32 import STRIPE, xxh32
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.text.plain import ANY_TEXT, LONG_RUNS, is_accent, is_han, is_mark, within


def is_operator(text, at):
    before, char, after = f" {text}\0"[at : at + 3]
    after_run = is_in_run(before)
    opens = (after.isascii() and after.isalnum()) or after in "(["
    if char == "-":
        return opens and not after_run and before != "-"
    if char in "*/<>":
        return before == after == " " or (opens and (after_run or before in ")]"))
    return char in OPERATORS


def is_in_run(char):
    return is_mark(char) or is_accent(char) or (char.isalnum() and not is_alone(char))


def is_alone(char):
    return is_han(char) or "ぁ" <= char <= "ゖ"


def in_run(text, at):
    pair = f" {text}"[at : at + 2]
    is_thai = all(within(char, SOUTHEAST_ASIAN) for char in pair)
    return " " * (is_thai and is_mark(pair[0]) and pair[1].isalnum()) + pair[1]


def plain_shingles(text):
    text = normalised(pl.Series([text]))[0]
    tokens = "".join(
        f" {c} "
        if is_alone(c) or is_operator(text, at)
        else in_run(text, at)
        if is_in_run(c)
        else " "
        for at, c in enumerate(text)
    ).split()
    return [" ".join(tokens[i : i + 5]).encode() for i in range(len(tokens) - 4)]


@settings(derandomize=True, deadline=None, max_examples=220)
@given(ANY_TEXT | LONG_RUNS | st.text("a1 -*/<(])+≤水é", max_size=40))
def test_signatures_have_the_bits_of_datasketch(text):
    theirs = MinHash(num_perm=128, hashfunc=xxhash.xxh32_intdigest)
    for shingle in (shingles := plain_shingles(text)):
        theirs.update(shingle)
    ours, counts = signatures(normal_forms(pl.Series([text])))
    assert ours[0].tolist() == theirs.hashvalues.tolist()
    assert counts[0] == len(shingles)


def test_a_signature_does_not_depend_on_the_texts_beside_it():
    texts = pl.Series(
        [write(n, n) for n in (0, 3, 5, 900, 4, 40, 4000, 6) for write in (chinese, english)]
    )
    assert texts.str.len_bytes().sum() > 3 * GROUP_BYTES
    for row, found in enumerate(zip(*signatures(normal_forms(texts)), strict=True)):
        [values], [count] = signatures(normal_forms(texts[row : row + 1]))
        assert (found[0].tolist(), found[1]) == (values.tolist(), count)
        assert count == len(plain_shingles(texts[row]))


@pytest.mark.parametrize("shared", [0, 150, 280])
def test_one_byte_values_estimate_jaccard_without_bias(shared):
    errors = []
    for seed in range(100):
        pair = [chinese(seed), chinese(seed)[:shared] + chinese(1000 + seed, 300 - shared)]
        first, second = (set(plain_shingles(text)) for text in pair)
        estimate = similarity(*one_byte_each(signatures(normal_forms(pl.Series(pair)))[0]))
        errors.append(estimate - len(first & second) / len(first | second))
    assert abs(np.mean(errors)) < 0.012


@settings(derandomize=True, deadline=None)
@given(st.binary(min_size=70, max_size=70))
def test_xxh32_is_the_librarys_at_every_length(content):
    lengths = np.arange(70, dtype=np.int32)
    data = np.frombuffer(content + bytes(STRIPE), np.uint8).copy()
    expected = [xxhash.xxh32_intdigest(content[1 : 1 + length]) for length in lengths]
    assert xxh32(data, np.ones(70, np.int32), lengths).tolist() == expected
