"""Keeps the documents that a judge finds good and on topic: an LLM on vLLM, or the embedded one."""

from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import field_validator, model_validator

from corpus_assets.judge import embedded, llm
from corpus_assets.judge.settings import EmbeddedSettings, VllmSettings
from corpus_assets.recipe.settings import Share
from corpus_assets.stages.base import Context, Drop, Stage, decisions
from corpus_assets.store.manifest import Check, Counts
from corpus_assets.store.schemas import Column, Columns, dtypes

BACKENDS = {"embedded": embedded, "vllm": llm}
GRADES = ("high", "medium", "low")


class Judge(Stage, VllmSettings, EmbeddedSettings):
    kind: ClassVar = "judge"
    uses_judge: ClassVar = True
    own_checks: ClassVar = {
        "verdicts": "At most `max_no_verdict` of the documents have no verdict."
    }
    columns: ClassVar[Columns] = {
        "judge": Column(pl.String, "Which judge decided"),
        "quality": Column(pl.String, "The judge's grade", nullable=True, one_of=GRADES),
        "verdict_reason": Column(pl.String, "The judge's words", nullable=True),
        "keep": Column(pl.Boolean, "vllm: whether to keep it", nullable=True),
        "content_type": Column(pl.String, "vllm: the kind of text", nullable=True),
        "issue_tags": Column(pl.List(pl.String), "vllm: the faults found", nullable=True),
        "error": Column(pl.String, "vllm: why there is no verdict", nullable=True),
        "prompt_tokens": Column(pl.Int64, "vllm: the verdict's cost", nullable=True),
        "reply_tokens": Column(pl.Int64, "vllm: the verdict's cost", nullable=True),
        "score": Column(pl.Float64, "embedded: quality", nullable=True, between=(0, 1)),
        "topic_score": Column(pl.Float64, "embedded: fit to the category", nullable=True),
        "nearest_category": Column(pl.String, "embedded: the best fit", nullable=True),
    }

    verdict_columns: ClassVar[Columns] = columns

    backend: Literal["embedded", "vllm"] = "embedded"
    distill: Literal[False] = False  # anything else makes the stage a `DistilledJudge`
    topic: bool = True
    min_quality: Literal["high", "medium"] = "medium"
    max_no_verdict: Share = 0.01

    @field_validator("distill", mode="before")
    @classmethod
    def _is_settled(cls, given: Any) -> Any:
        if given is not False:
            raise ValueError("holds for the whole stage, so set it outside `overrides`.")
        return given

    @model_validator(mode="after")
    def _names_its_backend(self) -> "Judge":
        stray = self.model_fields_set & set(VllmSettings.model_fields)
        if stray and "backend" not in self.model_fields_set:
            raise ValueError(f"`{min(stray)}` is a setting of the LLM judge. Add `backend: vllm`.")
        return self

    @property
    def asks_llm(self) -> bool:
        return self.backend == "vllm"

    def describe(self) -> str:
        return BACKENDS[self.backend].describe(self)

    def remedy(self, reason: str | None) -> str:
        if reason == "off_topic":
            return "give its source the right `category`, or `general`, which has no topic"
        if reason == "not_high_quality":
            return "take `min_quality` out"
        if self.asks_llm:
            return "build again" if reason == "no_verdict" else "give the judge a fitting `rubric`"
        return "lower the judge's `threshold`, for one data set with `overrides`"

    def measuring(self, context: Context) -> Any:
        return self.backend, BACKENDS[self.backend].measuring(self, context)

    def deciding(self) -> Any:
        return self.threshold, self.topic_threshold, self.min_quality

    def checking(self) -> Any:
        return self.keep_rate, self.max_no_verdict

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return self.verdicts(documents["text"], context)

    def verdicts(self, texts: pl.Series, context: Context) -> pl.DataFrame:
        verdicts = BACKENDS[self.backend].measure(self, texts, context)
        return verdicts.match_to_schema(dtypes(self.verdict_columns), missing_columns="insert")

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return embedded.limits(self, context) if self.backend == "embedded" else []

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        return decisions(measured, self.reasons(context))

    def reasons(self, context: Context) -> list[Drop]:
        drops = BACKENDS[self.backend].drops(self, context)
        if self.min_quality == "high":
            drops.append(
                ("not_high_quality", pl.col("quality") != "high", pl.col("verdict_reason"))
            )
        return drops

    def tallies(self, measured: pl.DataFrame) -> dict[str, int]:
        if not self.asks_llm:
            return {}
        costs = {name: int(measured[name].sum()) for name in ("prompt_tokens", "reply_tokens")}
        return {"llm_verdicts": measured["keep"].count(), **costs}

    def checks(self, counts: Counts) -> list[Check]:
        message = f"{counts.pending:,} of {counts.rows_in:,} documents have no verdict."
        if counts.pending:
            message += " The samples say why. Build again to ask for just those."
        passed = counts.pending <= self.max_no_verdict * counts.rows_in
        return [Check(name="verdicts", passed=passed, blocking=True, message=message)]
