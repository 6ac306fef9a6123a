"""The `trials` step: for each arm and seed, a model is trained and scored."""

import math
from functools import partial
from itertools import count

import numpy as np
import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.comparison.budget import BudgetStep, encoded
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, PartitionStep, Step
from corpus_assets.core.columns import COUNT, Column
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.models.pretrained import require_torch
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import hash_of, ranks
from corpus_assets.training import trial
from corpus_assets.training.trial import Scores, Trial

VERSION = 1
SCORES = {
    "file": Column(pl.String, "The evaluation file's name"),
    "unit": Column(pl.Int64, "The document", between=COUNT),
    "bytes": Column(pl.Int64, "What was scored of it, in UTF-8", between=COUNT),
    "bits": Column(pl.Float64, "What the model needs for that", between=COUNT),
}


def figure_of(evaluation: str) -> str:
    return f"bits_per_byte ({evaluation})"


class _Scoring(Step):
    def __init__(
        self, name: str, description: str, budget: BudgetStep, upstream: list[Step]
    ) -> None:
        pool = "gpu" if budget.training.may_use_gpu else None
        super().__init__(budget.workspace, name, description, SCORES, checks.SCHEMA, upstream, pool)
        self.budget, self.training = budget, budget.training

    def _settings(self) -> dict[str, str]:
        return {
            "its settings": cache_key(VERSION, self.budget.stamp(), self.budget.comparison.seed)
        }

    def _passages(self, inputs: Inputs) -> pl.DataFrame:
        return self.workspace.store.read_table(inputs["evaluation", None].files[0]).filter(
            "is_scored"
        )

    def _trial(self, inputs: Inputs, seed: int = 0, ids: np.ndarray | None = None) -> Trial:
        budget, passages = inputs["budget", None], self._passages(inputs)
        tokenizer = self.budget.tokenizer(budget)
        # In training, too, a passage follows the end token.
        start = np.array([tokenizer.end], np.int32)
        questions = tokenizer.encode((passages["question"] + "\n").fill_null("").to_list())
        given = [np.concatenate([start, each.astype(np.int32)]) for each in questions]
        scored = [each.astype(np.int32) for each in tokenizer.encode(passages["text"].to_list())]
        name = self.training.model
        model = name and TokenizerName.of(self.workspace.context(), name).location
        schedule = self.budget.schedule(budget.figures["budget"])
        return Trial(
            model, self.training.device, schedule, seed, ids, list(zip(given, scored, strict=True))
        )

    def _manifest(self, inputs: Inputs, scores: Scores) -> Manifest:
        table = self._passages(inputs).with_columns(bits=scores.bits.round(4))
        table = table.group_by("file", "unit", maintain_order=True).agg(
            bytes=pl.col("text").str.len_bytes().cast(pl.Int64).sum(), bits=pl.sum("bits")
        )
        by_file = table.group_by("file", maintain_order=True).agg(pl.sum("bits") / pl.sum("bytes"))
        return Manifest(
            files=[self.workspace.store.write_table(validated(table, SCORES))],
            counts=Counts(rows_in=len(table), rows_out=len(table)),
            checks=[checks.SCHEMA_HOLDS],
            figures={figure_of(name): round(each, 5) for name, each in by_file.iter_rows()},
            details=[{"curve": scores.curve}],
        )


class TrialsStep(_Scoring, PartitionStep):
    def __init__(self, budget: BudgetStep, evaluation: Step) -> None:
        description = "For each arm and seed: a model that is trained on a sample, and its scores."
        super().__init__("trials", description, budget, [*budget.samples, budget, evaluation])
        self.samples = {step.arm.slug: step for step in budget.samples}

    def prepare(self) -> None:
        require_torch("compare")

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        mine = [self.samples[partition.category]] if partition else self.budget.samples
        return [(step, None) for step in (*mine, *self.upstream[-2:])]

    def made_from(self, partition: Partition, inputs: Inputs) -> dict[str, str]:
        return self._settings()

    def is_native(self, partition: Partition | None) -> bool:
        return not self.training.model  # its thread only waits for a worker

    def size(self, partition: Partition | None, inputs: Inputs) -> int:
        return 2**62

    def weight(self, partition: Partition | None, inputs: Inputs) -> int:
        return 1

    def announce(self, partitions: int, inputs: Inputs, runtime: Runtime) -> None:
        runtime.judges.free_gpu()
        seconds, device = trial.timed(planned := self._trial(inputs))
        at_once = 1 if self.training.model else runtime.engine.partitions_at_once
        seconds *= math.ceil(partitions / at_once)
        amount = (
            f"{max(2, seconds):.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
        )
        runtime.say(
            f"Training {partitions:,} models on {planned.schedule.tokens:,} tokens each will take "
            f"about {amount if seconds < 7200 else f'{seconds / 3600:,.1f} hours'} on the {device}."
        )

    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        seed = hash_of(f"{self.budget.comparison.seed} {partition.language}") % 2**31
        planned = self._trial(inputs, seed, self._ids(partition, inputs, seed))
        if self.training.model:
            return self._manifest(inputs, trial.run(planned, runtime.progress))
        return self._manifest(inputs, runtime.engine.apart(trial.run, planned))

    def _ids(self, partition: Partition, inputs: Inputs, seed: int) -> np.ndarray:
        """Arms that share a passage take it or leave it together, which pairs their seeds."""
        budget = inputs["budget", None]
        pool = self.workspace.store.read_table(
            inputs[self.samples[partition.category].name, None].files[0]
        )
        encode = partial(encoded, tokenizer=self.budget.tokenizer(budget))
        wanted, parts = int(budget.figures["tokens"]) + 1, list[np.ndarray]()
        for epoch in count():
            if (lacking := wanted - sum(map(len, parts))) <= 0:
                break
            parts += encode(
                pool.sort(ranks(pool["key"], seed, f"epoch {epoch}"), "text")["text"],
                tokens=lacking,
            )
        return np.concatenate(parts)[:wanted]


class UntrainedStep(_Scoring, CorpusStep):
    def __init__(self, budget: BudgetStep, evaluation: Step) -> None:
        description = "The scores of the base model, as it is."
        super().__init__("untrained", description, budget, [budget, evaluation])

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return self._settings()

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        runtime.judges.free_gpu()
        return self._manifest(inputs, trial.run(self._trial(inputs)))
