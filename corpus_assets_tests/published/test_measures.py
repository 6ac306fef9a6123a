"""Each filter's measurements against a plain restatement of its definition."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpus_assets.core.columns import dtypes
from corpus_assets.core.context import Context
from corpus_assets.stages.published import c4_lines
from corpus_assets.stages.published.c4 import C4, POLICY
from corpus_assets.stages.published.fineweb import FineWeb
from corpus_assets.stages.published.gopher_quality import GopherQuality
from corpus_assets.stages.published.gopher_repetition import GopherRepetition
from corpus_assets.text.words import tokens_of
from corpus_assets.text.words.characters import ENDER, NOT_WORD, kinds

PARTS = [
    *["a ", "b ", "ab ", "the ", "of ", "The", "12", "的", "我们", "😀", "a b a b c ", "x" * 12],
    *[" ", "\u3000", "\n", "\n", "\n\n", "\r", "\r\n", "\u2028", "\x1f", "\x00"],
    *[".", ". ", "...", "…", "。", '"', "#", "- ", "•", "It is so.\n"],
]
C4_PARTS = [*PARTS, "[1]", "[]", "[edit]", "[x]", "{", "Lorem Ipsum", "JavaScript", "Use cookies"]
languages = st.sampled_from(["english", "chinese"])
patient = settings(derandomize=True, deadline=None, max_examples=200)


def batches(parts):
    return st.lists(st.lists(st.sampled_from(parts), max_size=60).map("".join), max_size=4)


def measured(stage, texts, language="english"):
    documents = pl.DataFrame({"text": texts}, {"text": pl.String})
    table = stage.measure(documents, Context(Path(), None, 0, "", language))
    assert dict(table.schema) == dtypes(stage.columns)
    return table


def share(part, whole):
    return part / whole if whole else 0


def repeats(pieces):
    return [piece for place, piece in enumerate(pieces) if piece in pieces[:place]]


def repetition(text, tokens):
    values = []
    for pieces in (re.split("\n{2,}", text.strip()), re.split("\n+", text)):
        again = repeats(pieces)
        values += [len(again) / len(pieces), share(len("".join(again)), len(text))]
    for n in (2, 3, 4):
        runs = Counter(" ".join(tokens[i : i + n]) for i in range(len(tokens) - n + 1))
        values.append(share(sum(len(run) * count for run, count in runs.most_common(1)), len(text)))
    for n in range(5, 11):
        seen, at, chars = set(), 0, 0
        while at + n <= len(tokens):
            run = "".join(tokens[at : at + n])
            chars, at = (chars + len(run), at + n) if run in seen else (chars, at + 1)
            seen.add(run)
        values.append(share(chars, len(text)))
    return tuple(values)


def quality(text, tokens, stop_words):
    words = [token for token in tokens if not all(kinds()[ord(c)] & NOT_WORD for c in token)]
    lines = [line.strip() for line in text.splitlines()]
    return (
        len(words),
        share(len("".join(words)), len(words)),
        share(text.count("#"), len(tokens)),
        share(text.count("...") + text.count("…"), len(tokens)),
        share(sum(line.startswith(("•", "-")) for line in lines), len(lines)),
        share(sum(line.endswith(("...", "…")) for line in lines), len(lines)),
        share(sum(any(map(str.isalpha, token)) for token in tokens), len(tokens)),
        len({*tokens} & {*stop_words}),
    )


def layout(text, tokens, short):
    lines = [line for line in text.split("\n") if line.strip()]
    return (
        len(lines),
        share(sum(bool(kinds()[ord(line[-1])] & ENDER) for line in lines), len(lines)),
        share(sum(len(line) <= short for line in lines), len(lines)),
        share(len("".join(repeats(lines))), len(text.replace("\n", ""))),
        share(text.count("\n"), len(tokens)),
    )


def sentences(line):
    tokens = tokens_of(line, "english")
    count, ended = int(bool(tokens)), False
    for token in tokens:
        if len(token) == 1 and kinds()[ord(token)] & ENDER:
            ended = True
        elif ended and not all(unicodedata.category(c)[0] == "P" for c in token):
            count, ended = count + 1, False
    return count


def cleaned(text, stage):
    kept, audit, lorem, curly = [], [], 0, 0
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not (words := line.split()):
            continue
        left = re.sub(r"\[\d*]|\[edit]|\[citation needed]", "", line) if stage.citations else line
        ends, kind = left.endswith(tuple(".?!\"'")) and not left.endswith("..."), None
        if stage.max_word_chars and max(map(len, words)) > stage.max_word_chars:
            kind = "long_word"
        elif stage.terminal_punctuation and not ends:
            kind = "no_terminal_punctuation"
        elif len(words) < stage.min_line_words:
            kind = "few_words"
        else:
            lorem += "lorem ipsum" in left.lower()
            if stage.javascript and "javascript" in left.lower():
                kind = "javascript"
            else:
                curly += "{" in left
                if stage.policy and any(phrase in left.lower() for phrase in POLICY):
                    kind = "policy"
        if kind:
            audit.append({"kind": kind, "line": number, "text": line, "context": ""})
        else:
            kept.append(left)
    new = "\n".join(kept).strip()
    edit = (None, None) if new == text else (new, len(new))
    return (*edit, audit, len(audit), lorem, curly, sum(map(sentences, kept)))


@patient
@given(batches(PARTS), languages)
def test_gopher_repetition(texts, language):
    expected = [repetition(text, tokens_of(text, language)) for text in texts]
    assert measured(GopherRepetition(), texts, language).rows() == expected


@patient
@given(batches(PARTS), languages)
def test_gopher_quality(texts, language):
    listed = GopherQuality().stop_words_of(language)
    expected = [quality(text, tokens_of(text, language), listed) for text in texts]
    assert measured(GopherQuality(), texts, language).rows() == expected


@patient
@given(batches(PARTS), languages, st.integers(1, 30))
def test_fineweb(texts, language, short):
    expected = [layout(text, tokens_of(text, language), short) for text in texts]
    assert measured(FineWeb(short_line_chars=short), texts, language).rows() == expected


@patient
@given(
    batches(C4_PARTS),
    st.builds(
        C4,
        max_word_chars=st.sampled_from([None, 12, 1000]),
        min_line_words=st.integers(0, 3),
        **dict.fromkeys(
            ["citations", "terminal_punctuation", "javascript", "policy"], st.booleans()
        ),
    ),
    st.sampled_from([30, c4_lines.SLICE_BYTES]),
)
@example(["a \x1f[1]"], C4(min_line_words=0, terminal_punctuation=False), 30)
def test_c4(texts, stage, slice_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(c4_lines, "SLICE_BYTES", slice_bytes)
        assert measured(stage, texts).rows() == [cleaned(text, stage) for text in texts]
