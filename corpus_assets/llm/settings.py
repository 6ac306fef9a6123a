"""What the LLM is asked, and how its server is reached or started."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator

from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import Settings
from corpus_assets.llm.question import prompt_text
from corpus_assets.llm.rubric import BUILT_IN


class LlmSettings(Settings):
    model: str = "Qwen/Qwen3-4B-Instruct-2507"
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    # This limit cannot change a stored verdict, since a reply that is cut off is not stored.
    max_tokens: Annotated[PositiveInt, Affects.NOTHING] = 256

    url: Annotated[str | list[str] | None, Affects.NOTHING] = None
    concurrency: Annotated[PositiveInt, Affects.NOTHING] = 256
    timeout: Annotated[PositiveFloat, Affects.NOTHING] = 600
    retries: Annotated[int, Field(ge=0, le=10), Affects.NOTHING] = 3

    command: Annotated[list[str], Affects.NOTHING] = Field(["vllm"], min_length=1)
    gpus: Annotated[PositiveInt, Affects.NOTHING] = 1
    gpu_memory: Annotated[float, Field(gt=0, le=1), Affects.NOTHING] = 0.9
    max_model_len: Annotated[PositiveInt, Affects.NOTHING] = 8192
    server_args: Annotated[
        list[Annotated[str, Field(coerce_numbers_to_str=True)]], Affects.NOTHING
    ] = []
    startup_timeout: Annotated[PositiveFloat, Affects.NOTHING] = 1800

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url,) if isinstance(self.url, str) else tuple(self.url or ())

    @property
    def server(self) -> str:
        """Is the same for settings that one server can answer."""
        own = self.command, self.model, self.gpus, self.gpu_memory, self.max_model_len
        return repr(self.urls or (*own, self.server_args))

    @field_validator("command", "server_args", mode="before")
    @classmethod
    def _words(cls, given: Any) -> Any:
        return shlex.split(given) if isinstance(given, str) else given

    @field_validator("url", mode="before")
    @classmethod
    def _base_urls(cls, given: Any) -> Any:
        if given is None:
            return None
        given = given.strip(", ") if isinstance(given, str) else given
        if isinstance(given, str) and len(several := re.split(r"[,\s]+(?=https?://)", given)) > 1:
            given = several  # as an environment variable would hold them
        if not isinstance(given, list | tuple):
            return _base_url(given)
        if not given:
            raise ValueError("is an empty list. Name a server, or leave `url` out to start one.")
        return list(dict.fromkeys(map(_base_url, given)))


def _base_url(url: Any) -> str:
    parts = urlsplit(url if isinstance(url, str) else "")
    if "@" in parts.netloc or parts.query:
        raise ValueError("must hold no credentials. Put the key in VLLM_API_KEY.")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must look like http://127.0.0.1:8000/v1, or be a list of such.")
    url = url.rstrip("/").removesuffix("/chat/completions")
    return url if parts.path.strip("/") else f"{url}/v1"


class RubricSettings(LlmSettings):
    # The recipe gives a name, a file or the text; this holds the text.
    rubric: str = Field("industry", validate_default=True)
    excerpt_chars: Annotated[int, Field(ge=100)] = 3000

    @field_validator("rubric")
    @classmethod
    def _read(cls, given: str, info: ValidationInfo) -> str:
        return prompt_text(given, (info.context or {}).get("folder", Path()), BUILT_IN)
