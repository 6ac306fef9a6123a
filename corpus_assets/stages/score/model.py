"""`score` with `model`: a transformers classifier from the hub or a folder."""

from functools import partial
from pathlib import Path
from typing import Annotated, ClassVar

import polars as pl
from pydantic import PositiveInt

from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects, cache_key, settings_identity
from corpus_assets.core.settings import Words, public_name
from corpus_assets.core.stage import WHOLE_CONTEXT
from corpus_assets.core.traits import Trait
from corpus_assets.models.classifier import Classifier
from corpus_assets.stages.score import Score


class ModelScore(Score):
    ignores: ClassVar = WHOLE_CONTEXT
    traits: ClassVar = Trait.JUDGES | Trait.USES_GPU

    model: Words
    label: Words | None = None
    max_tokens: PositiveInt = 512
    batch_size: Annotated[PositiveInt, Affects.NOTHING] = 32

    def describe(self) -> str:
        what = f"the probability of `{self.label}`" if self.label else "the score"
        return (
            f"Adds `{self.name}`: {what} that the classifier `{public_name(self.model)}` gives to "
            f"a document's first {self.max_tokens:,} tokens."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        folder = context.folder / Path(self.model).expanduser()
        name = str(folder) if folder.is_dir() else self.model
        files = cache_key(settings_identity(self, context.folder)["model"])
        load = partial(Classifier, name, before_gpu=context.judges.free_gpu)
        with context.judges.model(f"the classifier {name}", lambda _: load(), files) as classifier:
            scores = classifier.scores(
                documents["text"], self.label, self.max_tokens, self.batch_size
            )
        return self.table_of(scores)
