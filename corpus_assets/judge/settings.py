"""The settings of each backend. The `judge` stage has them all."""

import shlex
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator

from corpus_assets.judge.rubric import rubric_text
from corpus_assets.recipe.settings import RecipePath, Settings, Share

SHIPPED = Path(__file__).parent / "weights" / "quality.safetensors"
SHIPPED_TOPICS = SHIPPED.with_name("topics.safetensors")


class VllmSettings(Settings):
    model: str = "Qwen/Qwen3-4B-Instruct-2507"
    # The recipe gives a name, a file or the text; this holds the text.
    rubric: str = Field("industry", validate_default=True)
    excerpt_chars: Annotated[int, Field(ge=100)] = 3000
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    max_tokens: PositiveInt = 256

    url: str | None = None
    concurrency: PositiveInt = 256
    timeout: PositiveFloat = 600
    retries: Annotated[int, Field(ge=0, le=10)] = 3

    command: list[str] = Field(["vllm"], min_length=1)
    gpus: PositiveInt = 1
    gpu_memory: Annotated[float, Field(gt=0, le=1)] = 0.9
    max_model_len: PositiveInt = 8192
    server_args: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = []
    startup_timeout: PositiveFloat = 1800

    @field_validator("rubric")
    @classmethod
    def _read(cls, given: str, info: ValidationInfo) -> str:
        return rubric_text(given, (info.context or {}).get("folder", Path()))

    @field_validator("command", "server_args", mode="before")
    @classmethod
    def _words(cls, given: Any) -> Any:
        return shlex.split(given) if isinstance(given, str) else given

    @field_validator("url")
    @classmethod
    def _base_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.username or parts.query:
            raise ValueError("must hold no credentials. Put the key in VLLM_API_KEY.")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must look like http://127.0.0.1:8000/v1.")
        url = url.rstrip("/").removesuffix("/chat/completions")
        return url if parts.path.strip("/") else f"{url}/v1"


class Distill(Settings):
    # The share of each language's documents whose fate is the one that the LLM would give.
    agreement: Annotated[float, Field(ge=0.5, le=1)] = 0.95


class EmbeddedSettings(Settings):
    weights: RecipePath | None = None
    # Null stands for the threshold that came with the model.
    threshold: Share | None = None
    topic_model: str | None = None
    topic_threshold: float | None = None

    @field_validator("weights")
    @classmethod
    def _exists(cls, path: Path | None) -> Path | None:
        if path and not path.is_file():
            raise ValueError(f"there is no file {path}. `corpus judge train` makes one.")
        return path
