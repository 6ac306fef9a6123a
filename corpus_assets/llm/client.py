"""Asks an OpenAI-compatible server about many texts at once, with retries. Stops soon if it is
dead."""

import asyncio
from contextlib import suppress
from typing import Any

import tenacity
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.cache import VerdictCache, key_of
from corpus_assets.llm.connection import Connection, NoVerdictError
from corpus_assets.llm.dialect import Dialect, is_too_long, message_in, object_in
from corpus_assets.llm.question import Question, WrongReplyError
from corpus_assets.llm.rubric import excerpt, fenced
from corpus_assets.llm.settings import LlmSettings

FIRST_BACKOFF = 0.5
WATCH_SECONDS = 1.0
HEAD_START = 2.0  # of the first request. A refusal comes at once, and a verdict may take minutes.
# If the server fails this many documents in a row, on every try, it may be broken.
MOST_FAILURES = 100
EASY_DOCUMENT = "Water boils at a lower temperature on a high mountain."
SHORTEST_EXCERPT = 100
# Statuses with which servers refuse a parameter or a long prompt.
REFUSED = (400, 422, 500)


class Client:
    """All shards share a client and its event loop, so that the server is never left idle."""

    def __init__(self, url: str, settings: LlmSettings) -> None:
        self.url, self._connection = url, Connection(url, settings.concurrency)
        self._dialect, self._is_known = Dialect(), False
        self._first_reply: asyncio.Event | None = None
        self._all_sent = asyncio.Event()
        self._all_sent.set()
        self._asking: dict[tuple, asyncio.Task[dict[str, Any]]] = {}
        self._failures = 0
        self._fatal: CorpusError | None = None

    async def close(self) -> None:
        await self._connection.close()

    async def ask(
        self, texts: list[str], question: Question, settings: LlmSettings, cache: VerdictCache
    ) -> list[dict[str, Any]]:
        """For each text its verdict, or {"error": cause}."""
        answers: list[dict[str, Any]] = [{}] * len(texts)
        waiting = iter(enumerate(texts))

        # A shard waits until the one before it has sent its last request. If shards shared the
        # slots evenly, they would all end at once and leave the server idle.
        turn, self._all_sent = self._all_sent, (all_sent := asyncio.Event())

        async def work() -> None:
            await turn.wait()
            for index, text in waiting:
                if index == len(texts) - 1:
                    all_sent.set()
                answers[index] = await self._once(text, question, settings, cache)

        self._connection.expect_replies()
        # Twice as many workers as slots, since a worker that is waiting to retry holds no slot.
        workers = [asyncio.create_task(work()) for _ in texts[: 2 * settings.concurrency]]
        everything = asyncio.gather(*workers)
        try:
            while not (await asyncio.wait([everything], timeout=WATCH_SECONDS))[0]:
                await self._connection.check_if_quiet()
            everything.result()
        except CorpusError as error:
            raise self._stop(error) from None
        except asyncio.CancelledError as cancelled:
            raise self._fatal or cancelled from None
        finally:
            all_sent.set()
            for task in workers:
                task.cancel()
            await asyncio.gather(everything, *workers, return_exceptions=True)
        return answers

    def _stop(self, error: CorpusError) -> CorpusError:
        self._fatal = self._fatal or error
        for task in self._asking.values():
            task.cancel()
        return self._fatal

    async def _once(
        self, text: str, question: Question, settings: LlmSettings, cache: VerdictCache
    ) -> dict[str, Any]:
        """The cached verdict, or a new one. Copies of a text share one request, across shards."""
        if self._fatal:
            raise self._fatal
        key = key_of(text)
        if verdict := cache.get(key):  # it has come since the caller looked
            return verdict
        if (name := (cache.folder, key)) not in self._asking:
            self._asking[name] = asyncio.create_task(self._verdict(text, question, settings, cache))
            self._asking[name].add_done_callback(lambda _: self._asking.pop(name))
        return await self._asking[name]

    async def _verdict(
        self, text: str, question: Question, settings: LlmSettings, cache: VerdictCache
    ) -> dict[str, Any]:
        request = {"text": text, "max_tokens": settings.max_tokens}
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(NoVerdictError),
            stop=tenacity.stop_after_attempt(settings.retries + 1),
            wait=tenacity.wait_exponential(FIRST_BACKOFF, max=30) + tenacity.wait_random(0, 0.2),
            reraise=True,
        )
        try:
            verdict: dict[str, Any] = await retrying(self._ask, request, question, settings)
        except NoVerdictError as error:
            if error.by_server:
                await self._connection.require_health()
                self._failures += 1
                if self._failures >= MOST_FAILURES:
                    self._failures = 0
                    await self._require_any_verdict(question, settings)
            return {"error": str(error)}
        self._failures = 0
        cache.put(key_of(text), verdict)
        return verdict

    async def _ask(
        self, request: dict[str, Any], question: Question, settings: LlmSettings
    ) -> dict[str, Any]:
        """Makes one attempt. It may change `request` for the next attempt: a shorter text, or a
        higher token limit."""
        if self._first_reply is None:
            self._first_reply = asyncio.Event()
            try:
                return await self._attempt(request, question, settings)
            except CorpusError as error:
                self._fatal = error
                raise
            finally:
                self._first_reply.set()
        # One request finds out what the server takes, before hundreds are sent.
        if not self._first_reply.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._first_reply.wait(), HEAD_START)
            self._first_reply.set()
        return await self._attempt(request, question, settings)

    async def _answer(
        self, request: dict[str, Any], question: Question, settings: LlmSettings
    ) -> tuple[int, bytes]:
        """Sends the request, again and again while the server's error says what to change."""

        async def sent(text: str) -> tuple[int, bytes]:
            own = {"model": settings.model, "temperature": settings.temperature}
            limit = request["max_tokens"]
            body = dialect.body(question.system, fenced(text), question.schema, limit, **own)
            # Encoded before a slot is taken, so that no slot waits for it.
            return await self._connection.post(to_json(body), settings.timeout)

        while True:
            dialect, text = self._dialect, request["text"]
            status, body = await sent(text)
            if status == 413 or (status in REFUSED and is_too_long(body)):
                _make_room(request, question, body)
                continue
            if status not in REFUSED or (self._is_known and dialect is self._dialect):
                return status, body
            if not (simpler := dialect.after_refusal(body, guess=False)):
                # The server does not say why. If it takes a plain document, this one is at fault.
                if status == 500 or (await sent(EASY_DOCUMENT))[0] not in REFUSED:
                    self._is_known |= status != 500
                    return status, body
                if not (simpler := dialect.after_refusal(body, guess=True)):
                    raise CorpusError(
                        f"{self.url} refuses even a plain request ({status}): {message_in(body)}"
                    )
            self._dialect = simpler if dialect is self._dialect else self._dialect

    async def _attempt(
        self, request: dict[str, Any], question: Question, settings: LlmSettings
    ) -> dict[str, Any]:
        if self._fatal:
            raise self._fatal
        status, body = await self._answer(request, question, settings)
        self._is_known |= status == 200
        if status in (401, 403):
            raise CorpusError(f"{self.url} refused the request ({status}). Set VLLM_API_KEY.")
        if status in (404, 405) or 300 <= status < 400:
            raise CorpusError(
                f"{self.url} answered {status}: {message_in(body)} Check the stage's `url`, and "
                f"that the server's model is `{settings.model}`."
            )
        if status != 200:
            raise NoVerdictError(f"status {status}: {message_in(body)}", by_server=True)
        try:
            reply = from_json(body)
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            content, is_cut = choice["message"]["content"], choice.get("finish_reason") == "length"
            if question.parse and is_cut:
                request["max_tokens"] = 2 * settings.max_tokens
                raise NoVerdictError("the reply was cut off at its token limit")
            if question.parse:
                answer = question.parse(object_in(content))
            else:
                if choice.get("finish_reason") == "abort":
                    raise NoVerdictError("the server gave up the request", by_server=True)
                answer = {"text": (content or "").strip(), "cut": is_cut}
                answer |= (
                    {"filtered": True} if choice.get("finish_reason") == "content_filter" else {}
                )
            cost = {
                "prompt_tokens": usage.get("prompt_tokens"),
                "reply_tokens": usage.get("completion_tokens"),
            }
            return answer | cost
        except WrongReplyError as error:
            raise NoVerdictError(str(error)) from None
        except (ValidationError, ValueError, LookupError, TypeError, AttributeError):
            raise NoVerdictError(f"the reply was not {question.expected}") from None

    async def _require_any_verdict(self, question: Question, settings: LlmSettings) -> None:
        """Stops the build if the server fails even an easy document. Many failures in a row do not
        prove it broken: a build may be retrying only the documents that failed before."""
        try:
            await self._ask(
                {"text": EASY_DOCUMENT, "max_tokens": settings.max_tokens}, question, settings
            )
        except NoVerdictError as error:
            if error.by_server:
                how = f"failed {MOST_FAILURES} documents in a row ({error})"
                raise self._connection.dead(how) from None


def _make_room(request: dict[str, Any], question: Question, refusal: bytes) -> None:
    """Changes a request that is too long for the model's context."""
    text = request["text"]
    if not question.schema:
        if request["max_tokens"] is None:
            raise NoVerdictError("a piece does not fit the model's context: lower `piece_chars`")
        request["max_tokens"] = None  # the server then gives the reply all the room that is left
    elif len(text) > 2 * SHORTEST_EXCERPT:
        request["text"] = excerpt(text, len(text) // 2)
    else:
        raise CorpusError(
            "The rubric and the reply do not fit the model's context: "
            f"{message_in(refusal)} Raise `max_model_len`, or shorten the rubric or prompt."
        )
