"""A stage: its settings, the columns that it measures, and how it decides from them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar

import polars as pl

from corpus_assets.core.columns import AUDIT, EDITED, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import (
    Affects,
    cache_key,
    code_identity,
    marked_as,
    settings_identity,
    tokenizer_identity,
)
from corpus_assets.core.settings import KeepRate, Settings, first_paragraph
from corpus_assets.core.tables import decisions
from corpus_assets.core.traits import Trait

# The values that `Stage.ignores` can hold. The language always counts, so it is not among them.
WHOLE_CONTEXT = ("category", "seed", "tokenizer")


class Stage(Settings):
    """Works on one shard at a time. Its fields are its settings in the recipe.

    A stage needs only `columns`, `measure` and `decide`. Its asset, schema check, counts, resuming
    and ledger rows follow from those.
    """

    # The columns that `measure` returns, and the columns that it is given besides `key`.
    columns: ClassVar[Columns]
    reads: ClassVar[tuple[str, ...]] = ("text",)
    traits: ClassVar[Trait] = Trait(0)
    # The parts of the context that the stage does not use, so that changing them reruns nothing.
    ignores: ClassVar[tuple[str, ...]] = ()
    # Raise this when a change to the code makes the same settings give different results.
    version: ClassVar[int] = 1
    # The name and description of each check that `checks` returns.
    own_checks: ClassVar[Mapping[str, str]] = {}

    keep_rate: Annotated[KeepRate, Affects.CHECKS] = KeepRate()

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        """A row of `columns` for each document, in the same order."""
        raise NotImplementedError

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        """`reason` and `detail` for each row. A null reason keeps the document."""
        return decisions(measured, [])

    def describe(self) -> str:
        """What the stage does with these settings, in Markdown. It goes into the exports."""
        return first_paragraph(self)

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        """The stage's bounds, for `corpus why` and the report, as (column, min or max, value)."""
        return []

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        """The settings that put a bound there, for tuning in the browser. None if none can. This
        finds a setting that is named as in `min_score`."""
        name = f"{side}_{column}"
        return {name: value} if name in marked_as(type(self), Affects.DECISIONS) else None

    def remedy(self, reason: str | None) -> str:
        """Advice on what to change if good text is dropped for `reason`. A reason of None means
        that the text was lost through the stage's edits."""
        return "change the stage's settings, for one data set with `overrides`"

    def source_columns(self) -> dict[str, bool]:
        """The source's own columns that the stage decides by, and whether each has to exist."""
        return {}

    @property
    def adds(self) -> dict[str, str]:
        """The columns that it gives to documents, to be named and exported as a source's own are.
        Each has its type: string, integer, float or boolean. It is measured as `stored_name`."""
        return {}

    def depends_on(self, context: Context) -> Any:
        """Anything else that the measurements depend on, such as a word list in the package. It
        becomes part of their cache key."""
        return None

    def prepare(self, context: Context) -> None:
        """Fetches what measuring needs, once, so that a fault shows before any work."""

    def tallies(self, measured: pl.DataFrame) -> dict[str, int]:
        """One shard's totals. They are added up over the shards, and reported as figures."""
        summed = [name for name, column in self.all_columns.items() if column.summed]
        return {name: int(measured[name].sum()) for name in summed if name in measured}

    def checks(self, counts: Counts) -> list[Check]:
        """The stage's own checks of a partition, one for each of `own_checks`."""
        return []

    def survey(self, kept: Callable[[list[str]], Iterator[pl.DataFrame]]) -> list[Check]:
        """Those of `own_checks` that counts cannot settle. `kept` yields the named columns of the
        partition's kept documents, shard by shard."""
        return []

    @property
    def all_columns(self) -> Columns:
        """Every column that the stage adds to a document."""
        return self.columns


def edits_text(stage: Stage) -> bool:
    return EDITED.items() <= stage.all_columns.items()


def keeps_audit(stage: Stage) -> bool:
    return AUDIT.items() <= stage.all_columns.items()


def measuring_key(stage: Stage, context: Context) -> str:
    """The cache key of all that a stage's measurements depend on, apart from the documents."""
    used = {
        "category": lambda: context.category,
        "seed": lambda: context.seed,
        "tokenizer": lambda: (
            tokenizer_identity(context.tokenizer, context.folder),
            context.framing,
        ),
    }
    return cache_key(
        code_identity(type(stage)),
        settings_identity(stage, context.folder),
        stage.depends_on(context),
        context.language,
        [used[name]() for name in WHOLE_CONTEXT if name not in stage.ignores],
    )
