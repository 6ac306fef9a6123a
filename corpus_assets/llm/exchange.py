"""One try at a verdict, on one server, in the form that this server takes."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from corpus_assets.llm.connection import Connection, LostError, NoVerdictError
from corpus_assets.llm.dialect import is_too_long, message_in, object_in
from corpus_assets.llm.question import Question, WrongReplyError
from corpus_assets.llm.rubric import excerpt, fenced
from corpus_assets.llm.settings import LlmSettings

EASY_DOCUMENT = "Water boils at a lower temperature on a high mountain."
SHORTEST_EXCERPT = 100
# Statuses with which servers refuse a parameter or a long prompt.
REFUSED = (400, 422, 500)


@dataclass
class Request:
    """A try may change it for the next one: to a shorter text, or a higher token limit."""

    text: str
    question: Question
    settings: LlmSettings
    max_tokens: int | None


async def verdict_from(server: Connection, request: Request) -> dict[str, Any]:
    status, body = await _answer(server, request)
    server.is_known |= status == 200
    if status in (401, 403):
        raise LostError(f"{server.url} refused the request ({status}). Set VLLM_API_KEY.")
    if status in (404, 405) or 300 <= status < 400:
        raise LostError(
            f"{server.url} answered {status}: {message_in(body)} Check the stage's `url`, and "
            f"that the server's model is `{request.settings.model}`."
        )
    if status != 200:
        raise NoVerdictError(f"status {status}: {message_in(body)}", by_server=True)
    return _parsed(server, request, body)


async def _answer(server: Connection, request: Request) -> tuple[int, bytes]:
    """Sends the request, again and again while the server's error says what to change."""
    question, settings = request.question, request.settings

    async def sent(text: str) -> tuple[int, bytes]:
        own = {"model": settings.model, "temperature": settings.temperature}
        limit = request.max_tokens
        body = dialect.body(question.system, fenced(text), question.schema, limit, **own)
        return await server.post(to_json(body), settings.timeout)

    while True:
        dialect = server.dialect
        status, body = await sent(request.text)
        if status == 413 or (status in REFUSED and is_too_long(body)):
            _make_room(server, request, body)
            continue
        if status not in REFUSED or (server.is_known and dialect is server.dialect):
            return status, body
        if not (simpler := dialect.after_refusal(body, guess=False)):
            # The server does not say why. If it takes a plain document, this one is at fault.
            if status == 500 or (await sent(EASY_DOCUMENT))[0] not in REFUSED:
                server.is_known |= status != 500
                return status, body
            if not (simpler := dialect.after_refusal(body, guess=True)):
                raise LostError(
                    f"{server.url} refuses even a plain request ({status}): {message_in(body)}"
                )
        server.dialect = simpler if dialect is server.dialect else server.dialect


def _parsed(server: Connection, request: Request, body: bytes) -> dict[str, Any]:
    question = request.question
    try:
        reply = from_json(body)
        if len(request.settings.urls) > 1:
            _require_model(server, reply.get("model"), request.settings.model)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        content, is_cut = choice["message"]["content"], choice.get("finish_reason") == "length"
        if question.parse and is_cut:
            request.max_tokens = 2 * request.settings.max_tokens
            raise NoVerdictError("the reply was cut off at its token limit")
        if question.parse:
            answer = question.parse(object_in(content))
        else:
            if choice.get("finish_reason") == "abort":
                raise NoVerdictError("the server gave up the request", by_server=True)
            answer = {"text": (content or "").strip(), "cut": is_cut}
            answer |= {"filtered": True} if choice.get("finish_reason") == "content_filter" else {}
        cost = {
            "prompt_tokens": usage.get("prompt_tokens"),
            "reply_tokens": usage.get("completion_tokens"),
        }
        return answer | cost
    except WrongReplyError as error:
        raise NoVerdictError(str(error)) from None
    except (ValidationError, ValueError, LookupError, TypeError, AttributeError):
        raise NoVerdictError(f"the reply was not {question.expected}") from None


def _require_model(server: Connection, named: str | None, wanted: str) -> None:
    """Some servers answer for any model. In a list, chance would then decide which model judges a
    document. A server may add a folder, a date or a file type to the name."""
    if named and wanted.rstrip("/").rpartition("/")[2].lower() not in named.lower():
        raise LostError(
            f"{server.url} answers with the model `{named}`, and the stage's `model` is "
            f"`{wanted}`. Every server in `url` must serve that model, under that name."
        )


def _make_room(server: Connection, request: Request, refusal: bytes) -> None:
    """Changes a request that is too long for the model's context."""
    text = request.text
    if not request.question.schema:
        if request.max_tokens is None:
            raise NoVerdictError("a piece does not fit the model's context: lower `piece_chars`")
        request.max_tokens = None  # the server then gives the reply all the room that is left
    elif len(text) > 2 * SHORTEST_EXCERPT:
        request.text = excerpt(text, len(text) // 2)
    else:
        raise LostError(
            f"The rubric and the reply do not fit the model's context at {server.url}: "
            f"{message_in(refusal)} Raise `max_model_len`, or shorten the rubric or prompt."
        )
