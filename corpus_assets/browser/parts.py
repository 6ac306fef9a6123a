"""What the browser reads of one shard. Each column has a value for every record, in order."""

from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

import polars as pl

from corpus_assets.build.history import StageView, stage_views
from corpus_assets.build.searching import matching
from corpus_assets.build.standing import Built
from corpus_assets.build.story import Story, dataset_of
from corpus_assets.core.columns import carried
from corpus_assets.core.partitions import Partition
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.hashes import hashes_of, hexadecimal
from corpus_assets.text.masking import MAY_BE_PERSONAL, masked_names, masked_values

FACETS = ("corpus", "dataset", "category", "language", "stage", "reason")
INDEX = pl.Schema(
    {"part": pl.UInt32, "key": pl.UInt64, "chars": pl.UInt32}
    | dict.fromkeys(FACETS, pl.Categorical())
)
FINGERPRINTS = pl.Schema({"key": pl.UInt64, "fingerprint": pl.String})
FINGERPRINTED = 100_000  # characters of a text


@dataclass(frozen=True, eq=False)
class Part:
    number: int
    built: Built
    partition: Partition
    shard: Shard
    _fingerprints: list[pl.DataFrame] = field(default_factory=list)

    @property
    def store(self) -> Store:
        return self.built.workspace.store

    @property
    def dataset(self) -> str | None:
        return dataset_of(self.store, self.shard)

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
        named = {"part": self.number, "corpus": self.built.name, "dataset": self.dataset}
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

    def with_id(self, id: str) -> pl.Series:
        ids = self.store.read_table(self.shard.documents, ["key", "id"])["id"]
        return matching(self.store, ids, lambda each: each == id)

    def named(self, words: str, also_by_id: bool) -> pl.Series:
        """Whether this is a part of a document's address or of its file's name."""
        urls = [carried(name) for name in self.shard.carried if name.lower() in ("url", "link")]
        names = ["key", *urls, "source_file", *["id"] * also_by_id]
        spellings = list({words, quote(words)})
        found = pl.repeat(False, len(self.keys), eager=True)
        for values in self.store.read_table(self.shard.documents, names).drop("key"):
            found |= matching(
                self.store,
                values,
                lambda each: each.str.contains_any(spellings, ascii_case_insensitive=True),
            )
        return found

    def own_ids(self, keys: pl.Series) -> pl.DataFrame:
        """These documents' ids as they are shown. Empty where the source gave none."""
        table = self.store.read_table(self.shard.documents, ["key", "id"])
        table = table.filter(pl.col("key").is_in(keys.implode()))
        ids = masked_names(table["id"]) if self.store.masks else table["id"]
        is_own = pl.col("id") != hexadecimal(table["key"])
        return table.with_columns(id=pl.when(is_own).then(ids).otherwise(pl.lit("")))

    def fingerprints(self, keys: pl.Series) -> pl.DataFrame:
        """A hash of each of these documents' text as read. What may be personal is left out, so
        that the hash cannot confirm a guess at it."""
        known = pl.concat([FINGERPRINTS.to_frame(), *self._fingerprints])
        if len(new := keys.filter(~keys.is_in(known["key"].implode()))):
            table = self.store.read_cells(self.shard.texts, "text", new.to_list())
            words = table["text"].str.head(FINGERPRINTED).str.replace_all(MAY_BE_PERSONAL, "")
            self._fingerprints.append(
                table.select("key", fingerprint=hexadecimal(hashes_of(words)))
            )
            known = pl.concat([FINGERPRINTS.to_frame(), *self._fingerprints])
        return known.filter(pl.col("key").is_in(keys.implode())).unique("key")
