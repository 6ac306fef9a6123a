"""Stages made of a user's own function: `filter` drops documents, and `edit` changes them."""

import ast
import inspect
import re
import traceback
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
import polars.selectors as cs
from pydantic import Field, ValidationInfo, model_validator

from corpus_assets.core.columns import EDITED, Column, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.keys import file_checksum
from corpus_assets.core.settings import Settings
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import measured_rows
from corpus_assets.core.traits import Trait
from corpus_assets.stages.own_files import files_in, files_used, loaded
from corpus_assets.store.carried import typed_name
from corpus_assets.text.masking import masked_error, masked_quotes

LONGEST_REASON = 60


class Function(Settings):
    """A function in a user's file. The recipe names it as FILE.py:NAME."""

    file: Path
    name: str

    @model_validator(mode="before")
    @classmethod
    def _is_defined(cls, given: Any, info: ValidationInfo) -> Any:
        """Checks that the file defines the function, by parsing the file without running it."""
        file, _, name = str(given).rpartition(":")
        path = (info.context or {}).get("folder", Path()) / Path(file).expanduser()
        if not path.is_file():
            raise ValueError(f"must be FILE.py:NAME, and there is no file `{file or given}`.")
        try:
            tree = ast.parse(path.read_bytes(), path.name)
        except SyntaxError as error:
            raise ValueError(f"{file}, line {error.lineno}: {error.msg}") from None
        names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
        if name not in names:
            raise ValueError(f"{file} defines no function `{name}`. {suggest(name, names)}")
        return {"file": path, "name": name}


class OwnFunction(Stage):
    reads: ClassVar = ("id", "text")
    traits: ClassVar = Trait.READS_CARRIED
    ignores: ClassVar = WHOLE_CONTEXT

    function: Function
    arguments: dict[str, Any] = Field({}, alias="with")

    @property
    def default_name(self) -> str | None:
        name = self.function.name.lstrip("_")
        return name if name and name.isascii() else None

    def _in_words(self) -> str:
        return f"the function `{self.function.name}` in `{self.function.file.name}`"

    def remedy(self, reason: str | None) -> str:
        return f"correct {self._in_words()}"

    def depends_on(self, context: Context) -> Any:
        used = files_used(self.function.file, context.folder)
        # A file that `with` names is in the key as a setting. This adds the folders that it names.
        given = (
            v
            for each in self.arguments.values()
            for v in (each if isinstance(each, list) else [each])
        )
        for name in (each for each in given if isinstance(each, str) and each.isprintable()):
            files = files_in(context.folder / name, context.folder)
            used |= {path: file_checksum(path) for path in files}
        return sorted((path.name, checksum) for path, checksum in used.items())

    def _each(
        self, documents: pl.DataFrame, context: Context, shape: Callable[[Any], dict[str, Any]]
    ) -> pl.DataFrame:
        rows = documents.select("id", cs.starts_with(typed_name(""))).iter_rows(named=True)
        id = None

        def call(function: Callable, text: str) -> dict[str, Any]:
            nonlocal id
            row = next(rows)
            id, arguments = row.pop("id"), self.arguments
            if _takes_columns(function):
                columns = {key.removeprefix(typed_name("")): row[key] for key in row}
                arguments = {"columns": dict.fromkeys(context.carried) | columns} | arguments
            return shape(function(text, **arguments))

        try:
            with loaded(self.function.file, context.folder) as module:
                function = getattr(module, self.function.name)
                return measured_rows(documents["text"], partial(call, function), self.columns)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
            message = self._failure(error, id, context.masks)
        # Raised out here, so that it does not carry the first error, which may quote the text.
        raise CorpusError(message)

    def _failure(self, error: BaseException, id: str | None, masks: bool) -> str:
        path, cause = self.function.file, repr(error)
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path.name}, line {lines[-1]}" if lines else path.name
        if masks:
            cause = masked_error(cause)
            id = id if id is None or re.fullmatch("[0-9a-f]{16}", id) else masked_error(id)
        when = "to load" if id is None else f"on document {id}"
        return f"`{self.function.name}` failed {when} ({place}): {cause}"


@cache
def _takes_columns(function: Callable) -> bool:
    return "columns" in list(inspect.signature(function).parameters)[1:]


class Filter(OwnFunction):
    columns: ClassVar[Columns] = {
        "own_reason": Column(pl.String, "The function's reason to drop it", nullable=True),
        "own_detail": Column(pl.String, "Its further words", nullable=True),
    }

    def describe(self) -> str:
        return f"Drops the documents that {self._in_words()} rejects."

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        verdicts = self._each(documents, context, _verdict)
        # Reasons are shown and exported with the counts, so personal details in them are masked.
        return verdicts.with_columns(masked_quotes(verdicts["own_reason"]))

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        return measured.select(reason="own_reason", detail="own_detail")


def _verdict(result: Any) -> dict[str, Any]:
    match bool(result) if isinstance(result, np.bool_) else result:
        case True | None:
            return {}
        case False:
            return {"own_reason": "rejected"}
        case str(reason) | (str(reason), _) if 0 < len(reason) <= LONGEST_REASON:
            detail = None if isinstance(result, str) else str(result[1])
            return {"own_reason": reason, "own_detail": detail}
    raise TypeError(
        f"it returned a {type(result).__name__}. Return True or None to keep a document; and to "
        f"drop it False, a reason of up to {LONGEST_REASON} characters, or (reason, detail)."
    )


class Edit(OwnFunction):
    columns: ClassVar[Columns] = EDITED

    def describe(self) -> str:
        return f"Rewrites each document with {self._in_words()}."

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return self._each(documents, context, _new_text)


def _new_text(result: Any) -> dict[str, Any]:
    if not isinstance(result, str):
        raise TypeError(f"it returned a {type(result).__name__}. Return the new text.")
    return {"text": result}
