"""Drops documents whose tokens are, on average, unusually rare or unusually common."""

from collections import defaultdict
from typing import Annotated, Any, ClassVar

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt, field_validator, model_validator

from corpus_assets.core.columns import COUNT, DECISIONS, Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import CorpusStage, Fit, Measurements
from corpus_assets.core.counts import Check
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import Affects
from corpus_assets.core.numerals import written
from corpus_assets.core.settings import RecipePath
from corpus_assets.core.stage import WHOLE_CONTEXT
from corpus_assets.core.tables import decisions
from corpus_assets.core.traits import Trait
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.text.hashes import ranks
from corpus_assets.text.numbers import in_words

GPT2 = "openai-community/gpt2"
HEAD_CHARS = 50_000
# With fewer documents, the 2.5th percentile lies between the two lowest scores, and means nothing.
FEWEST_DOCUMENTS = 40
Percentile = Annotated[float, Field(ge=0, le=100)]

TABLE = {
    "language": Column(pl.String, "Each language has its own table"),
    "token": Column(pl.Int64, "Its id; null stands for every unseen token", nullable=True),
    "prior": Column(pl.Float64, "log2 of its share of the sample's tokens"),
    "low": Column(pl.Float64, "The band's lower end; null for too small a sample", nullable=True),
    "high": Column(pl.Float64, "The band's upper end", nullable=True),
    "documents": Column(pl.Int64, "The sample's size", between=COUNT),
    "tokenizer": Column(pl.String, "The tokenizer's name, or the checksum of its files"),
}


class LogPrior(CorpusStage):
    ignores: ClassVar = WHOLE_CONTEXT
    summary_name: ClassVar = "token_counts"
    columns: ClassVar[Columns] = {
        "head_counts": Column(pl.Binary, "Token ids and counts of the first 50,000 characters"),
        "rest_counts": Column(pl.Binary, "The same of the rest"),
    }
    fit_name: ClassVar = "prior_table"
    fit_columns: ClassVar[Columns] = TABLE
    fit_checks: ClassVar = {"has_band": "Warns if a language has too few documents for a band."}
    traits: ClassVar = Trait.EXPORTS_FIT
    applied_columns: ClassVar[Columns] = {
        **DECISIONS,
        "log_prior": Column(pl.Float64, "The mean prior of its tokens", nullable=True),
    }

    # Left out of the cache key here, because `depends_on` covers the tokenizer's own files, and not
    # the model weights that may lie beside them.
    tokenizer: Annotated[str | None, Affects.NOTHING] = None
    low: Annotated[Percentile, Affects.DECISIONS] = 2.5
    high: Annotated[Percentile, Affects.DECISIONS] = 97.5
    sample: Annotated[PositiveInt, Affects.DECISIONS] = 20_000
    pinned: Annotated[RecipePath | None, Affects.DECISIONS] = None

    @field_validator("pinned")
    @classmethod
    def _is_a_table(cls, path: Any) -> Any:
        try:
            if path and pl.read_parquet_schema(path.read_bytes()) != dtypes(TABLE):
                raise ValueError(f"{path} is not a build's `prior_table.parquet`.")
        except (OSError, pl.exceptions.ComputeError) as error:
            raise ValueError(f"cannot read {path}: {error}") from None
        return path

    @model_validator(mode="after")
    def _is_a_band(self) -> "LogPrior":
        if self.low >= self.high:
            raise ValueError("`low` must be under `high`. Both are percentiles.")
        return self

    def describe(self) -> str:
        band = "the band of a pinned table"
        if not self.pinned:
            band = (
                f"percentiles {written(self.low)} to {written(self.high)} of a sample of their "
                "language. By construction that removes about "
                f"{written(100 - self.high + self.low)}% of any corpus"
            )
        return f"Keeps documents whose mean token log-prior is within {band}."

    def _tokenizer(self, context: Context) -> TokenizerName:
        return TokenizerName.of(context, self.tokenizer or context.tokenizer or GPT2)

    def prepare(self, context: Context) -> None:
        self._tokenizer(context).load()

    def depends_on(self, context: Context) -> Any:
        return self._tokenizer(context).identity

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        tokenizer, texts = self._tokenizer(context).load(), documents["text"]
        parts = {
            "head_counts": texts.str.head(HEAD_CHARS),
            "rest_counts": texts.str.slice(HEAD_CHARS),
        }
        counted = {name: map(_counted, tokenizer.encode(p.to_list())) for name, p in parts.items()}
        return pl.DataFrame(
            {name: list(each) for name, each in counted.items()}, dtypes(self.columns)
        )

    def fit(self, measurements: Measurements) -> Fit:
        keys = defaultdict(list)
        for scope, part in measurements.scan([]):
            keys[scope.language].append(part["key"])
        tables = [
            _fit_language(measurements, name, pl.concat(each))
            for name, each in sorted(keys.items())
        ]
        table = pl.concat([pl.DataFrame(schema=dtypes(TABLE)), *tables])
        figures: dict[str, float] = {}
        small = []
        for band in table.filter(pl.col("token").is_null()).iter_rows(named=True):
            language = band["language"]
            figures[f"{language}_sample"] = band["documents"]
            if band["low"] is None:
                small.append(f"{language} has {band['documents']}")
            else:
                figures |= {f"{language}_{end}": round(band[end], 3) for end in ("low", "high")}
        message = "Each language has a band."
        if small:
            message = (
                f"A band needs a sample of {FEWEST_DOCUMENTS} documents, and "
                f"{' and '.join(small)}, so nothing is dropped there."
            )
        return Fit(
            table,
            [Check(name="has_band", passed=not small, blocking=False, message=message)],
            figures,
        )

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        band = (
            []
            if fitted is None
            else fitted.filter(language=context.language)
            .head(1)
            .drop_nulls("low")["low", "high"]
            .rows()
        )
        return [
            ("log_prior", side, value)
            for ends in band
            for side, value in zip(("min", "max"), ends, strict=True)
        ]

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        table = fitted.filter(language=context.language)
        low, high = (table[end].first() for end in ("low", "high"))
        score = pl.col("log_prior")
        scored = _scores(measured, table).to_frame("log_prior")
        drops = [
            (
                reason,
                beyond,
                pl.format(f"log-prior {{}} {sign} {end:.4f}", in_words(score.round(4))),
            )
            for reason, sign, end, beyond in [
                ("prior_low", "<", low, score < pl.lit(low)),
                ("prior_high", ">", high, score > pl.lit(high)),
            ]
            if isinstance(end, float)
        ]
        return decisions(scored, drops).hstack(scored)


def _counted(ids: np.ndarray) -> bytes:
    return np.stack(np.unique(ids, return_counts=True)).astype("<u4").tobytes()


def _ids_and_counts(counted: bytes) -> np.ndarray:
    return np.frombuffer(counted, "<u4").reshape(2, -1)


def _scores(measured: pl.DataFrame, table: pl.DataFrame) -> pl.Series:
    """Each document's mean log-prior, or null if it has no tokens."""
    if measured.is_empty():
        return pl.Series(dtype=pl.Float64)
    seen, unseen = table.drop_nulls("token"), table.filter(pl.col("token").is_null())["prior"][0]
    priors = np.full(seen["token"].to_numpy().max(initial=0) + 2, unseen)
    priors[seen["token"].to_numpy()] = seen["prior"].to_numpy()
    scores = []
    for both in measured.select("head_counts", "rest_counts").iter_rows():
        ids, counts = np.hstack([_ids_and_counts(each) for each in both])
        total = counts.sum()
        scores.append((priors.take(ids, mode="clip") * counts).sum() / total if total else None)
    return pl.Series(scores, dtype=pl.Float64)


def _fit_language(measurements: Measurements, language: str, keys: pl.Series) -> pl.DataFrame:
    scopes = [each for each in measurements.settings if each.language == language]
    stages: list[LogPrior] = [measurements.settings[each] for each in scopes]
    stage, context = stages[0], measurements.context(scopes[0])
    if len({each.model_dump_json(exclude={"keep_rate"}) for each in stages}) > 1:
        raise CorpusError("`log_prior` has one table a language, so override it by language only.")
    tokenizer = stage.depends_on(context)
    if stage.pinned:
        table = pl.read_parquet(stage.pinned.read_bytes()).filter(language=language)
        if table["tokenizer"].first() != tokenizer:
            raise CorpusError(
                f"The pinned {stage.pinned.name} has no table for {language} that was fitted with "
                "this tokenizer. Take `pinned` out to fit one."
            )
        return table
    highest = ranks(keys, context.seed, "log_prior").bottom_k(stage.sample).max()

    def sample() -> Any:
        for scope, part in measurements.scan(["head_counts", "rest_counts"]):
            if scope.language == language:
                yield part.filter(ranks(part["key"], context.seed, "log_prior") <= highest)

    totals = np.zeros(stage._tokenizer(context).load().vocabulary, np.int64)
    for part in sample():
        for ids, counts in map(_ids_and_counts, part["head_counts"]):
            totals[ids] += counts
    seen = np.flatnonzero(totals)
    priors = np.log2(np.append(totals[seen], 1) / max(1, totals.sum()))
    table = pl.DataFrame(
        {"token": [*seen.tolist(), None], "prior": priors}, schema_overrides={"token": pl.Int64}
    )
    scores = pl.concat([_scores(part, table) for part in sample()]).drop_nulls()
    enough = len(scores) >= FEWEST_DOCUMENTS
    band = np.percentile(scores, [stage.low, stage.high]).tolist() if enough else [None, None]
    constants = {"language": language, "low": band[0], "high": band[1], "documents": len(scores)}
    constants["tokenizer"] = tokenizer
    return table.with_columns(
        pl.lit(value, TABLE[name].dtype).alias(name) for name, value in constants.items()
    ).select(list(TABLE))
