"""What the browser reads of one shard. Each column has a value for every record, in order."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from corpus_assets.build.history import StageView, stage_views
from corpus_assets.build.standing import Built
from corpus_assets.build.story import Story
from corpus_assets.core.columns import carried
from corpus_assets.core.partitions import Partition
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.masking import masked_names, masked_values

FACETS = ("corpus", "dataset", "category", "language", "stage", "reason")
INDEX = pl.Schema(
    {"part": pl.UInt32, "key": pl.UInt64, "chars": pl.UInt32}
    | dict.fromkeys(FACETS, pl.Categorical())
)


@dataclass(frozen=True, eq=False)
class Part:
    number: int
    built: Built
    partition: Partition
    shard: Shard

    @property
    def store(self) -> Store:
        return self.built.workspace.store

    def story(self, key: int) -> Story:
        return Story(self.store, self.shard, key)

    @cached_property
    def views(self) -> dict[str, StageView]:
        return {view.name: view for view in stage_views(self.store, self.shard)}

    @cached_property
    def keys(self) -> pl.DataFrame:
        return self.store.read_table(self.shard.documents, ["key"])

    def aligned(self, table: pl.DataFrame) -> pl.DataFrame:
        if table["key"].equals(self.keys["key"]):
            return table
        return self.keys.join(table, on="key", how="left", maintain_order="left")

    def index(self) -> pl.DataFrame:
        names = ["key", "chars", "category", "language", "reason", "stage"]
        table = self.store.read_table(self.shard.documents, names)
        dropped = pl.col("reason").is_not_null()
        if "stage" not in table:
            table = table.with_columns(stage=pl.when(dropped).then(pl.lit("documents")))
        fates = [pl.DataFrame(schema=table.select("key", "reason", "stage").schema)]
        for name, view in self.views.items():
            decided = self.store.read_table(view.layers[-1].files[-1], ["key", "reason"])
            fates.append(decided.filter(dropped).select("key", "reason", stage=pl.lit(name)))
        table = table.update(pl.concat(fates), on="key", maintain_order="left")
        named = {"part": self.number, "corpus": self.built.name, "dataset": self.shard.dataset}
        table = table.with_columns(**{name: pl.lit(value) for name, value in named.items()})
        return table.select(INDEX.names()).cast(INDEX)

    def measured(self, stage: str, column: str) -> pl.Series:
        """Null for the documents that did not reach the stage."""
        if not (view := self.views.get(stage)):
            return pl.repeat(None, len(self.keys), dtype=pl.Float64, eager=True)
        last = view.layers[-1]
        layer = next((each for each in view.layers if column in each.columns), None)
        if column == "chars":
            table = survivors(self.store, view.before, ["chars"])
        elif layer or column in last.decided:
            file = layer.measurements if layer else last.files[-1]
            table = self.store.read_table(file, ["key", column])
            # Measurements may also cover documents that reached the stage in an earlier build.
            reached = self.store.read_table(last.files[-1], ["key"])
            if not table["key"].equals(reached["key"]):
                table = reached.join(table, on="key", how="left", maintain_order="left")
        else:
            table = view.table()
        table = table.select(
            "key", pl.col(column) if column in table else pl.lit(None).alias(column)
        )
        return self.aligned(table)[column].cast(pl.Float64, strict=False).fill_nan(None)

    def edited_by(self, stage: str) -> pl.Series:
        view = self.views.get(stage)
        layers = [each for each in view.layers if "text" in each.columns] if view else []
        if not (view and layers):
            return pl.repeat(False, len(self.keys), eager=True)
        table = self.store.read_table(layers[-1].measurements, ["key", "chars"])
        reached = self.store.read_table(view.layers[-1].files[-1], ["key"])
        return self.aligned(table.join(reached, on="key", how="semi"))["chars"].is_not_null()

    def column(self, name: str) -> pl.Series:
        """One of the source's own, as text."""
        if name not in self.shard.carried:
            return pl.repeat(None, len(self.keys), dtype=pl.String, eager=True)
        values = self.store.read_table(self.shard.documents, ["key", carried(name)])[carried(name)]
        return masked_values(values, name) if self.store.masks else values

    def named(self, words: str, is_address: bool) -> pl.Series:
        """Whether this is a document's id, or a part of its address or of its file's name."""
        urls = [carried(name) for name in self.shard.carried if name.lower() in ("url", "link")]
        names = ["id", *([*urls, "source_file"] if is_address else [])]
        table = self.store.read_table(self.shard.documents, ["key", *names]).drop("key")

        def holds(values: pl.Series) -> pl.Series:
            if is_address:
                return values.str.contains_any([words], ascii_case_insensitive=True).fill_null(
                    False
                )
            return values == words

        found = pl.repeat(False, len(table), eager=True)
        for values in table:
            hits = holds(values)
            if self.store.masks and hits.any():
                rows = hits.arg_true()
                hits = hits.scatter(rows, holds(masked_names(values.gather(rows))))
            found |= hits
        return found

    @property
    def text_files(self) -> list:
        """The text as it was read, and then each stage's edits."""
        edits = (layer.measurements for layer in self.shard.layers if "text" in layer.columns)
        return [self.shard.texts, *edits]

    def holding(self, pattern: str) -> pl.Series:
        """The keys of the documents that match as they were read, or after any stage's edit."""
        from corpus_assets.text.personal import masked

        found = [self.keys.clear()]
        holds = pl.col("text").str.contains(pattern)
        stages = [None, *(each.stage for each in self.shard.layers if "text" in each.columns)]
        for stage, file in zip(stages, self.text_files, strict=True):
            table = self.store.read_table(file, ["key", "text"]).filter(holds)
            if stage in self.views:
                reached = self.store.read_table(self.views[stage].layers[-1].files[-1], ["key"])
                table = table.join(reached, on="key", how="semi")
            # A hit in what is masked would tell that the corpus has that detail.
            if self.store.masks and len(table):
                table = table.with_columns(masked(table["text"])).filter(holds)
            found.append(table.select("key"))
        return pl.concat(found)["key"].unique()
