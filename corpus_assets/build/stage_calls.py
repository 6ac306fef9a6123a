"""Calls a stage's own code, and checks what it returns, so that a mistake in it gets a clear
message and never a wrong corpus."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from corpus_assets.core.columns import KEY, Columns
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import Affects, is_from_another_package, marked_as
from corpus_assets.core.stage import Stage
from corpus_assets.store.validation import SchemaError, validated
from corpus_assets.text.masking import masked_error


@contextmanager
def explained(stage: Stage, method: str, masks: bool) -> Iterator[None]:
    """Turns an error in another package's stage into one line. Our own keep their traceback, unless
    the recipe `masks`: an error may quote a document."""
    try:
        yield
    except Exception as error:
        outside = is_from_another_package(type(stage))
        if isinstance(error, CorpusError) or not (outside or masks):
            raise
        if isinstance(error, OSError) and not outside:
            raise
        file = inspect.getsourcefile(type(stage)) or ""
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = Path(file).name + (f", line {lines[-1]}" if lines else "")
        cause = (
            f"{type(error).__name__}: {str(error).strip().splitlines()[0] if str(error) else ''}"
        )
        cause = masked_error(cause) if masks else cause
        if isinstance(error, AttributeError) and error.name in type(stage).model_fields:
            cause = f"it uses `{error.name}`, so take `Affects.DECISIONS` off that setting."
        raise CorpusError(f"`{type(stage).__name__}.{method}` failed ({place}): {cause}") from None


def for_measuring(stage: Stage) -> Stage:
    """The stage without the settings that are not in its measurements' cache key. If `measure`
    could use one, a change to it would leave old results in place."""
    kind = type(stage)
    if not is_from_another_package(kind) or kind.depends_on is not Stage.depends_on:
        return stage
    copy = stage.model_copy()
    for name in marked_as(kind, Affects.DECISIONS):
        del copy.__dict__[name]
    return copy


def checked(
    returned: Any, given: pl.DataFrame, columns: Columns, stage: Stage, method: str
) -> pl.DataFrame:
    """What `method` returned for the documents `given`, in their order and with their keys."""
    whose = f"`{type(stage).__name__}.{method}`"
    if not isinstance(returned, pl.DataFrame) or len(returned) != len(given):
        got = f"{len(returned):,} rows" if isinstance(returned, pl.DataFrame) else "no frame"
        raise SchemaError(
            f"{whose} has to return a frame with one row for each document. It was given "
            f"{len(given):,}, and returned {got}."
        )
    # A `group_by` or a join gives rows in any order.
    if "key" in returned and not returned["key"].equals(given["key"]):
        if not returned["key"].sort().equals(given["key"].sort()):
            raise SchemaError(f"{whose} returned other values of `key` than it was given.")
        returned = given.select("key").join(returned, on="key", maintain_order="left")
    if extra := [name for name in returned.columns if name not in (*KEY, *columns)]:
        raise SchemaError(f"{whose} returned the column `{extra[0]}`, which it does not declare.")
    # Polars counts in 32 bits, which fit any column that is declared as Int64.
    wide = (name for name, column in columns.items() if column.dtype == pl.Int64)
    narrow = [name for name in wide if returned.schema.get(name) in (pl.UInt32, pl.Int32)]
    returned = returned.with_columns(given["key"], *(returned[n].cast(pl.Int64) for n in narrow))
    try:
        return validated(returned, {**KEY, **columns})
    except SchemaError as error:
        fix = " Fill it, or declare it with `nullable=True`." if "null" in str(error) else ""
        raise SchemaError(f"{whose}: {str(error).rstrip('.')}.{fix}") from None
