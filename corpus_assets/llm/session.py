"""What stages keep alive from shard to shard: the LLM's server and client, models and caches."""

import asyncio
import gc
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.cache import VerdictCache, key_of
from corpus_assets.llm.question import Question
from corpus_assets.llm.server import Server, serve_command
from corpus_assets.llm.settings import LlmSettings
from corpus_assets.store.paths import AnyPath

if TYPE_CHECKING:
    from corpus_assets.llm.client import Client

T = TypeVar("T")


class JudgeSession:
    """Starts no server until a document lacks a stored verdict. Shards call it from threads."""

    tidies = True

    def __init__(
        self,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.say = say
        self.closed = False
        self._lock = threading.RLock()
        # A cache stays open while a shard uses it, and the latest until another is opened.
        self._caches: WeakValueDictionary[AnyPath, VerdictCache] = WeakValueDictionary()
        self._latest: VerdictCache | None = None
        self._server: Server | None = None
        self._clients: dict[tuple, Client] = {}
        self._models: dict[str, Any] = {}
        self._start_failure: CorpusError | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self.verdicts = 0  # the new ones, since this object was made

    def __enter__(self) -> "JudgeSession":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.closed = True
        with self._lock:
            try:
                if self._loop:
                    self._submit(self._hang_up()).result()
                    self._loop.call_soon_threadsafe(self._loop.stop)
                    self._loop = None
                for cache in list(self._caches.values()):
                    cache.flush()
            finally:
                self.free_gpu()

    def cache(self, folder: AnyPath) -> VerdictCache:
        with self._lock:
            if (cache := self._caches.get(folder)) is None:
                cache = self._caches[folder] = VerdictCache(folder, self.tidies, self._count)
            self._latest = cache
            return cache

    def _count(self) -> None:
        self.verdicts += 1

    @contextmanager
    def model(self, name: str, load: Callable[[str], T], files: Any = None) -> Iterator[T]:
        """Lends a model to one caller at a time, since it uses every core itself. It is loaded
        again only if `files`, the identity of its files, has changed."""
        with self._lock:
            self._require_open()
            if name not in self._models or self._models[name][0] != files:
                self.say(f"Loading {name}")
                self._models[name] = files, load(name)
            yield self._models[name][1]

    def free_gpu(self) -> None:
        """Stops the session's own server, which holds most of the GPU."""
        with self._lock:
            if server := self._server:
                self._server = None
                server.stop()

    def ask(
        self,
        texts: list[str],
        question: Question,
        settings: LlmSettings,
        cache: VerdictCache,
        folder: Path,
    ) -> list[dict[str, Any]]:
        """For each text its stored answer, or a new one, or {"error": cause}."""
        known = cache.get_all(list(map(key_of, texts)))
        new = [text for text, answer in zip(texts, known, strict=True) if not answer]
        answers = iter(self._ask_anew(new, question, settings, cache, folder) if new else [])
        return [answer or next(answers) for answer in known]

    def _ask_anew(
        self,
        texts: list[str],
        question: Question,
        settings: LlmSettings,
        cache: VerdictCache,
        folder: Path,
    ) -> list[dict[str, Any]]:
        with self._lock:
            self._require_open()
            urls = settings.urls or (self._own_server(settings, folder, cache).url,)
            if (name := (urls, settings.concurrency)) not in self._clients:
                self._clients[name] = self._submit(_connect(*name, self.say)).result()
            asking = self._submit(self._clients[name].ask(texts, question, settings, cache))
        try:
            return asking.result()
        except CorpusError as error:
            if settings.url or not self._server:
                raise
            raise CorpusError(f"{error}\n{self._server.last_words()}") from None
        finally:
            cache.flush()

    def _require_open(self) -> None:
        if self.closed:
            raise CorpusError("The build was stopped.")

    def _own_server(self, settings: LlmSettings, folder: Path, cache: VerdictCache) -> Server:
        if self._start_failure:
            raise self._start_failure
        command = serve_command(settings, folder)
        if self._server and self._server.command == command:
            return self._server
        self.free_gpu()  # two models would not fit
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            self._models.clear()
            gc.collect()
            torch.cuda.empty_cache()
        on_disk = isinstance(cache.folder, Path)
        logs = Path(str(cache.folder)).parents[1] / "logs" if on_disk else Path(tempfile.mkdtemp())
        log = logs / f"vllm-{time.strftime('%Y%m%d-%H%M%S')}.log"
        self.say(f"Starting vLLM with {settings.model}. Its log is {log}")
        self._server = Server(command, folder, log)
        try:
            self._server.wait_until_healthy(settings.startup_timeout, lambda: self.closed)
        except CorpusError as error:
            self._start_failure = error
            raise
        return self._server

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _hang_up(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        for client in self._clients.values():
            await client.close()


class StoredVerdicts(JudgeSession):
    """A session that asks no LLM: a text without a stored verdict gets an error."""

    tidies = False

    def _ask_anew(
        self,
        texts: list[str],
        question: Question,
        settings: LlmSettings,
        cache: VerdictCache,
        folder: Path,
    ) -> list[dict[str, Any]]:
        return [{"error": "no verdict is stored"} for _ in texts]


async def _connect(urls: tuple[str, ...], concurrency: int, say: Callable[[str], None]) -> "Client":
    # aiohttp takes a fifth of a second to import, and most builds ask no LLM.
    from corpus_assets.llm.client import Client

    return Client(urls, concurrency, say)
