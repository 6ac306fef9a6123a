"""Has the LLM restate each document, piece by piece, and rejects the rewrites that are unsound."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from corpus_assets.core.columns import (
    COUNT,
    DERIVED_FROM,
    EDITED,
    REWRITTEN,
    Column,
    Columns,
    carried,
    dtypes,
    tally,
)
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check
from corpus_assets.core.keys import Affects
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.partitions import LanguageName
from corpus_assets.core.settings import KeepRate, OneOrMore, Share, public_name
from corpus_assets.core.tables import decisions
from corpus_assets.llm.question import Question, filled, prompt_text
from corpus_assets.stages.asking import ANSWERS, COSTS, DATA_ONLY, NO_ANSWER, Asking
from corpus_assets.stages.rewrite import faults, variety
from corpus_assets.stages.rewrite.pieces import joined, pieces_of
from corpus_assets.stages.rewrite.tidying import tidied
from corpus_assets.stages.rules import beyond
from corpus_assets.text.ancestry import with_hashes
from corpus_assets.text.hashes import hash_of
from corpus_assets.text.language import detect

STYLES = Path(__file__).parent / "styles"
FAITHFUL = (
    "Use only what the document says, and keep every name, number and unit as it is. Leave out "
    "advertisements and navigation. It may be one part of a longer text."
)
REMEDIES = {
    "": "there is nothing to change: a rewrite may be shorter than its source",
    "no_answer": "build again",
    "cut_off": "raise `max_tokens` and `max_model_len`, or lower `piece_chars`",
    "too_short": "lower `min_length_ratio`",
}


class Rewrite(Asking):
    reads: ClassVar = ("text", "pages", "text_hash", carried(DERIVED_FROM))
    own_checks: ClassVar = {**ANSWERS, **variety.CHECKS}
    columns: ClassVar[Columns] = {
        **EDITED,
        **COSTS,
        **{name: Column(pl.String, words, nullable=True) for name, words in faults.KINDS.items()},
        "length_ratio": Column(
            pl.Float64,
            "Its shortest piece's length over the source's",
            nullable=True,
            between=COUNT,
        ),
        "copied": Column(
            pl.Float64, "The share of it that is word for word", nullable=True, charted=True
        ),
        "requests": tally("The pieces that it was sent in"),
        "stripped": tally("The pieces that had the model's own remarks taken off"),
        "opening": Column(pl.String, "Its first letters", nullable=True),
        "rewrite_model": Column(pl.String, "The model that wrote it", nullable=True),
        "rewrite_style": Column(pl.String, "A built-in style, or `prompt`", nullable=True),
        DERIVED_FROM: Column(pl.String, "Hashes of the texts that it was made from"),
    }

    style: Literal["faq", "textbook", "translate"] | None = None
    prompt: str | None = None  # the recipe gives a file or the text; this holds the text
    to: LanguageName | None = None
    piece_chars: Annotated[int, Field(ge=200)] = 3000
    temperature: Annotated[float, Field(ge=0, le=2)] = 0.5
    max_tokens: PositiveInt = 2048
    min_length_ratio: Annotated[Share, Affects.DECISIONS] = 0.3
    allow: Annotated[OneOrMore[faults.Allowed], Affects.DECISIONS] = []
    keep_rate: Annotated[KeepRate, Affects.CHECKS] = KeepRate(min=0.5)

    @field_validator("prompt")
    @classmethod
    def _read(cls, given: str | None, info: ValidationInfo) -> str | None:
        folder = (info.context or {}).get("folder", Path())
        return None if given is None else prompt_text(given, folder, None)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.style is None) == (self.prompt is None):
            raise ValueError("needs either a `style` (faq, textbook or translate) or a `prompt`.")
        if self.style == "translate" and not self.to:
            raise ValueError("`translate` needs `to`, the language to write in.")
        return self

    @property
    def adds(self) -> dict[str, str]:
        return dict.fromkeys(REWRITTEN, "string")

    def describe(self) -> str:
        ways = {"faq": "as questions and answers", "textbook": "as a textbook would put it"}
        how = "" if self.style == "translate" else f" {ways.get(self.style or '', 'by a prompt')}"
        into = f" in {LANGUAGES[self.to].title}" if self.to else ""
        rejected = [name for name in [*faults.KINDS, "too_short"] if name not in self.allow]
        return (
            f"The LLM `{public_name(self.model)}` rewrites each document{how}{into}. A rewrite is "
            f"rejected as `{'`, `'.join(rejected)}`. Its other facts are not checked."
        )

    def remedy(self, reason: str | None) -> str:
        return REMEDIES.get(reason or "", "try a larger `model`, or list that reason under `allow`")

    def question(self, context: Context) -> Question:
        language, prompt = LANGUAGES[context.language].title, self.prompt
        if self.style:
            has_own = context.language == "chinese" and self.style != "translate"
            prompt = prompt_text(self.style, Path(), STYLES / "chinese" if has_own else STYLES)
        rules = [FAITHFUL] if self.style in ("faq", "textbook") else []
        unless = "" if self.style or self.to else ", unless you are told otherwise above"
        rules.append(f"Write in {language}{unless}.")
        rules.append("Reply with the new text alone, and no remark before or after it.")
        return Question(f"{filled(prompt or '', context)}\n\n{DATA_ONLY}\n\n{' '.join(rules)}")

    def depends_on(self, context: Context) -> Any:
        # A reply that was cut off is stored too, so these limits are a part of the question.
        return *super().depends_on(context), self.max_tokens, self.max_model_len

    def answered(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        texts = documents["text"]
        as_it_is = [False] * len(texts)
        if self.style == "translate":
            as_it_is = (detect(texts) == self.to).fill_null(True).to_list()
        pieces = [
            [] if stays else pieces_of(text, pages is not None, self.piece_chars)
            for text, pages, stays in zip(texts, documents["pages"], as_it_is, strict=True)
        ]
        sources = [piece.strip() for each in pieces for piece in each]
        replies = self.ask(sources, context)
        written = [tidied(r.get("text", ""), s) for s, r in zip(sources, replies, strict=True)]
        found = faults.of_pieces(sources, written, replies, context.language, bool(self.to))
        every = zip(written, replies, found, strict=True)
        rows = [self._joined(each, list(islice(every, len(each)))) for each in pieces]
        types = dtypes(self.columns)
        table = pl.DataFrame({name: [row.get(name) for row in rows] for name in types}, types)
        return table.with_columns(
            _derived_from(documents),
            chars=pl.col("text").str.len_chars().cast(pl.Int64),
            opening=variety.opening_of(table["text"]),
        )

    def _joined(self, sources: list[str], pieces: list[tuple[str, dict, dict]]) -> dict[str, Any]:
        """One document's row, from each of its pieces' text, reply and faults."""
        row: dict[str, Any] = {"requests": len(pieces), "stripped": 0}
        if not pieces:
            return row
        texts, replies, found = zip(*pieces, strict=True)
        if errors := [reply["error"] for reply in replies if "error" in reply]:
            return row | {"error": errors[0]}
        for number, each in enumerate(found, 1):
            place = f"piece {number} of {len(pieces)}: " * (len(pieces) > 1)
            row = {kind: place + each[kind] for kind in faults.KINDS if each[kind]} | row
        return row | {
            "text": joined(sources, list(texts), keeps_layout=self.style == "translate"),
            "copied": round(mean(each["copied"] for each in found), 4),
            "length_ratio": min(each["length_ratio"] for each in found),
            "stripped": sum(text != reply["text"] for text, reply, _ in pieces),
            "rewrite_model": public_name(self.model),
            "rewrite_style": self.style or "prompt",
            **{n: sum(r[n] or 0 for r in replies) for n in ("prompt_tokens", "reply_tokens")},
        }

    def requests_for(self, text: str) -> int:
        return len(pieces_of(text, False, self.piece_chars))

    def in_words(self, answered: pl.DataFrame) -> pl.Series:
        return answered["text"].fill_null("(left as it is)")

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return [("length_ratio", "min", self.min_length_ratio)]

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        kinds = (kind for kind in faults.KINDS if kind not in self.allow)
        drops = [NO_ANSWER, *((kind, pl.col(kind).is_not_null(), pl.col(kind)) for kind in kinds)]
        ratio = pl.col("length_ratio")
        drops.append(beyond("too_short", "length_ratio", ratio, "min", self.min_length_ratio))
        return decisions(measured, [*drops, ("too_short", ratio == 0, "the reply was empty")])

    def survey(self, kept: Callable[[list[str]], Iterator[pl.DataFrame]]) -> list[Check]:
        return [variety.openings(kept(["opening"])), variety.restated(kept(["copied"]))]


def _derived_from(documents: pl.DataFrame) -> pl.Series:
    """What each document was itself made from, with its text as it was read and as it is now."""
    nothing = pl.repeat(None, len(documents), eager=True)
    earlier = documents.get_column(carried(DERIVED_FROM), default=nothing)
    rows = zip(earlier, documents["text_hash"], map(hash_of, documents["text"]), strict=True)
    return pl.Series(DERIVED_FROM, [with_hashes(*row) for row in rows], pl.String)
