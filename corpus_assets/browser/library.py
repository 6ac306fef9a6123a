"""All the documents of a build in one small table, and other columns as they are asked for."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

import polars as pl

from corpus_assets.browser.parts import INDEX, Part
from corpus_assets.build.history import is_legible
from corpus_assets.build.standing import Built, built_of
from corpus_assets.build.story import NOT_MEASUREMENTS
from corpus_assets.core.errors import CorpusError
from corpus_assets.engine import MOST_THREADS, default_workers
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.files import ReadOnlyStore
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.paths import files_below
from corpus_assets.store.versions import Version
from corpus_assets.text.numbers import number

Result = TypeVar("Result")
THREADS = min(default_workers(), MOST_THREADS)
# How often the store is asked whether a build has changed it, in seconds.
LOOK_AGAIN = 2
SOURCE = "source"  # stands in a stage's place, in the name of a carried column

_threads = ThreadPoolExecutor(THREADS)


def each_of(work: Callable[..., Result], items: Iterable) -> list[Result]:
    return list(_threads.map(work, items))


class Library:
    """It never changes. A new build gets a new one."""

    def __init__(self, recipe: Recipe, built: list[Built], version: Version | None = None) -> None:
        """`version` is given for an older one, which has less than a build."""
        self.recipe, self.built, self.version = recipe, built, version
        shards = [
            (each, partition, shard)
            for each in built
            for partition, mine in each.snapshot.by_partition.items()
            for shard in mine
        ]
        self.parts = [Part(number, *each) for number, each in enumerate(shards)]
        self.index = pl.concat([INDEX.to_frame(), *each_of(Part.index, self.parts)], rechunk=True)
        if isinstance(recipe, Mixture) and not version:
            self.index = self._with_plan(recipe)
        self.values = lru_cache(16)(self._values)
        self.edited_by = lru_cache(8)(lambda stage: self.joined(lambda p: p.edited_by(stage)))
        self.story = lru_cache(2)(lambda part, key: self.parts[part].story(key))
        # What the pages work out from it, by a name of their choosing.
        self.remembered: Callable[..., dict] = lru_cache(32)(lambda *name: {})

    def joined(self, read: Callable[[Part], pl.Series]) -> pl.Series:
        """A value for each row of the index."""
        return pl.concat(each_of(read, self.parts)) if self.parts else pl.Series(dtype=pl.Boolean)

    def _values(self, name: str) -> pl.Series:
        """A column of `measurements`. A carried one is text, unless it holds only numbers."""
        stage, _, column = name.partition(".")
        if stage == "documents":
            return self.index["chars"].cast(pl.Float64)
        if stage != SOURCE:
            return self.joined(lambda part: part.measured(stage, column))
        words = self.joined(lambda part: part.column(column))
        numbers = pl.select(number(pl.lit(words))).to_series()
        if 2 * numbers.count() <= words.count():
            return words
        # A float would round long whole numbers, such as ids.
        whole = words.str.strip_chars().cast(pl.Int128, strict=False)
        return whole if whole.count() == numbers.count() else numbers

    @cached_property
    def stages(self) -> list[str]:
        built = (name for each in self.built for name in each.snapshot.stages)
        return list(
            dict.fromkeys([*built, *self.index["stage"].drop_nulls().unique(maintain_order=True)])
        )

    @cached_property
    def editors(self) -> list[str]:
        views = (view for part in self.parts for view in part.views.values())
        return list(dict.fromkeys(view.name for view in views if view.edits))

    @cached_property
    def measurements(self) -> dict[str, list[str]]:
        """The columns that have a range, by stage."""
        found: dict[str, dict[str, None]] = {"documents": {"chars": None}}
        seen = set()
        for part in self.parts:
            for name, view in part.views.items():
                mine = found.setdefault(name, {})
                mine |= dict.fromkeys(bound.column for bound in view.layers[-1].bounds)
                for layer in view.layers:
                    if (shape := (name, *layer.columns)) not in seen:
                        seen.add(shape)
                        table = part.store.read_table(
                            layer.measurements, ["key", *layer.columns], 0
                        )
                        numeric = (
                            n
                            for n, dtype in table.schema.items()
                            if dtype.is_numeric() and is_legible(dtype)
                        )
                        mine |= {n: None for n in numeric if n not in (*NOT_MEASUREMENTS, "chars")}
        found[SOURCE] = {name: None for part in self.parts for name in part.shard.carried}
        return {stage: list(columns) for stage, columns in found.items() if columns}

    def _with_plan(self, mixture: Mixture) -> pl.DataFrame:
        """Also drops what the components kept and the mixture does not use."""
        store = ReadOnlyStore(mixture.output)
        if not (ledger := store.read_json("manifests/ledger/corpus", Manifest)) or not ledger.files:
            return self.index
        corpora = {each.name: each.recipe.name for each in mixture.components}
        names = ["key", "component", "kept", "stage", "reason"]
        table = pl.concat(store.read_table(file, names) for file in ledger.files)
        table = table.filter(pl.col("kept") | (pl.col("stage") == "plan")).with_columns(
            corpus=pl.col("component").replace_strict(corpora, default=None).cast(pl.Categorical),
            key=pl.col("key").str.to_integer(base=16, dtype=pl.UInt64),
        )
        unused = table.filter(~pl.col("kept").any().over("corpus", "key"))
        unused = unused.unique(["corpus", "key"], keep="first").select(
            "corpus", "key", why="reason"
        )
        index = self.index.join(unused, on=["corpus", "key"], how="left", maintain_order="left")
        left_out = pl.col("reason").is_null() & pl.col("why").is_not_null()
        return index.with_columns(
            stage=pl.when(left_out).then(pl.lit("plan", pl.Categorical)).otherwise("stage"),
            reason=pl.col("reason").fill_null(pl.col("why").cast(pl.Categorical)),
        ).drop("why")


class Latest:
    """Follows a recipe and its store, through edits and builds."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._recipe = load_recipe(path)
        self._library: Library | None = None
        self._stamp: object = None
        self._looked = 0.0

    def __call__(self) -> Library:
        with self._lock:
            if not self._library or time.monotonic() > self._looked + LOOK_AGAIN:
                self._look()
            assert self._library
            return self._library

    def forget(self) -> None:
        self._looked, self._stamp = 0, None

    def _look(self) -> None:
        with suppress(CorpusError):  # while it is being edited, the last sound recipe stands
            self._recipe = load_recipe(self.path)
        recipe = self._recipe
        components = recipe.components if isinstance(recipe, Mixture) else []
        outputs = dict.fromkeys([recipe.output, *(each.recipe.output for each in components)])
        stamp = recipe.texts, [files_below(each / "store" / "manifests") for each in outputs]
        if stamp != self._stamp:
            for output in outputs:
                ReadOnlyStore(output).check()
            self._library, self._stamp = Library(recipe, built_of(recipe)), stamp
        self._looked = time.monotonic()
