"""Makes any amount of input from a folder of real text, by recombining its sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from measure import build, write_recipe

LANGUAGES = ("chinese", "english")
CATEGORIES = ("automobile", "sports", "health_medicine", "finance_economics")
SENTENCE = r"[^。！？.!?\n]+[。！？.!?]*\s*"
BATCH = 4000
# Of each batch. A looping document says two sentences over and over, which the rules should drop.
PLANTED = {"exact": 0.05, "near": 0.05, "looping": 0.02}
# A near copy lacks its original's last sentence, which has to be a small part of it.
NEAR_SENTENCES = 30


@dataclass(frozen=True)
class Pool:
    sentences: pa.Array
    lengths: np.ndarray  # of the real documents, in sentences

    @classmethod
    def of(cls, texts: pl.Series) -> "Pool":
        split = texts.str.extract_all(SENTENCE)
        split = split.filter(split.list.len() > 0)
        sentences = split.explode().to_arrow().cast(pa.large_string())
        return cls(sentences, split.list.len().cast(pl.Int64).to_numpy())

    def joined(self, picks: list[np.ndarray]) -> pl.Series:
        offsets = np.cumsum([0, *map(len, picks)])
        lists = pa.LargeListArray.from_arrays(offsets, self.sentences.take(np.concatenate(picks)))
        texts = pc.binary_join(lists, pa.scalar("", pa.large_string()))
        return pl.Series("text", texts).str.strip_chars()

    def batch(self, rng: np.random.Generator) -> pl.DataFrame:
        """`family` is the row that a document was copied from, or else its own."""
        lengths = rng.choice(self.lengths, BATCH)
        picks = np.split(rng.integers(len(self.sentences), size=lengths.sum()), lengths.cumsum())
        kinds = rng.choice(
            [*PLANTED, "new"], BATCH, p=[*PLANTED.values(), 1 - sum(PLANTED.values())]
        )
        new, family = np.flatnonzero(kinds == "new"), np.arange(BATCH)
        originals = {"exact": new, "near": new[lengths[new] >= NEAR_SENTENCES]}
        for row in np.flatnonzero(kinds != "new"):
            if kinds[row] == "looping":
                picks[row] = np.tile(picks[row][:2], 12)
            else:
                family[row] = rng.choice(originals[kinds[row]])
                picks[row] = picks[family[row]][: -1 if kinds[row] == "near" else None]
        return pl.DataFrame({"text": self.joined(picks[:-1]), "family": family})

    def batches(self, megabytes: float, seed: int = 0) -> Iterator[pl.DataFrame]:
        """With `id`, `text` and `family`, until the texts come to this size."""
        rng, left, rows = np.random.default_rng(seed), megabytes * 1e6, 0
        while left > 0:
            batch = self.batch(rng).with_row_index("id", rows)
            sizes = batch["text"].str.len_bytes().cast(pl.Int64)
            batch = batch.filter(sizes.cum_sum() - sizes < left)
            yield batch.with_columns(pl.col("id").cast(pl.String), pl.col("family") + rows)
            left, rows = left - sizes.sum(), rows + BATCH


def pools(real: Path, scratch: Path) -> dict[str, Pool]:
    """`real` holds any files that a source can read."""
    source = {"path": str(real.resolve()), "language": "auto"}
    recipe = write_recipe(scratch / "real", sources=[source])
    build(recipe)
    documents = pl.read_parquet(recipe.parent / "out/export/parquet/*.parquet")
    return {name: Pool.of(documents.filter(language=name)["text"]) for name in LANGUAGES}


def write_corpus(pool: Pool, megabytes: float, folder: Path, file_mb: int = 32) -> pl.DataFrame:
    """JSON Lines in a folder for each category. Returns each document's `id` and `family`."""
    families, size = [], 0
    for batch in pool.batches(megabytes):
        number = size // (file_mb * len(CATEGORIES) * 10**6)
        for index, category in enumerate(CATEGORIES):
            (folder / category).mkdir(parents=True, exist_ok=True)
            with (folder / category / f"{number:03}.jsonl").open("ab") as file:
                batch.select("id", "text").gather_every(len(CATEGORIES), index).write_ndjson(file)
        size += batch["text"].str.len_bytes().sum()
        families.append(batch.drop("text"))
    return pl.concat(families)
