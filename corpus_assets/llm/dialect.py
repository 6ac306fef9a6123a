"""The ways in which OpenAI-compatible servers differ: in what they take, and in how they answer."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import from_json

# Without these the answer means the same, so a server that refuses one does not get it.
OPTIONAL = ("chat_template_kwargs", "seed", "temperature")
FORMATS = ("json_schema", "json_object", None)
TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|too many tokens|(?:prompt|input) is too long"
    r"|input length|greater than max_model_len|tokens` \+ `max_new_tokens",
    re.I,
)


@dataclass(frozen=True)
class Dialect:
    without: frozenset[str] = field(default_factory=frozenset)
    limit: str = "max_tokens"
    format: str | None = FORMATS[0]
    has_system_role: bool = True

    def body(
        self, system: str, user: str, schema: dict | None, limit: int | None, **own: Any
    ) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        if not self.has_system_role:
            messages = [{"role": "user", "content": f"{system}\n\n{user}"}]
        body = {"messages": messages, **({self.limit: limit} if limit else {}), **own}
        # One seed for all would make sampled replies alike, and it crashes vLLM 0.16 on a CPU.
        body |= {} if own.get("temperature") else {"seed": 0}
        body["chat_template_kwargs"] = {"enable_thinking": False}
        if self.format and schema:
            described = {"json_schema": {"name": "verdict", "schema": schema}}
            body["response_format"] = {"type": self.format} | (
                described if self.format == FORMATS[0] else {}
            )
        return {name: value for name, value in body.items() if name not in self.without}

    def after_refusal(self, body: bytes, guess: bool) -> "Dialect | None":
        """The dialect to try next, going by the names in the server's error. If it has none, and
        with `guess`, the first thing that some servers refuse is changed."""
        words = body[:2000].decode(errors="replace").lower()
        changes: list[tuple[str, dict[str, Any]]] = [
            (name, {"without": self.without | {name}})
            for name in OPTIONAL
            if name not in self.without
        ]
        if self.format:
            simpler = {"format": FORMATS[FORMATS.index(self.format) + 1]}
            changes.insert(1, ("response_format|json_schema|json_object|guided|grammar", simpler))
        if self.limit == "max_tokens":
            changes.append(("max_tokens", {"limit": "max_completion_tokens"}))
        if self.has_system_role:
            changes.append(
                (r"system\W+(?:role|message|prompt)|role\W+system", {"has_system_role": False})
            )
        named = [change for names, change in changes if re.search(names, words)]
        if not (named or (guess and changes)):
            return None
        return replace(self, **(named or [changes[0][1]])[0])


def error_in(body: bytes) -> dict[str, Any]:
    try:
        return dict(from_json(body)["error"])
    except (ValueError, LookupError, TypeError):
        return {"message": body[:300].decode(errors="replace")}


def message_in(body: bytes) -> str:
    return str(error_in(body).get("message"))[:300]


def is_too_long(body: bytes) -> bool:
    error = error_in(body)
    words = " ".join(str(error.get(key)) for key in ("message", "code", "type"))
    return error.get("param") in ("input_tokens", "input_text") or bool(TOO_LONG.search(words))


def object_in(content: str) -> str:
    """The JSON object in a reply that may have thoughts before it, or a fence around it."""
    answer = content if content.lstrip()[:1] == "{" else content.rpartition("</think>")[2]
    return answer[answer.find("{") : answer.rfind("}") + 1]
