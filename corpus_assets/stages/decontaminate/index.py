"""Chooses what to look for in each test item, and finds the item that a text holds most of.

A piece is a normalised text that stands for an item: its question, a further column, or the
question with its choices. To find a whole piece, its rarest window of bytes is looked up, and the
rest is then compared. A long piece can also be found in part, by the n-grams that few other pieces
have.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.core.errors import CorpusError
from corpus_assets.stages.decontaminate import kernels
from corpus_assets.stages.decontaminate.files import ItemFile
from corpus_assets.stages.decontaminate.items import LETTERS, read_items
from corpus_assets.stages.decontaminate.kernels import GRAM, SHORT_WINDOW
from corpus_assets.stages.decontaminate.parts import ask_of, has_choices
from corpus_assets.stages.decontaminate.spellings import BARE_COMMANDS, plainly
from corpus_assets.text.letters import HAN_WEIGHT, KANA
from corpus_assets.text.utf8 import buffers

FEWEST_HAN = 6
# The shortest partial match that counts, by `_size`: about 14 words or 22 Han characters. A law's
# title or a stock phrase is shorter.
LEAST_OVERLAP = 64
# Wording that more than this many items share is a template, an instruction or a quoted passage.
MOST_SHARING = 3

STEM_WORDS = """
    which what one two all each none of the these those following below above given listed a an
    statement option answer choice sentence claim description assertion conclusion item s question
    is are be would will can cannot must could not true false correct incorrect right wrong valid
    accurate inaccurate best most least likely appropriate always never except only and or choose
    select pick identify from among please
    下列 以下 下面 下述 上述 以上 如下 各 个 几 四 种 项 一 条 些 句 话 哪 那 请 选 出 择 题 答案
    说法 叙述 描述 表述 论述 陈述 观点 判断 结论 命题 做法 关于 有关 其 中 里 的 是 为 有 不 最
    完全 正确 错误 准确 恰当 合理 确切 对 错 误
"""
STEM = f"^(?:{'|'.join(STEM_WORDS.split())})*$"
PIECE, TEXT = pl.col("piece"), pl.col("text")


@dataclass(frozen=True)
class Index:
    # `text`, `label`, `findable` (the bytes that its n-grams cover), and what else a match needs:
    # `ask` for a partial one, and `parts` (a question and its choices) for any.
    pieces: pl.DataFrame
    # For each width of window: a table of `hash`, `piece`, `offset` and `whole`, and the arrays
    # that `kernels.scan` takes.
    postings: dict[int, tuple[pl.DataFrame, tuple[Any, Any, Any]]]


def normalised(texts: pl.Series) -> pl.Series:
    return kernels.normalised(plainly(texts)).str.replace_all(BARE_COMMANDS, "")


@lru_cache(maxsize=4)
def index_of(files: tuple[ItemFile, ...]) -> Index:
    index = build_index(read_items(files))
    if index.pieces.is_empty():
        raise CorpusError(
            f"No test item of `{files[0].benchmark}` has {FEWEST_HAN} Han characters or "
            f"{FEWEST_HAN * HAN_WEIGHT} letters of its own. Does `text` name the questions?"
        )
    return index


def build_index(items: pl.DataFrame) -> Index:
    items = items.with_columns(text=normalised(items["question"]))
    items = items.with_columns(alone=_telling(TEXT) & ~TEXT.is_in(_stems(items).implode()))
    others = items.select("label", text="others").explode("text")
    others = others.with_columns(text=normalised(others["text"]))
    pieces = [
        items.filter("alone").select("label", "text", "question"),
        # A short answer or choice is a common phrase, so only long ones become pieces.
        others.filter(_size(TEXT) >= LEAST_OVERLAP),
        _with_choices(items.filter(~pl.col("alone"))).filter(_telling(TEXT)),
    ]
    anchors = _anchors(items.filter(~pl.col("alone")))
    return _indexed(pl.concat([*pieces, anchors], how="diagonal"))


def _size(text: pl.Expr, han: int = 3) -> pl.Expr:
    """A length in letters. Bytes would make a Hindi or Korean phrase seem three times as long."""
    extra = text.str.count_matches(r"\p{Han}") * (han - 1)
    return text.str.len_chars() + extra + text.str.count_matches(KANA)


def _long_enough(covered: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """The rows whose `covered` bytes of their `piece` amount to `LEAST_OVERLAP`."""
    mine = texts.gather(covered["piece"]).to_frame("text")
    letters_a_byte = mine.select(_size(TEXT) / TEXT.str.len_bytes()).to_series()
    return covered.filter(pl.col("covered") * letters_a_byte >= LEAST_OVERLAP)


def _telling(text: pl.Expr) -> pl.Expr:
    weight = _size(text, HAN_WEIGHT)
    return (weight >= FEWEST_HAN * HAN_WEIGHT) & ~text.str.contains(STEM)


def _stems(items: pl.DataFrame) -> pl.Series:
    """Short questions that are asked again with other choices, or as part of other questions."""
    short = items.filter(_telling(TEXT), _size(TEXT) < LEAST_OVERLAP)
    asked_again = short.filter(pl.col("choices").n_unique().over("text") > MOST_SHARING)
    index = _indexed(short.select("label", "text"))
    holders = _hits(items["text"].unique(), index).group_by("piece").len()
    # One is added because every question contains itself.
    inside = index.pieces["text"].gather(holders.filter(pl.col("len") > MOST_SHARING + 1)["piece"])
    return pl.concat([asked_again["text"], inside])


def _with_choices(items: pl.DataFrame) -> pl.DataFrame:
    """Each question followed by its choices, with letters, with numbers and with neither."""
    rows = [
        (label, question + "".join(map("".join, zip(cycle(letters), choices))))
        for label, question, choices in items.select("label", "question", "choices").iter_rows()
        for letters in (LETTERS, "123456789", "0123456789", [""])
        if choices
    ]
    table = pl.DataFrame(rows, {"label": pl.String, "text": pl.String}, orient="row")
    return table.with_columns(text=normalised(table["text"]))


def _anchors(items: pl.DataFrame) -> pl.DataFrame:
    """The longest part of each question with choices. Where it is found, the others are looked for,
    in any order."""
    parts = items.filter(pl.col("choices").list.len() > 1).with_row_index()
    parts = parts.select("index", "label", text=pl.concat_list("question", "choices")).explode(
        "text"
    )
    parts = parts.with_columns(text=normalised(parts["text"])).filter(TEXT != "")
    anchors = parts.group_by("index", "label", maintain_order=True).agg(
        parts=TEXT, text=TEXT.get(TEXT.str.len_bytes().arg_max())
    )
    is_long = TEXT.str.len_bytes() >= SHORT_WINDOW
    return anchors.filter(is_long, _telling(pl.col("parts").list.join(""))).drop("index")


def _indexed(pieces: pl.DataFrame) -> Index:
    schema: dict[str, Any] = dict.fromkeys(["label", "text", "question"], pl.String)
    pieces = pieces.match_to_schema(
        schema | {"parts": pl.List(pl.String)}, missing_columns="insert"
    )
    pieces = pieces.unique(["text", "parts"], keep="first", maintain_order=True)
    size = TEXT.str.len_bytes()
    grams = _windows(pieces["text"], GRAM)
    short = _windows(pieces.select(pl.when(size < GRAM).then(TEXT).otherwise(pl.lit("")))["text"])
    in_part = pl.Series(pieces["parts"].is_null().to_numpy()[grams["piece"].to_numpy()])
    # Any pager has a run of figures.
    own = grams.filter(in_part & ~grams["figures"], pl.col("by") <= MOST_SHARING).drop("figures")
    grams, short = grams.drop("figures"), short.drop("figures")
    findable = _long_enough(_covered(own, "piece"), pieces["text"])
    own = own.join(findable, on="piece", how="semi")
    tables = {
        SHORT_WINDOW: _rarest(short),
        GRAM: pl.concat([_rarest(grams), own.with_columns(whole=False)]),
    }
    pieces = pieces.with_row_index("piece").with_columns(PIECE.cast(pl.Int32))
    pieces = pieces.join(
        findable.rename({"covered": "findable"}), on="piece", how="left", maintain_order="left"
    )
    shared = (
        own.group_by("piece").agg(share=(pl.col("by") > 1).mean()).filter(pl.col("share") > 0.5)
    )
    asked = pieces.select(
        pl.when(pl.col("findable") > 0).then("question"), PIECE.is_in(shared["piece"].implode())
    )
    asks = [question and ask_of(question, shares) for question, shares in asked.iter_rows()]
    pieces = pieces.drop("question").with_columns(ask=normalised(pl.Series(asks, dtype=pl.String)))
    postings, texts = {}, buffers(pieces["text"])
    for width, table in tables.items():
        table = table.select("hash", "piece", "offset", "whole").sort("hash")
        columns = tuple(column.to_numpy(writable=True) for column in table)
        postings[width] = table, (texts, columns, kernels.directory(columns[0]))
    return Index(pieces, postings)


def _rarest(windows: pl.DataFrame) -> pl.DataFrame:
    rarest = windows.group_by("piece").agg(pl.all().get(pl.col("by").arg_min()))
    return rarest.select(windows.columns).with_columns(whole=True)


def _windows(texts: pl.Series, width: int = SHORT_WINDOW) -> pl.DataFrame:
    """Each piece's distinct windows. The column `by` counts the pieces that have the window."""
    found = kernels.windows(*buffers(texts), width)
    table = pl.DataFrame(dict(zip(("hash", "piece", "offset"), found, strict=True)))
    offsets, data = buffers(texts)
    others = np.concatenate([[0], np.cumsum((data < ord("0")) | (data > ord("9")), dtype=np.int32)])
    starts = offsets[found[1]] + found[2]
    table = table.with_columns(figures=pl.Series(others[starts + width] == others[starts]))
    table = table.unique(["hash", "piece"], keep="first", maintain_order=True)
    return table.with_columns(by=pl.len().over("hash"))


def _covered(grams: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """How many bytes of each piece these n-grams cover."""
    steps = pl.col("offset").sort().diff().fill_null(GRAM).clip(upper_bound=GRAM)
    return grams.group_by(keys).agg(covered=steps.sum())


def _hits(plain: pl.Series, index: Index) -> pl.DataFrame:
    hits, texts = [], buffers(plain)
    for width, (table, arrays) in index.postings.items():
        rows, postings = kernels.scan(texts, *arrays, width).T
        hits.append(table[postings].with_columns(row=pl.Series(rows)))
    return pl.concat(hits)


def _have_the_rest(found: pl.DataFrame, plain: pl.Series, index: Index) -> pl.Series:
    needs = index.pieces.select("ask", "parts")[found["piece"]].hstack(found.select("row", "whole"))
    text_of = lru_cache(1)(plain.__getitem__)
    verdicts = [
        has_choices(text_of(row), parts[0], parts[1:]) if parts else whole or ask in text_of(row)
        for ask, parts, row, whole in needs.iter_rows()
    ]
    return pl.Series(verdicts, dtype=pl.Boolean)


def best_matches(texts: pl.Series, index: Index) -> pl.DataFrame:
    """For each text, its `overlap` with the `test_item` that it holds most of."""
    hits = _hits(plain := normalised(texts), index)
    parts = _covered(hits.filter(~pl.col("whole")), "row", "piece")
    parts = _long_enough(parts, index.pieces["text"])
    share = pl.col("covered") / index.pieces["findable"].gather(parts["piece"])
    found = pl.concat(
        [
            hits.filter("whole").select("row", "piece", "whole", overlap=1.0),
            parts.select("row", "piece", whole=False, overlap=share),
        ]
    )
    found = found.filter(_have_the_rest(found, plain, index))
    # Of two whole items, one may be part of the other, so the longer is named.
    size = index.pieces["text"].gather(found["piece"]).str.len_bytes()
    found = found.with_columns(size=size, test_item=index.pieces["label"].gather(found["piece"]))
    best = found.sort("overlap", "whole", "size", -PIECE).unique("row", keep="last")
    rows = pl.select(row=pl.int_range(len(texts)))
    best = rows.join(best, on="row", how="left", maintain_order="left")
    return best.select(pl.col("overlap").fill_null(0.0), "test_item")
