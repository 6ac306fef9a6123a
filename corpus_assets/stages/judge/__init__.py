"""Keeps the documents that a judge finds good and on topic: an LLM on vLLM, or the embedded one."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import field_validator, model_validator

from corpus_assets.core.columns import RETRY, VERDICT, Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts, few_pending
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import Stage
from corpus_assets.core.tables import Drop, decisions
from corpus_assets.core.traits import Trait
from corpus_assets.llm.settings import RubricSettings
from corpus_assets.stages.judge import embedded, llm
from corpus_assets.stages.judge.settings import EmbeddedSettings

BACKENDS = {"embedded": embedded, "vllm": llm}
HAS_MODEL, UNJUDGED = "has_model", "kept_without_a_model"


class Judge(Stage, RubricSettings, EmbeddedSettings):
    ignores: ClassVar = ("seed", "tokenizer")
    own_checks: ClassVar = {
        "verdicts": "At most `max_no_verdict` of the documents have no verdict.",
        HAS_MODEL: "Warns if the embedded judge has no model for the partition's language.",
    }
    columns: ClassVar[Columns] = {
        **VERDICT,
        **RETRY,
        "keep": Column(pl.Boolean, "vllm: whether to keep it", nullable=True),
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
    min_quality: Annotated[Literal["high", "medium"], Affects.DECISIONS] = "medium"
    max_no_verdict: Annotated[Share, Affects.CHECKS] = 0.01

    @field_validator("distill", mode="before")
    @classmethod
    def _is_settled(cls, given: Any) -> Any:
        if given is not False:
            raise ValueError("holds for the whole stage, so set it outside `overrides`.")
        return given

    @model_validator(mode="after")
    def _names_its_backend(self) -> "Judge":
        stray = self.model_fields_set & set(RubricSettings.model_fields)
        if stray and "backend" not in self.model_fields_set:
            raise ValueError(f"`{min(stray)}` is a setting of the LLM judge. Add `backend: vllm`.")
        return self

    @classmethod
    def shaped_by(cls, settings: Mapping[str, Any]) -> type[Stage]:
        from corpus_assets.stages.judge.distilled import DistilledJudge

        return cls if settings.get("distill", False) is False else DistilledJudge

    @property
    def asks_llm(self) -> bool:
        return self.backend == "vllm"

    @property
    def traits(self) -> Trait:  # type: ignore[override]
        if self.asks_llm:
            return Trait.JUDGES | Trait.ASKS_LLM
        # A model that the recipe names may be on the building machine alone.
        return Trait.JUDGES if self.weights or self.topic_model else Trait.NATIVE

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

    def depends_on(self, context: Context) -> Any:
        return BACKENDS[self.backend].depends_on(self, context)

    def prepare(self, context: Context) -> None:
        if context.on_cluster and Trait.JUDGES not in self.traits:
            embedded.share(self, context)

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return self.verdicts(documents["text"], context)

    def verdicts(self, texts: pl.Series, context: Context) -> pl.DataFrame:
        verdicts = BACKENDS[self.backend].measure(self, texts, context)
        return verdicts.match_to_schema(dtypes(self.verdict_columns), missing_columns="insert")

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return embedded.limits(self, context) if self.backend == "embedded" else []

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        name = {"score": "threshold", "topic_score": "topic_threshold"}.get(column)
        return {name: value} if name and side == "min" and self.backend == "embedded" else None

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
            unjudged = int(embedded.without_model(measured).sum())
            return {UNJUDGED: unjudged} if unjudged else {}
        costs = {name: int(measured[name].sum()) for name in ("prompt_tokens", "reply_tokens")}
        return {"llm_verdicts": measured["keep"].count(), **costs}

    def checks(self, counts: Counts) -> list[Check]:
        words = "No document is in a language that the judge lacks."
        if unjudged := counts.tallies.get(UNJUDGED):
            words = (
                f"The embedded judge has no model for this language, and kept {unjudged:,} "
                "documents unjudged."
            )
        return [
            few_pending("verdicts", counts, self.max_no_verdict, "verdict"),
            Check(name=HAS_MODEL, passed=not unjudged, blocking=False, message=words),
        ]
