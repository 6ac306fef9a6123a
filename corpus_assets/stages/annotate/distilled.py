"""`annotate` with `distill`: the LLM scores a sample, and a student of it scores the rest."""

from functools import cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from corpus_assets.core.columns import Column, Columns, dtypes, stored_name
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import Fit, Measurements, TwoPassStage
from corpus_assets.core.counts import Check
from corpus_assets.core.errors import suggest
from corpus_assets.core.keys import Affects, cache_key
from corpus_assets.core.partitions import Scope
from corpus_assets.core.settings import Settings
from corpus_assets.core.traits import Trait
from corpus_assets.llm.rubric import excerpt
from corpus_assets.models.term_fitting import regression
from corpus_assets.models.terms import TERM_MODEL, TermModel
from corpus_assets.stages.annotate import Annotate
from corpus_assets.stages.drawing import DRAW, drawn
from corpus_assets.text.hashes import hashes_of, ranks

HELD_OUT_EVERY = 5
# With fewer answers than this, or with no difference among them, the LLM answers everything.
FEWEST_ANSWERS = 25
WEAK_CORRELATION = 0.6
AGREEMENT = {
    "trained": Column(pl.Int64, "The answers that it learnt from", nullable=True),
    "held_out": Column(pl.Int64, "The answers that it was tested on", nullable=True),
    "correlation": Column(pl.Float64, "Pearson's, with the LLM, on those", nullable=True),
    "mean_error": Column(pl.Float64, "Its mean distance from the LLM's value", nullable=True),
    "agreement": Column(pl.Float64, "For an integer: how often it is the LLM's", nullable=True),
    "within_one": Column(pl.Float64, "For an integer: how often within 1", nullable=True),
}
STUDENTS = {
    "group": Column(pl.String, "A hash of the language and the question", unique=True),
    "language": Column(pl.String, "Each language has its own student"),
    "last_draw": Column(pl.UInt64, "The LLM answers the documents up to this `draw`"),
    **AGREEMENT,
    **TERM_MODEL,
}


class Distill(Settings):
    field: str
    sample: Annotated[int, Field(ge=50, le=200_000)] = 2000

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, given: Any) -> Any:
        return {"field": given} if isinstance(given, str) else given


class DistilledAnnotate(Annotate, TwoPassStage):
    ignores: ClassVar = ("tokenizer",)
    traits: ClassVar = Trait.JUDGES | Trait.ASKS_LLM | Trait.EXPORTS_FIT
    reads_again: ClassVar = ("text", "draw")
    summary_name: ClassVar = "annotation_sample"
    fit_name: ClassVar = "annotator"
    fit_columns: ClassVar[Columns] = STUDENTS
    fit_checks: ClassVar = {
        "agreement": "Warns if a student is missing, or follows the LLM weakly on held-out answers."
    }

    distill: Annotated[Distill, Affects.DECISIONS]

    @model_validator(mode="after")
    def _is_a_number(self) -> Self:
        numbers = [name for name, field in self.fields.items() if field.is_number]
        if (name := self.distill.field) not in numbers:
            raise ValueError(
                f"`distill` needs a numeric field, not `{name}`. {suggest(name, numbers)}"
            )
        if self._estimate in self.fields:
            raise ValueError(f"`distill` adds `{self._estimate}`. Give that field another name.")
        return self

    @property
    def _estimate(self) -> str:
        return f"{self.distill.field}_estimate"

    @property
    def adds(self) -> dict[str, str]:
        return super().adds | {self._estimate: "float"}

    @property
    def columns(self) -> Columns:  # type: ignore[override]
        return DRAW

    @property
    def second_columns(self) -> Columns:
        words = "The student's value, not rounded; where there is no student, the LLM's"
        return {
            **self.answer_columns,
            self._estimate: Column(pl.Float64, words, nullable=True, charted=True),
            "answered_by": Column(pl.String, "Who gave the value", one_of=("LLM", "student")),
        }

    def describe(self) -> str:
        return (
            f"{super().describe()} It is asked about {self.distill.sample:,} documents of each "
            f"language. For the rest, `{self.distill.field}` comes from a regression on their "
            "words that has learnt from those answers, if they differ enough."
        )

    def _excerpts(self, texts: pl.Series) -> pl.Series:
        return pl.Series([excerpt(text, self.excerpt_chars) for text in texts], dtype=pl.String)

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        hashes = hashes_of(self._excerpts(documents["text"]))
        return ranks(hashes, context.seed, "annotate").to_frame("draw")

    def _group(self, context: Context) -> str:
        return cache_key(
            context.language, self.depends_on(context), self.excerpt_chars, self.distill
        )

    def fit(self, measurements: Measurements) -> Fit:
        stages: dict[Scope, DistilledAnnotate] = dict(measurements.settings)
        samples = drawn(
            measurements,
            cache(lambda scope: stages[scope]._group(measurements.context(scope))),
            lambda scope: stages[scope].distill.sample,
            lambda scope, text: excerpt(text, stages[scope].excerpt_chars),
        )
        rows, pending, untaught = [], 0, False
        for group, (scope, sample) in samples.items():
            stage = stages[scope]
            answers = stage.ask(sample["text"].to_list(), measurements.context(scope))
            values = [each.get("fields", {}).get(stage.distill.field) for each in answers]
            pending += values.count(None)
            known = sample.with_columns(value=pl.Series(values, dtype=pl.Float64)).drop_nulls()
            row = {"group": group, "language": scope.language, "last_draw": sample["draw"][-1]}
            rows.append(row | (student := stage._student(known)))
            untaught |= not student and len(sample) == stage.distill.sample
        table = pl.DataFrame(rows, dtypes(STUDENTS)).sort("language", "group")
        figures = {
            f"{row['language']}_{name}": row[name]
            for row in table.filter(pl.col("language").is_unique()).iter_rows(named=True)
            for name in AGREEMENT
            if row[name] is not None
        }
        return Fit(table, [_agreement(table, untaught)], figures, pending)

    def _student(self, known: pl.DataFrame) -> dict[str, Any]:
        """Tested as it is stored and used, on answers that it never learns from."""
        aside = pl.int_range(pl.len()) % HELD_OUT_EVERY == 0
        taught, tested = known.filter(~aside), known.filter(aside)
        if len(known) < FEWEST_ANSWERS or taught["value"].n_unique() < 2:
            return {}
        row = regression(taught["text"], taught["value"].to_numpy()).row()
        estimates, truth = self._estimates(row, tested["text"]), tested["value"].to_numpy()
        is_integer = self.fields[self.distill.field].type == "integer"
        errors = np.abs((estimates.round() if is_integer else estimates) - truth)
        found = {
            "correlation": np.corrcoef(estimates, truth)[0, 1]
            if estimates.std() * truth.std()
            else 0,
            "mean_error": errors.mean(),
        }
        if is_integer:
            found |= {"agreement": (errors == 0).mean(), "within_one": (errors <= 1).mean()}
        sizes = {"trained": len(taught), "held_out": len(tested)}
        return row | sizes | {name: round(float(value), 4) for name, value in found.items()}

    def _estimates(self, student: dict[str, Any], excerpts: pl.Series) -> np.ndarray:
        field = self.fields[self.distill.field]
        return np.clip(TermModel.of_row(student).scores(excerpts), field.min, field.max).round(4)

    def measure_again(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        name, rows = stored_name(self.distill.field), documents.with_row_index()
        mine, tables = fitted.filter(group=self._group(context)).drop_nulls("weights"), []
        if len(mine):
            estimates = self._estimates(mine.row(0, named=True), self._excerpts(rows["text"]))
            rows = rows.with_columns(pl.Series(self._estimate, estimates))
            asked = pl.col("draw") <= pl.lit(mine["last_draw"][0], pl.UInt64)
            dtype, value = self.answer_columns[name].dtype, pl.col(self._estimate)
            value = (value.round() if dtype == pl.Int64 else value).cast(dtype).alias(name)
            told = "index", self._estimate, value
            tables.append(rows.filter(~asked).select(*told, answered_by=pl.lit("student")))
            rows = rows.filter(asked)
        answered = self.answered(rows, context)
        estimate = rows[self._estimate] if len(mine) else answered[name].cast(pl.Float64)
        known = rows["index"], estimate.alias(self._estimate)
        tables.append(answered.with_columns(*known, answered_by=pl.lit("LLM")))
        return pl.concat(tables, how="diagonal").sort("index").select(*self.second_columns)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        return self.decide(measured, context)

    def tallies(self, measured: pl.DataFrame) -> dict[str, int]:
        by_student = int((measured["answered_by"] == "student").sum())
        return super().tallies(measured) | {"student_answers": by_student}


def _agreement(students: pl.DataFrame, untaught: bool) -> Check:
    """`untaught` says that some language has more than its sample, and yet no student."""
    lines = []
    for row in students.iter_rows(named=True):
        words = "the answers are too few or too alike to learn from, so the LLM answers all."
        if row["held_out"]:
            words = (
                f"on {row['held_out']:,} held-out answers, the student's correlation with the LLM "
                f"is {row['correlation']:.2f} and its mean error {row['mean_error']:.2f}."
            )
        if row["agreement"] is not None:
            words += (
                f" It agrees on {row['agreement']:.0%}, and within 1 on {row['within_one']:.0%}."
            )
        lines.append(f"{row['language']}: {words}")
    if weak := bool((students["correlation"] < WEAK_CORRELATION).any()):
        lines.append("Raise `sample`, or take `distill` out: the answers so far are kept.")
    message = " ".join(lines) or "No documents came in."
    return Check(name="agreement", passed=not (weak or untaught), blocking=False, message=message)
