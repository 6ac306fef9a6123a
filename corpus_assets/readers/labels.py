"""Reads a file of labelled texts, in any of the formats that sources have."""

from pathlib import Path

import polars as pl
import webencodings

from corpus_assets.core.columns import carried
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import LANGUAGES, language_named
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import read_frames
from corpus_assets.readers.registry import format_of, is_table
from corpus_assets.text.language import detect

YES, NO = ("true", "1", "yes", "是"), ("false", "0", "no", "否")
LABELS_ENDING = ".labels.jsonl"
FIELDS = ("keep", "quality", "language", "issue", "source")


def labels_beside(recipe: Path) -> Path:
    """Where the browser keeps a recipe's labels."""
    return recipe.with_name(recipe.stem + LABELS_ENDING)


def read_labels(path: Path, encoding: str = "utf-8") -> pl.DataFrame:
    """`id`, `text`, `keep` and `language` (detected if not given). Other `FIELDS` may be null."""
    format = format_of(path)
    if not path.is_file() or not format or not is_table(format):
        raise CorpusError(f"{path} is not a JSON Lines, JSON, CSV, TSV or Parquet file of labels.")
    if webencodings.lookup(encoding) is None:
        raise CorpusError(f"Unknown encoding `{encoding}`.")
    wanted = Wanted("text", ("id",), FIELDS)
    frames = read_frames(path, path.name, format, encoding, wanted)
    table = pl.concat([pl.DataFrame(schema=wanted.schema), *frames]).with_columns(
        pl.col(carried(name)).str.strip_chars().str.to_lowercase().replace("", None).alias(name)
        for name in FIELDS
    )
    named = pl.Series(
        [name and (language_named(name) or "other") for name in table["language"]], dtype=pl.String
    )
    table = table.with_columns(language=named.fill_null(detect(table["text"])))
    faults: dict[str, pl.Expr | pl.Series] = {
        "detail": pl.col("reason").is_not_null(),
        "`keep` must be true or false": ~pl.col("keep").is_in(YES + NO).fill_null(False),
        "`quality` must be high, medium or low": ~pl.col("quality").is_in(
            ["high", "medium", "low"]
        ),
    }
    for problem, condition in faults.items():
        for row in table.filter(condition).head(1).iter_rows(named=True):
            raise CorpusError(f"{path}, line {row['line']}: {row.get(problem, problem)}")
    return table.filter(pl.col("language").is_in(list(LANGUAGES))).select(
        *("text", "language", "quality", "issue", "source"),
        keep=pl.col("keep").is_in(YES),
        id=pl.col("id").fill_null(pl.format("line {}", "line")),
    )
