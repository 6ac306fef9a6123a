"""The two shapes of a stage. Storage, resuming and Dagster follow from the shape."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl
import pyarrow as pa

from corpus_assets.recipe.categories import Category
from corpus_assets.recipe.partitions import Scope
from corpus_assets.recipe.settings import KeepRate, Settings
from corpus_assets.store.manifest import Check, Counts
from corpus_assets.store.paths import AnyPath
from corpus_assets.store.schemas import AUDIT_ENTRY, DECISIONS, Columns, dtypes
from corpus_assets.text.tokens import TokenizerName

if TYPE_CHECKING:
    from corpus_assets.judge.session import JudgeSession


# A reason, the condition that gives it, and the detail for the ledger.
Drop = tuple[str, pl.Expr, pl.Expr]


@dataclass(frozen=True)
class Context:
    """What a stage may know besides its documents."""

    language: str
    category: Category
    folder: Path  # the recipe's
    store: AnyPath
    seed: int
    tokenizer: str | None  # the recipe's
    # Only for stages with `uses_judge`, which run in the process that holds the session.
    session: "JudgeSession | None" = None
    may_ask: bool = True  # false in a forecast, which has only the stored verdicts

    @property
    def verdicts(self) -> AnyPath:
        return self.store / "verdicts"

    def tokenizer_named(self, name: str) -> TokenizerName:
        return TokenizerName(name, self.folder, self.store)

    @property
    def judges(self) -> "JudgeSession":
        if self.session is None:
            raise RuntimeError("Only a stage with `uses_judge` has the judges.")
        return self.session


class Stage(Settings):
    """Per shard: measure the texts, then decide from the measurements alone.

    Measurements are kept, so moving a bound measures nothing twice. Three columns have a meaning
    of their own. `text`, with `chars`, replaces the document's text where it is not null. `audit`
    lists what was removed or found, and is exported. `error` marks a document that could not be
    measured, and is measured again by the next build. `decide` sees neither `text` nor `audit`.
    """

    kind: ClassVar[str]
    # Whether it may take its columns from a stage since the last edit, for each document that
    # has all of them.
    borrows: ClassVar[bool] = False
    # Raise it when the same settings come to give other results.
    version: ClassVar[int] = 1
    # The documents' columns that `measure` is given, and the columns that it returns.
    reads: ClassVar[tuple[str, ...]] = ("text",)
    columns: ClassVar[Columns]
    # Whether `measure` is also given the sources' carried columns, and whether it returns them
    # too, with a new value or null for each.
    reads_carried: ClassVar[bool] = False
    edits_carried: ClassVar[bool] = False
    charted: ClassVar[tuple[str, ...]] = ()  # in the report, with or without a bound
    uses_judge: ClassVar[bool] = False
    # Whether it measures in compiled code that releases Python's lock, so that threads will do.
    is_native: ClassVar[bool] = False
    # The stage's own checks, by name, and what each holds to.
    own_checks: ClassVar[Mapping[str, str]] = {}

    keep_rate: KeepRate = KeepRate()

    @property
    def edits_text(self) -> bool:
        return "text" in self.columns

    @property
    def default_name(self) -> str:
        return self.kind

    @property
    def asks_llm(self) -> bool:
        return False

    @property
    def keeps_audit(self) -> bool:
        return "audit" in self.columns

    def describe(self) -> str:
        """What the stage does with these settings, in Markdown. It goes into the exports."""
        raise NotImplementedError

    def remedy(self, reason: str | None) -> str:
        """What to change if good text is lost for this reason, or with None, through edits."""
        return "change the stage's settings, for one data set with `overrides`"

    def source_columns(self) -> dict[str, bool]:
        """The source's own columns that the stage reads, and whether each has to exist."""
        return {}

    def measuring(self, context: Context) -> Any:
        """Everything but the text that measurements depend on, as JSON data."""
        return None

    def deciding(self) -> Any:
        """Everything but the measurements that decisions depend on, as JSON data."""
        return self.model_dump(mode="json", exclude={"keep_rate"})

    def checking(self) -> Any:
        """The settings that only checks depend on."""
        return self.keep_rate

    def prepare(self, context: Context) -> None:
        """Fetches what measuring needs, once, so that a fault shows before any work."""

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        """A row of `columns` for each document, in the same order."""
        raise NotImplementedError

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        """`reason` and `detail` for each row. A null reason keeps the document."""
        return decisions(measured, [])

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        """The bounds that it decides by, for `why` and the report: (column, min or max, value)."""
        return []

    def tallies(self, measured: pl.DataFrame) -> dict[str, int]:
        """A shard's share of the figures that the stage reports."""
        summed = [name for name, column in self.columns.items() if column.summed]
        return {name: int(measured[name].sum()) for name in summed if name in measured}

    def checks(self, counts: Counts) -> list[Check]:
        """The stage's own checks of a partition, one for each of `own_checks`."""
        return []


@dataclass(frozen=True)
class Corpus:
    """What a corpus-wide stage fits on: the measurements of every document that reached it."""

    rows: int
    # The stage with each scope's overrides.
    settings: Mapping[Scope, Any]
    context: Callable[[Scope], Context]
    # Yields the named columns shard by shard, in the same order on every call.
    scan: Callable[[list[str]], Iterator[tuple[Scope, pl.DataFrame]]]
    # Each `source_file`, in source order, with the data set that it belongs to.
    datasets: Mapping[str, str]
    scratch: Path
    # As `map`, but on the cluster where there is one.
    spread: Callable[..., Iterator[Any]] = map
    # Both may be false in a forecast: documents were set aside on the way; no LLM may be asked.
    complete: bool = True
    may_ask: bool = True


@dataclass(frozen=True)
class Fit:
    table: pl.DataFrame
    checks: list[Check] = field(default_factory=list)
    figures: Mapping[str, float] = field(default_factory=dict)
    pending: int = 0  # answers that it had to do without, so that the next build fits again


class CorpusStage(Stage):
    """Corpus-wide: measure each partition, fit once over all, then decide each partition."""

    summary_name: ClassVar[str]
    fit_name: ClassVar[str]
    fit_columns: ClassVar[Columns]
    applied_columns: ClassVar[Columns] = DECISIONS
    fit_checks: ClassVar[Mapping[str, str]] = {}
    consulted_columns: ClassVar[Columns] = {}

    fit_is_exported: ClassVar[bool] = False
    drops: ClassVar[bool] = True

    def fit(self, corpus: Corpus) -> Fit:
        raise NotImplementedError

    def edit(self, documents: pl.DataFrame, fitted: pl.DataFrame) -> pl.DataFrame:
        """If `edits_text`: the `EDITED` and `AUDIT` columns, which `apply` is then given."""
        raise NotImplementedError

    def consult(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        """If it has `consulted_columns`: measures these once the fit is known, for `apply`.

        `documents` has `key`, `category` and `text`. The summary of such a stage asks no LLM.
        """
        raise NotImplementedError

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        """As `decide`, given the fitted table. Returns `applied_columns`."""
        raise NotImplementedError


# What an entry of `audit` holds: its kind, its line from 1, the text, and what stood around it.
AuditEntry = tuple[str, int, str, str]


def measured_rows(
    texts: pl.Series, measure: Callable[[Any], dict[str, Any]], columns: Columns
) -> pl.DataFrame:
    """For a stage that works text by text. It fills in `chars`, and nulls an unchanged `text`.

    A row's `text` may be a string or UTF-8, and is held as UTF-8, which is far smaller.
    """
    rows = []
    for text in texts:
        row = dict(measure(text))
        if isinstance(new := row.get("text"), str):
            row["text"] = None if new == text else new.encode()
        rows.append(row)
        del text, new
    plain = {name: dtype for name, dtype in dtypes(columns).items() if name != "audit"}
    plain |= {"text": pl.Binary} if "text" in plain else {}
    table = pl.DataFrame({name: [row.pop(name, None) for row in rows] for name in plain}, plain)
    if "text" in columns:
        edited = table["text"].cast(pl.String)
        table = table.with_columns(edited, chars=edited.str.len_chars().cast(pl.Int64))
    if "audit" in columns:
        table = table.with_columns(audit=_audit_lists([row["audit"] for row in rows]))
    return table


def _audit_lists(audits: list[list[AuditEntry]]) -> pl.Series:
    # Through one flat table, which polars builds far faster than lists of structs.
    flat = pl.DataFrame(list(chain.from_iterable(audits)), AUDIT_ENTRY.to_schema(), orient="row")
    offsets = pa.array([0, *accumulate(map(len, audits))], pa.int64())
    return pl.Series(pa.LargeListArray.from_arrays(offsets, flat.rechunk().to_struct().to_arrow()))


def decisions(measured: pl.DataFrame, drops: list[Drop]) -> pl.DataFrame:
    """Gives each row the first of the drops whose condition holds."""
    reason = detail = pl.lit(None, pl.String)
    for name, condition, words in reversed(drops):
        reason = pl.when(condition).then(pl.lit(name)).otherwise(reason)
        detail = pl.when(condition).then(words).otherwise(detail)
    return measured.with_columns(reason=reason, detail=detail).select("reason", "detail")
