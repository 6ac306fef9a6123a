"""Asks a vLLM server for verdicts, many at once and with retries. Stops soon if it is dead."""

import asyncio
import os
import time
from typing import Any

import aiohttp
import tenacity
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.cache import VerdictCache, key_of
from corpus_assets.llm.rubric import SCHEMA, Verdict, excerpt, fenced
from corpus_assets.llm.settings import VllmSettings

FIRST_BACKOFF = 0.5
# After this long without a reply, the server has this long again to answer a health check.
QUIET_SECONDS = 15.0
# If the server fails this many documents in a row, on every try, it may be broken.
MOST_FAILURES = 100
EASY_DOCUMENT = "Water boils at a lower temperature on a high mountain."
SHORTEST_EXCERPT = 100


class NoVerdictError(Exception):
    """A document got no verdict. The message goes into the ledger, so it must hold no URL."""

    def __init__(self, cause: str, by_server: bool = False) -> None:
        super().__init__(cause)
        self.by_server = by_server


class Client:
    """All shards share a client and its event loop, so that the server is never left idle."""

    def __init__(self, url: str, settings: VllmSettings) -> None:
        key = os.environ.get("VLLM_API_KEY")
        self.url = url
        self._http = aiohttp.ClientSession(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            # vLLM closes a connection that has been idle for 5 seconds.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
        )
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._all_sent = asyncio.Event()
        self._all_sent.set()
        self._asking: dict[tuple, asyncio.Task[dict[str, Any]]] = {}
        self._heard = time.monotonic()
        self._failures = 0
        self._fatal: CorpusError | None = None

    async def close(self) -> None:
        await self._http.close()

    async def judge(
        self, texts: list[str], system: str, settings: VllmSettings, cache: VerdictCache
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
                answers[index] = await self._once(text, system, settings, cache)

        self._heard = time.monotonic()
        # Twice as many workers as slots, since a worker that is waiting to retry holds no slot.
        workers = [asyncio.create_task(work()) for _ in texts[: 2 * settings.concurrency]]
        everything = asyncio.gather(*workers)
        try:
            while not (await asyncio.wait([everything], timeout=QUIET_SECONDS / 3))[0]:
                if time.monotonic() - self._heard > QUIET_SECONDS:
                    await self._require_health()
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
        self, text: str, system: str, settings: VllmSettings, cache: VerdictCache
    ) -> dict[str, Any]:
        """The cached verdict, or a new one. Copies of a text share one request, across shards."""
        if self._fatal:
            raise self._fatal
        key = key_of(text)
        if verdict := cache.get(key):
            return verdict
        if (name := (cache.folder, key)) not in self._asking:
            self._asking[name] = asyncio.create_task(self._verdict(text, system, settings, cache))
            self._asking[name].add_done_callback(lambda _: self._asking.pop(name))
        return await self._asking[name]

    async def _verdict(
        self, text: str, system: str, settings: VllmSettings, cache: VerdictCache
    ) -> dict[str, Any]:
        request = {"text": text, "max_tokens": settings.max_tokens}
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(NoVerdictError),
            stop=tenacity.stop_after_attempt(settings.retries + 1),
            wait=tenacity.wait_exponential(FIRST_BACKOFF, max=30) + tenacity.wait_random(0, 0.2),
            reraise=True,
        )
        try:
            verdict: dict[str, Any] = await retrying(self._ask, request, system, settings)
        except NoVerdictError as error:
            if error.by_server:
                await self._require_health()
                self._failures += 1
                if self._failures >= MOST_FAILURES:
                    self._failures = 0
                    await self._require_any_verdict(system, settings)
            return {"error": str(error)}
        self._failures = 0
        cache.put(key_of(text), verdict)
        return verdict

    async def _ask(
        self, request: dict[str, Any], system: str, settings: VllmSettings
    ) -> dict[str, Any]:
        """Makes one attempt. It may change `request` for the next attempt: a shorter text, or a
        higher token limit."""
        status, body = await self._post(_body(request, system, settings), settings.timeout)
        while status == 400 and _is_too_long(body):
            if len(request["text"]) <= 2 * SHORTEST_EXCERPT:
                raise CorpusError(
                    f"The rubric and the reply do not fit the model's context: {_message(body)} "
                    "Raise `max_model_len`, or shorten the rubric."
                )
            request["text"] = excerpt(request["text"], len(request["text"]) // 2)
            status, body = await self._post(_body(request, system, settings), settings.timeout)
        if status in (401, 403):
            raise CorpusError(f"{self.url} refused the request ({status}). Set VLLM_API_KEY.")
        if status in (404, 405) or 300 <= status < 400:
            raise CorpusError(
                f"{self.url} answered {status}: {_message(body)} Check the judge's `url`, and that "
                f"the server's model is `{settings.model}`."
            )
        if status != 200:
            raise NoVerdictError(f"status {status}: {_message(body)}", by_server=True)
        try:
            reply = from_json(body)
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            if choice.get("finish_reason") == "length":
                request["max_tokens"] = 2 * settings.max_tokens
                raise NoVerdictError("the reply was cut off at its token limit")
            verdict = Verdict.model_validate_json(choice["message"]["content"], strict=True)
            cost = {
                "prompt_tokens": usage.get("prompt_tokens"),
                "reply_tokens": usage.get("completion_tokens"),
            }
            return verdict.model_dump() | cost
        except (ValidationError, ValueError, LookupError, TypeError):
            raise NoVerdictError("the reply was not a verdict") from None

    async def _post(self, body: bytes, seconds: float) -> tuple[int, bytes]:
        address, timeout = f"{self.url}/chat/completions", aiohttp.ClientTimeout(total=seconds)
        try:
            async with (
                self._slots,
                self._http.post(
                    address, data=body, timeout=timeout, allow_redirects=False
                ) as reply,
            ):
                content = await reply.read()
        except aiohttp.ClientConnectorError:
            # Waiting out every queued document's retries would take minutes.
            if time.monotonic() - self._heard > 8 * FIRST_BACKOFF:
                await self._require_health()
            raise NoVerdictError("no connection", by_server=True) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoVerdictError(f"no reply ({type(error).__name__})", by_server=True) from None
        self._heard = time.monotonic()
        return reply.status, content

    async def _require_any_verdict(self, system: str, settings: VllmSettings) -> None:
        """Stops the build if the server fails even an easy document. Many failures in a row do not
        prove it broken: a build may be retrying only the documents that failed before."""
        try:
            await self._ask(
                {"text": EASY_DOCUMENT, "max_tokens": settings.max_tokens}, system, settings
            )
        except NoVerdictError as error:
            if error.by_server:
                raise self._dead(f"failed {MOST_FAILURES} documents in a row ({error})") from None

    async def _require_health(self) -> None:
        address = f"{self.url.removesuffix('/v1')}/health"
        timeout = aiohttp.ClientTimeout(total=QUIET_SECONDS)
        try:
            async with self._http.get(address, timeout=timeout, allow_redirects=False) as reply:
                # A proxy may not know the path or the method, but any such reply shows it is up.
                if reply.status >= 500 and reply.status != 501:
                    raise self._dead(f"reports that it is unhealthy ({reply.status})")
        except (aiohttp.ClientError, TimeoutError):
            raise self._dead("does not answer") from None
        self._heard = time.monotonic()

    def _dead(self, how: str) -> CorpusError:
        return CorpusError(
            f"The vLLM server at {self.url} {how}. Build again once it runs: the verdicts so far "
            "are kept."
        )


def _body(request: dict[str, Any], system: str, settings: VllmSettings) -> bytes:
    """The request's JSON. It is encoded before a slot is taken, so that no slot waits for it."""
    body = {
        "model": settings.model,
        "messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": fenced(request["text"])},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "schema": SCHEMA},
        },
        "temperature": settings.temperature,
        "seed": 0,
        "max_tokens": request["max_tokens"],
        "chat_template_kwargs": {"enable_thinking": False},
    }
    return to_json(body)


def _error(body: bytes) -> dict[str, Any]:
    try:
        return dict(from_json(body)["error"])
    except (ValueError, LookupError, TypeError):
        return {"message": body[:200].decode(errors="replace")}


def _message(body: bytes) -> str:
    return str(_error(body).get("message"))[:300]


def _is_too_long(body: bytes) -> bool:
    named = _error(body).get("param") in ("input_tokens", "input_text", "max_tokens")
    # Older releases of vLLM do not name the parameter.
    return named or "context length" in _message(body)
