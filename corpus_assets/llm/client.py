"""Asks OpenAI-compatible servers about many texts at once, with retries."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from random import random
from typing import Any

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.cache import VerdictCache, key_of
from corpus_assets.llm.connection import BusyError, Connection, LostError, NoVerdictError
from corpus_assets.llm.exchange import EASY_DOCUMENT, Request, verdict_from
from corpus_assets.llm.pool import Pool
from corpus_assets.llm.question import Question
from corpus_assets.llm.settings import LlmSettings

FIRST_BACKOFF, LONGEST_BACKOFF = 0.5, 30.0
WATCH_SECONDS = 1.0


class Client:
    """All shards share a client and its event loop, so that no server is ever left idle."""

    def __init__(self, urls: tuple[str, ...], concurrency: int, say: Callable[[str], None]) -> None:
        self._pool = Pool([Connection(url, concurrency) for url in urls], say)
        # Twice as many as the slots, since a worker that is waiting to retry holds no slot.
        self._workers = 2 * concurrency * len(urls)
        self._all_sent = asyncio.Event()
        self._all_sent.set()
        self._asking: dict[tuple, asyncio.Task[dict[str, Any]]] = {}

    async def close(self) -> None:
        for server in self._pool.servers:
            await server.close()

    async def ask(
        self, texts: list[str], question: Question, settings: LlmSettings, cache: VerdictCache
    ) -> list[dict[str, Any]]:
        """For each text its verdict, or {"error": cause}."""
        answers: list[dict[str, Any]] = [{}] * len(texts)
        waiting = iter(enumerate(texts))

        # A shard waits until the one before it has sent its last request. If shards shared the
        # slots evenly, they would all end at once and leave the servers idle.
        turn, self._all_sent = self._all_sent, (all_sent := asyncio.Event())

        async def work() -> None:
            await turn.wait()
            for index, text in waiting:
                if index == len(texts) - 1:
                    all_sent.set()
                request = Request(text, question, settings, settings.max_tokens)
                answers[index] = await self._once(request, cache)

        easy = Request(EASY_DOCUMENT, question, settings, settings.max_tokens)
        self._pool.trial = lambda server: verdict_from(server, replace(easy))
        workers = [asyncio.create_task(work()) for _ in texts[: self._workers]]
        everything = asyncio.gather(*workers)
        try:
            while not everything.done():
                self._pool.watch()
                await asyncio.wait([everything], timeout=WATCH_SECONDS)
            everything.result()
        except (CorpusError, asyncio.CancelledError) as error:
            raise self._pool.fatal or error from None
        finally:
            all_sent.set()
            for task in workers:
                task.cancel()
            await asyncio.gather(everything, *workers, return_exceptions=True)
        return answers

    async def _once(self, request: Request, cache: VerdictCache) -> dict[str, Any]:
        """The cached verdict, or a new one. Copies of a text share one request, across shards."""
        key = key_of(request.text)
        if verdict := cache.get(key):  # it has come since the caller looked
            return verdict
        if (name := (cache.folder, key)) not in self._asking:
            self._asking[name] = asyncio.create_task(self._verdict(request, key, cache))
            self._asking[name].add_done_callback(lambda _: self._asking.pop(name))
        return await self._asking[name]

    async def _verdict(self, request: Request, key: str, cache: VerdictCache) -> dict[str, Any]:
        for tries in count():
            try:
                verdict = await self._try(request, is_last=tries == request.settings.retries)
                break
            except NoVerdictError as error:
                if tries == request.settings.retries:
                    return {"error": str(error)}
            await asyncio.sleep(min(LONGEST_BACKOFF, FIRST_BACKOFF * 2**tries) + 0.2 * random())
        cache.put(key, verdict)
        return verdict

    async def _try(self, request: Request, is_last: bool) -> dict[str, Any]:
        """A try ends with a verdict, two useless replies, or a failure of every server."""
        pool = self._pool
        failed: dict[Connection, NoVerdictError] = {}
        while server := await pool.take(failed):
            try:
                if server.lost:  # since it gave the slot
                    continue
                verdict = await verdict_from(server, request)
                pool.answered(server)
                return verdict
            except BusyError:
                pass
            except LostError as error:
                pool.lose(server, error)
            except NoVerdictError as error:
                is_second = not all(each.by_server for each in failed.values())
                # A useless reply may be the fault of the model or of this server. Another tells.
                if not error.by_server and (is_second or not pool.has_other_than(server)):
                    raise
                failed[server] = error
                # The only server gets all of a document's tries before it is doubted.
                if is_last or pool.has_other_than(server):
                    pool.doubt(server, at_once=error.by_server)
            finally:
                pool.give_back(server)
        raise failed[min(failed, key=lambda server: bool(server.lost))]
