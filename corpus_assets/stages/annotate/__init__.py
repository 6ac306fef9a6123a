"""Asks the LLM the user's own prompt, and adds the typed fields of its answer as columns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import (
    Field,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import from_json

from corpus_assets.core.columns import Columns, dtypes, stored_name
from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import ColumnName, public_name
from corpus_assets.core.stage import Stage
from corpus_assets.core.tables import decisions
from corpus_assets.llm.question import Question, WrongReplyError, filled, prompt_text
from corpus_assets.llm.rubric import excerpt
from corpus_assets.stages.annotate.fields import AskedField
from corpus_assets.stages.asking import COSTS, DATA_ONLY, NO_ANSWER, Asking

PROMPTS = Path(__file__).parent / "prompts"
EDUCATIONAL = "educational"
# The reason comes first, so that the model has written it when it chooses the score.
EDUCATIONAL_FIELDS = {
    "edu_reason": {"type": "string", "max_chars": 200},
    "edu": {"type": "integer", "min": 0, "max": 5},
}


class Annotate(Asking):
    # The recipe gives a name, a file or the text; this holds the text.
    prompt: str
    fields: dict[ColumnName, AskedField] = Field(min_length=1)
    excerpt_chars: Annotated[int, Field(ge=100)] = 3000
    max_tokens: Annotated[PositiveInt, Affects.NOTHING] = 512

    @classmethod
    def shaped_by(cls, settings: Mapping[str, Any]) -> type[Stage]:
        from corpus_assets.stages.annotate.distilled import DistilledAnnotate

        return DistilledAnnotate if "distill" in settings else cls

    @model_validator(mode="before")
    @classmethod
    def _built_in_fields(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("prompt") == EDUCATIONAL:
            return {"fields": EDUCATIONAL_FIELDS} | given
        return given

    @field_validator("prompt")
    @classmethod
    def _read(cls, given: str, info: ValidationInfo) -> str:
        return prompt_text(given, (info.context or {}).get("folder", Path()), PROMPTS)

    @field_validator("fields")
    @classmethod
    def _are_free(cls, fields: dict[str, AskedField]) -> dict[str, AskedField]:
        for name in fields.keys() & {"prompt_tokens", "reply_tokens", "draw"}:
            raise ValueError(f"the stage has a column `{name}` of its own. Choose another name.")
        return fields

    @property
    def adds(self) -> dict[str, str]:
        return {name: field.carried_type for name, field in self.fields.items()}

    @property
    def columns(self) -> Columns:  # type: ignore[override]
        return self.answer_columns

    @property
    def answer_columns(self) -> Columns:
        return {**{stored_name(name): each.column for name, each in self.fields.items()}, **COSTS}

    def describe(self) -> str:
        return (
            f"The LLM `{public_name(self.model)}` reads up to {self.excerpt_chars:,} characters of "
            f"each document, and answers a prompt with `{'`, `'.join(self.fields)}`. Documents "
            "without an answer are left out."
        )

    def remedy(self, reason: str | None) -> str:
        return "build again"

    def question(self, context: Context) -> Question:
        prompt = self.prompt
        if context.language == "chinese" and prompt == prompt_text(EDUCATIONAL, Path(), PROMPTS):
            prompt = prompt_text(EDUCATIONAL, Path(), PROMPTS / "chinese")
        listed = "".join(f"\n- {name}: {field.in_words}" for name, field in self.fields.items())
        system = (
            f"{filled(prompt, context)}\n\n{DATA_ONLY} A long document is shown in excerpts joined "
            f"by […].\n\nReply with one JSON object on one line, with these fields:{listed}"
        )
        schema = {
            "type": "object",
            "properties": {name: field.json_schema for name, field in self.fields.items()},
            "required": list(self.fields),
            "additionalProperties": False,
        }
        adapters = {name: field.adapter() for name, field in self.fields.items()}

        def parse(reply: str) -> dict[str, Any]:
            given, values = from_json(reply), {}
            for name, adapter in adapters.items():
                try:
                    values[name] = adapter.validate_python(given.get(name))
                except ValidationError:
                    wanted = self.fields[name].in_words.partition(". ")[0]
                    raise WrongReplyError(f"the reply's `{name}` was not {wanted}") from None
            return {"fields": values}

        return Question(system, schema, parse, expected="a JSON object")

    def answered(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        answers = self.ask([excerpt(t, self.excerpt_chars) for t in documents["text"]], context)
        rows = [
            each | {stored_name(name): value for name, value in each.get("fields", {}).items()}
            for each in answers
        ]
        types = dtypes(self.answer_columns)
        return pl.DataFrame({name: [row.get(name) for row in rows] for name in types}, types)

    def in_words(self, answered: pl.DataFrame) -> pl.Series:
        each = (pl.concat_str(pl.lit(f"{name}: "), stored_name(name)) for name in self.fields)
        return answered.select(pl.concat_str(each, separator="; ")).to_series()

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        return decisions(measured, [NO_ANSWER])
