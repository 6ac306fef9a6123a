"""`judge` with `distill`: a student decides what it is sure of, and the LLM the rest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import field_validator, model_validator

from corpus_assets.core.columns import Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import Fit, Measurements, TwoPassStage
from corpus_assets.core.counts import Check
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import public_name
from corpus_assets.core.tables import decisions
from corpus_assets.core.traits import Trait
from corpus_assets.llm.rubric import excerpt
from corpus_assets.stages.judge import Judge, llm
from corpus_assets.stages.judge.settings import Distill
from corpus_assets.text.hashes import hash_of
from corpus_assets.text.numbers import in_words

if TYPE_CHECKING:
    from corpus_assets.models.distillation import Course, Outcome

STUDENT = {
    "language": Column(pl.String, "Each language has its own student"),
    "head": Column(pl.String, "What the row predicts: keep, high, or a category's topic"),
    "weights": Column(pl.Binary, "A float16 for each hashed n-gram"),
    "bias": Column(pl.Float64, "The regression's intercept"),
    "idf": Column(pl.Binary, "Each n-gram's rarity. Only in the `keep` row", nullable=True),
    "bound": Column(
        pl.Float64,
        "The confidence that it needs to decide alone. Null if it never does",
        nullable=True,
    ),
    "high": Column(pl.Float64, "The score from which a text is graded high", nullable=True),
    "asked": Column(pl.List(pl.UInt64), "The documents that the LLM judged for it", nullable=True),
}


class DistilledJudge(Judge, TwoPassStage):
    summary_name: ClassVar = "excerpts"
    columns: ClassVar[Columns] = {
        "excerpt_hash": Column(pl.UInt64, "A hash of what the LLM would be shown")
    }
    fit_name: ClassVar = "student"
    fit_columns: ClassVar[Columns] = STUDENT
    fit_checks: ClassVar = {
        "agreement": "By a random audit, no language agrees with the LLM clearly under the target."
    }
    traits: ClassVar = Trait.JUDGES | Trait.ASKS_LLM | Trait.EXPORTS_FIT
    second_columns: ClassVar[Columns] = {
        **Judge.columns,
        "confidence": Column(pl.Float64, "How sure the student is", nullable=True, charted=True),
    }

    backend: Literal["vllm"] = "vllm"
    distill: Annotated[Distill, Affects.DECISIONS] = Distill()  # type: ignore[assignment]

    @field_validator("distill", mode="before")
    @classmethod
    def _is_settled(cls, given: Any) -> Any:
        if given is False:
            raise ValueError("holds for the whole stage. Leave partitions out with `only`.")
        return {} if given is None or given is True else given

    @field_validator("backend", mode="before")
    @classmethod
    def _has_a_teacher(cls, given: Any) -> Any:
        if given == "embedded":
            raise ValueError("`distill` learns from the LLM. Take `backend` out, or `distill`.")
        return given

    @model_validator(mode="after")
    def _names_its_backend(self) -> "DistilledJudge":
        return self  # `distill` has named it

    def describe(self) -> str:
        return (
            f"{llm.describe(self)} A small classifier, taught by a sample of its verdicts, decides "
            "in its place where it is sure enough that each language should agree with the LLM on "
            f"{self.distill.agreement * 100:g}% of its documents. The ledger says who decided."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        hashes = [hash_of(excerpt(text, self.excerpt_chars)) for text in documents["text"]]
        return pl.DataFrame({"excerpt_hash": hashes}, dtypes(self.columns))

    def fit(self, measurements: Measurements) -> Fit:
        from corpus_assets.models.distillation import distil

        languages = sorted({scope.language for scope, _ in measurements.scan([])})
        courses = {name: _course(measurements, name) for name in languages}
        outcomes = {name: distil(course) for name, course in courses.items()}
        rows = [
            row
            for name, outcome in outcomes.items()
            if outcome.student
            for row in outcome.student.rows(name)
        ]
        targets = {name: course.agreement for name, course in courses.items()}
        return Fit(
            pl.DataFrame(rows, dtypes(STUDENT)),
            [_audit_check(outcomes, targets)],
            {f"{name}_{k}": v for name, each in outcomes.items() for k, v in _figures(each)},
            pending=sum(each.unanswered for each in outcomes.values()),
        )

    def measure_again(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        from corpus_assets.models.student import student_in

        rows, texts = documents.with_row_index(), documents["text"]
        slug = documents["category"].first()
        tables = []
        if isinstance(slug, str) and (student := student_in(fitted, context.language, slug)):
            opinions = student.opinions(texts, slug, self.min_quality == "high")
            rows = rows.hstack(opinions).with_columns(confidence="sure")
            alone = student.decides(rows["key"], rows["sure"])
            tables.append(self._as_verdicts(rows.filter(alone), student.bound or 0))
            rows = rows.filter(~alone)
        tables.append(self.verdicts(rows["text"], context).hstack(rows.drop("text", "key")))
        return (
            pl.concat(tables, how="diagonal")
            .sort("index")
            .match_to_schema(
                dtypes(self.second_columns), missing_columns="insert", extra_columns="ignore"
            )
        )

    def _as_verdicts(self, opinions: pl.DataFrame, bound: float) -> pl.DataFrame:
        """A drop is put down to the least likely condition. `keep` stays the LLM's alone."""
        good, on_topic, high, keeps = map(pl.col, ("good", "on_topic", "high", "keeps"))
        weakest = pl.min_horizontal(good, on_topic, high if self.min_quality == "high" else 1)
        low = ~keeps & (good == weakest)
        elsewhere = ~keeps & ~low & (on_topic == weakest)
        grade = pl.when((high >= 0.5) & (keeps | elsewhere)).then(pl.lit("high"))
        return opinions.select(
            "index",
            "confidence",
            judge=pl.lit(f"student of {public_name(self.model)}, no LLM"),
            quality=pl.when(low).then(pl.lit("low")).otherwise(grade.fill_null("medium")),
            issue_tags=pl.when(elsewhere).then(pl.lit(["off_topic"])),
            verdict_reason=pl.format(
                f"student (no LLM): confidence {{}} > {bound:.4f}",
                in_words(pl.col("sure").round(4)),
            ),
        )

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        elsewhere = pl.col("keep").is_null() & pl.col("issue_tags").is_not_null()
        by_student = ("off_topic", elsewhere, pl.col("verdict_reason"))
        return decisions(measured, [by_student, *self.reasons(context)])

    def tallies(self, measured: pl.DataFrame) -> dict[str, int]:
        by_llm = measured["keep"].count() + measured["error"].count()
        return super().tallies(measured) | {"student_verdicts": len(measured) - by_llm}


def _course(measurements: Measurements, language: str) -> "Course":
    from corpus_assets.models.distillation import Course

    mine = [each for each in measurements.settings if each.language == language]
    scopes = {each.category: each for each in mine}
    if any(
        measurements.settings[each] != measurements.settings[scopes[each.category]] for each in mine
    ):
        raise CorpusError(
            "With `distill`, one student serves every data set, so override the judge by category "
            "and language only. `only` may name data sets."
        )

    def scan(columns: list[str]) -> Iterator[tuple[str, pl.DataFrame]]:
        return ((each.category, part) for each, part in measurements.scan(columns) if each in mine)

    def ask(category: str, texts: pl.Series) -> pl.DataFrame:
        stage, context = (
            measurements.settings[scopes[category]],
            measurements.context(scopes[category]),
        )
        verdicts = stage.verdicts(texts, context)
        passed = stage.decide(verdicts, context)["reason"].is_null()
        kept = pl.when(pl.col("error").is_null()).then(passed)
        return verdicts.select("keep", "quality", "issue_tags", kept=kept)

    return Course(
        scan,
        ask,
        only_high=lambda category: measurements.settings[scopes[category]].min_quality == "high",
        agreement=max(measurements.settings[each].distill.agreement for each in mine),
        seed=measurements.context(mine[0]).seed,
    )


def _figures(outcome: "Outcome") -> Iterator[tuple[str, float]]:
    for name in ("trained", "calibrated", "audited", "audit_disagreed", "decided"):
        yield name, getattr(outcome, name)
    names = ("agreement", "agreement_low", "agreement_high")
    yield from zip(names, (round(each, 4) for each in outcome.agreement), strict=True)


def _audit_check(outcomes: dict[str, "Outcome"], targets: dict[str, float]) -> Check:
    lines, passed = [], True
    for language, outcome in outcomes.items():
        estimate, low, high = outcome.agreement
        passed &= high >= targets[language]
        lines.append(
            f"{language}: {estimate:.1%} agreement (95% interval {low:.1%} to {high:.1%}; target "
            f"{targets[language]:.1%}). The student decided {outcome.decided:,} of "
            f"{outcome.documents:,}, and differed on {outcome.audit_disagreed:,} of "
            f"{outcome.audited:,} audited."
            if outcome.decided
            else f"{language}: the LLM decides all {outcome.documents:,} documents."
        )
    if not passed:
        lines.append(
            "See that the server's model did not change during the run. Then raise `agreement`, or "
            "take `distill` out: the verdicts so far are kept."
        )
    message = " ".join(lines) or "No documents came in."
    return Check(name="agreement", passed=passed, blocking=True, message=message)
