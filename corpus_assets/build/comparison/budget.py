"""The `budget` step: the one tokenizer of all arms, and how many tokens each trains on."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from corpus_assets.build.comparison.sample import SampleStep
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import Column
from corpus_assets.core.counts import Counts
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key, settings_identity
from corpus_assets.models.tokenizer import Tokenizer, TokenizerName
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.store.manifest import Manifest
from corpus_assets.training import vocabulary
from corpus_assets.training.schedule import VOCABULARY, Schedule
from corpus_assets.training.settings import FEWEST_TOKENS

VERSION = 1
VOCABULARY_PASSAGES, AT_ONCE = 1000, 512


def encoded(passages: pl.Series, tokenizer: Tokenizer, tokens: int) -> Iterator[np.ndarray]:
    """The passages' ids in batches, each passage with the end token, until there are `tokens`."""
    end = np.array([tokenizer.end], np.int32)
    for start in range(0, len(passages), AT_ONCE):
        if tokens <= 0:
            return
        each = tokenizer.encode(passages.slice(start, AT_ONCE).to_list())
        ids = np.concatenate([part for ids in each for part in (ids.astype(np.int32), end)])
        tokens -= len(ids)
        yield ids


class BudgetStep(CorpusStep):
    def __init__(
        self, workspace: Workspace, comparison: Comparison, samples: list[SampleStep]
    ) -> None:
        description = "The tokenizer, and the number of tokens that every arm trains on."
        columns = {"tokenizer": Column(pl.String, "Its definition; none if it is a `model`'s own")}
        super().__init__(workspace, "budget", description, columns, {}, list(samples))
        self.comparison, self.samples, self.training = comparison, samples, comparison.training

    def prepare(self) -> None:
        if self.training.model:
            try:
                _ = self.tokenizer(Manifest()).end
            except CorpusError as error:
                cause = str(error).partition("\n")[0]
                raise CorpusError(f"{cause}\n`model` is a name on the hub, or a folder.") from None

    def stamp(self) -> object:
        return settings_identity(self.training, self.comparison.folder)

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {"its settings": cache_key(VERSION, self.stamp())}

    def tokenizer(self, manifest: Manifest) -> Tokenizer:
        if self.training.model:
            return TokenizerName.of(self.workspace.context(), self.training.model).load()
        definition = self.workspace.store.read_table(manifest.files[0]).item()
        return Tokenizer(
            "tiny", definition, None, None, vocabulary.END, 0, VOCABULARY, False, False
        )

    def schedule(self, tokens: float) -> Schedule:
        return Schedule.of(int(tokens), bool(self.training.model), self.training.learning_rate)

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, manifest = self.workspace.store, Manifest()

        def pool(step: SampleStep, rows: int | None = None) -> pl.Series:
            return store.read_table(inputs[step.name, None].files[0], ["text"], rows)["text"]

        if not self.training.model:
            # As many passages of each arm, so that the vocabulary favours none.
            sizes = [inputs[step.name, None].counts.tallies["passages"] for step in self.samples]
            rows = max(1, min(VOCABULARY_PASSAGES, *sizes))
            texts = pl.concat(pool(step, rows) for step in self.samples).sort()
            manifest.files = [
                store.write_table(pl.DataFrame({"tokenizer": vocabulary.learnt(texts)}))
            ]
        tokenizer, wanted = self.tokenizer(manifest), self.training.wanted_tokens
        # One token more is needed, as the last one's target.
        has = {
            s.arm.name: sum(map(len, encoded(pool(s), tokenizer, wanted + 1))) - 1
            for s in self.samples
        }
        tokens = self._tokens(has, wanted, inputs)
        manifest.figures = {"budget": tokens, "tokens": self.schedule(tokens).tokens}
        manifest.details = [
            {"epochs": max(1, manifest.figures["tokens"] / n)} for n in has.values()
        ]
        manifest.counts = Counts(rows_in=len(has), rows_out=len(has))
        return manifest

    def _tokens(self, has: dict[str, int], wanted: int, inputs: Inputs) -> int:
        smallest = min(self.samples, key=lambda step: has[step.arm.name])
        least, counts = max(0, has[smallest.arm.name]), inputs[smallest.name, None].counts
        if least >= wanted or (self.training.repeat and least):
            return wanted
        if least >= FEWEST_TOKENS and not self.training.tokens:
            return least
        taken = [f"{counts.dropped:,} documents with evaluation text are out"] * bool(
            counts.dropped
        )
        if shortened := counts.tallies["shortened"]:
            taken.append(f"{shortened:,} documents that would dominate it are shortened")
        once = f", once {' and '.join(taken)}" if taken else ""
        advice = "Ask for fewer `tokens`, or" if least >= FEWEST_TOKENS else "Give it more text, or"
        advice = f" {advice} allow it to be repeated with `repeat` (--repeat)." if least else ""
        advice += " To keep long documents, cut them into chapters first." * bool(shortened)
        needed = wanted if self.training.tokens else FEWEST_TOKENS
        raise CorpusError(
            f"The arm {smallest.arm.name} has {least:,} tokens{once}, and needs {needed:,}.{advice}"
        )
