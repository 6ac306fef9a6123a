"""The `evaluation` step: the passages that the models are scored on, and that no arm may hold."""

import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.comparison.questions import Item, items_of
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import COUNT, Column
from corpus_assets.core.counts import Counts
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key, file_checksum, settings_identity
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import hashes_of
from corpus_assets.training.passages import passages_of
from corpus_assets.training.settings import Evaluation

VERSION = 1
# Of each file: the most that is scored, the most that is looked for in the arms, and read at all.
SCORED_BYTES, GUARDED_BYTES, MOST_BYTES = 300_000, 8_000_000, 200_000_000
# With fewer documents than this, passages are resampled in their place.
FEWEST_DOCUMENTS = 10
PASSAGES = {
    "file": Column(pl.String, "The evaluation file's name"),
    "unit": Column(pl.Int64, "Passages with one number are resampled together", between=COUNT),
    "question": Column(pl.String, "Given to the model, and not scored", nullable=True),
    "text": Column(pl.String, "The passage"),
    "choices": Column(pl.String, "The question's choices, by which its copies are known too"),
    "is_scored": Column(pl.Boolean, "If not, it is only kept out of the arms"),
}


class EvaluationStep(CorpusStep):
    def __init__(self, workspace: Workspace, comparison: Comparison) -> None:
        description = "The passages that every model is scored on."
        super().__init__(workspace, "evaluation", description, PASSAGES, checks.SCHEMA)
        self.comparison = comparison

    def stamp(self) -> object:
        return [
            (
                name,
                settings_identity(each, self.comparison.folder),
                [file_checksum(f[0]) for f in each.matches()],
            )
            for name, each in self.comparison.evaluations.items()
        ]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {"an evaluation file": cache_key(VERSION, self.stamp())}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        table = pl.concat(_passages(*each) for each in self.comparison.evaluations.items())
        file = self.workspace.store.write_table(validated(table, PASSAGES))
        counts = Counts(rows_in=len(table), rows_out=int(table["is_scored"].sum()))
        return Manifest(files=[file], counts=counts, checks=[checks.SCHEMA_HOLDS])


def _passages(name: str, evaluation: Evaluation) -> pl.DataFrame:
    """Each document's first choice of passage comes before any document's second, so that long
    documents do not fill the scored part."""
    items: dict[Item, None] = {}
    size = 0
    for question, text, choices in items_of(evaluation):
        if (size := size + len(text.encode())) > MOST_BYTES:
            raise CorpusError(
                f"`{name}` has over {MOST_BYTES // 10**6} MB of text. Give a part of it."
            )
        if text.strip():
            items[question, text, choices] = None
    if not items:
        raise CorpusError(f"`{name}` holds no text to score on.")
    documents = pl.DataFrame(
        list(items), dict.fromkeys(["question", "text", "choices"], pl.String), orient="row"
    )
    table = passages_of(documents["text"])
    table = table.hstack(documents.select("question", "choices")[table["row"]])
    whole = pl.concat_str(pl.col("question").fill_null(""), "text")
    table = table.with_columns(hash=hashes_of(table.select(whole).to_series()))
    # An answer is scored from its start, where the question still bears on it.
    turn = pl.when(pl.col("question").is_null()).then(pl.col("hash").rank("ordinal").over("row"))
    table = table.sort(turn.otherwise(pl.col("number") + 1), "hash", "row")
    before = whole.str.len_bytes().cast(pl.Int64).cum_sum().shift(fill_value=0)
    unit = (
        pl.col("row").rank("dense") - 1
        if len(items) >= FEWEST_DOCUMENTS
        else pl.int_range(pl.len())
    )
    table = table.with_columns(is_scored=before < SCORED_BYTES).filter(before < GUARDED_BYTES)
    asked = pl.when(pl.col("number") == 0).then("question")
    return table.with_columns(file=pl.lit(name), unit=unit.cast(pl.Int64), question=asked).select(
        *PASSAGES
    )
