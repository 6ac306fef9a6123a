"""`score` with `like`: a classifier of a few seed documents against a sample of the corpus."""

import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
from pydantic import Field

from corpus_assets.core.columns import COUNT, Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import Fit, Measurements, TwoPassStage
from corpus_assets.core.counts import Check
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key, file_checksum
from corpus_assets.core.partitions import Scope
from corpus_assets.core.places import shown
from corpus_assets.core.settings import OneOrMore
from corpus_assets.core.tables import decisions
from corpus_assets.core.traits import Trait
from corpus_assets.llm.rubric import excerpt
from corpus_assets.models.term_fitting import likeness
from corpus_assets.models.terms import TERM_MODEL, TermModel
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import read_frames, without_problems
from corpus_assets.readers.named_files import NamedFiles
from corpus_assets.readers.templates import Text
from corpus_assets.stages.drawing import DRAW, drawn
from corpus_assets.stages.score import Score
from corpus_assets.text.hashes import ranks
from corpus_assets.text.language import detect

SAMPLE, SAMPLE_CHARS = 4000, 6000
MOST_SEEDS, MOST_SEED_BYTES = 50_000, 200 * 10**6
CLASSIFIERS = {
    "group": Column(pl.String, "A hash of the language and the seeds", unique=True),
    "language": Column(pl.String, "Each language has its own classifier"),
    "seeds": Column(pl.Int64, "The seeds in that language", between=COUNT),
    "sample": Column(pl.Int64, "The documents that they were set against", between=COUNT),
    **TERM_MODEL,
}


class Seeds(NamedFiles):
    text: Text = "text"

    def texts(self) -> Iterator[pl.Series]:
        for path, _, label, format in self.matches():
            frames = read_frames(path, label, format, self.encoding, Wanted(self.text, (), ()))
            yield from (frame["text"] for frame in without_problems(frames, partial(_fault, path)))


def _fault(path: Path, problem: str) -> CorpusError:
    problem = problem.replace("the source's", "its")
    return CorpusError(f"Cannot use the seeds {shown(path)}, {problem}")


class LikeScore(Score, TwoPassStage):
    ignores: ClassVar = ("category", "tokenizer")
    traits: ClassVar = Trait.NATIVE
    reads: ClassVar = ("text_hash",)
    reads_again: ClassVar = ("text",)
    summary_name: ClassVar = "sample"
    fit_name: ClassVar = "classifier"
    fit_columns: ClassVar[Columns] = CLASSIFIERS
    fit_checks: ClassVar = {"has_seeds": "Warns if a language has documents but no seeds."}

    like: OneOrMore[Seeds] = Field(min_length=1)

    @property
    def columns(self) -> Columns:  # type: ignore[override]
        return DRAW

    @property
    def second_columns(self) -> Columns:
        return self.scored

    def describe(self) -> str:
        return (
            f"Adds `{self.name}`, from 0 to 1: how like the seed documents a document is, by a "
            "classifier of their words against a sample of the corpus in the same language."
        )

    def depends_on(self, context: Context) -> Any:
        files = (file for seeds in self.like for file in seeds.matches())
        return [(file_checksum(path), format) for path, _, _, format in files]

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return ranks(documents["text_hash"], context.seed, "like").to_frame("draw")

    def _group(self, context: Context) -> str:
        named = [
            (os.path.relpath(each.path, context.folder), each.text, each.encoding, each.format)
            for each in self.like
        ]
        return cache_key(context.language, named)

    def _seeds(self, languages: list[str]) -> pl.DataFrame:
        texts = pl.Series("text", [], pl.String)
        for part in (part for seeds in self.like for part in seeds.texts()):
            texts = texts.append(part.filter(part.str.contains(r"\w")))
            if len(texts) > MOST_SEEDS or texts.estimated_size() > MOST_SEED_BYTES:
                raise CorpusError(
                    f"`like` takes up to {MOST_SEEDS:,} seeds and {MOST_SEED_BYTES // 10**6} MB. "
                    "A few hundred are plenty."
                )
        if texts.is_empty():
            raise CorpusError(f"The seeds of `{self.name}` hold no text.")
        texts = texts.unique().sort()  # so that neither their order nor their copies count
        return texts.to_frame().with_columns(language=detect(texts, languages))

    def fit(self, measurements: Measurements) -> Fit:
        stages: dict[Scope, LikeScore] = dict(measurements.settings)
        languages = list(dict.fromkeys(scope.language for scope in stages))
        group_of = cache(lambda scope: stages[scope]._group(measurements.context(scope)))
        samples = drawn(
            measurements, group_of, lambda _: SAMPLE, lambda _, text: excerpt(text, SAMPLE_CHARS)
        )
        rows = []
        for group, (scope, sample) in samples.items():
            seeds = stages[scope]._seeds(languages).filter(language=scope.language)["text"]
            row = {"group": group, "language": scope.language, "seeds": len(seeds)}
            model = likeness(seeds, sample["text"]).row() if len(seeds) else {}
            rows.append(row | {"sample": len(sample)} | model)
        table = pl.DataFrame(rows, dtypes(CLASSIFIERS))
        counts = dict(table.group_by("language").agg(pl.sum("seeds")).sort("language").iter_rows())
        figures = {f"{language}_seeds": seeds for language, seeds in counts.items()}
        return Fit(table, [self._has_seeds(table, counts)], figures)

    def _has_seeds(self, table: pl.DataFrame, counts: dict[str, int]) -> Check:
        lacking = sorted(set(table.filter(seeds=0)["language"]))
        message = ", ".join(f"{seeds:,} seeds in {name}" for name, seeds in counts.items())
        if lacking:
            message = f"No seed is in {' or '.join(lacking)}, so `{self.name}` is null there"
        words = f"{message or 'No documents came in'}."
        return Check(name="has_seeds", passed=not lacking, blocking=False, message=words)

    def measure_again(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        mine = fitted.filter(group=self._group(context)).drop_nulls("weights")
        if mine.is_empty():
            return self.table_of([None] * len(documents))
        logits = TermModel.of_row(mine.row(0, named=True)).scores(documents["text"])
        return self.table_of((1 / (1 + np.exp(-logits))).round(6))

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        return decisions(measured, [])
