"""Gives each request a server that has room, and does without a lost server until it is back."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextlib import suppress
from typing import Any

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.connection import BusyError, Connection, LostError, NoVerdictError

# One request finds out what a server takes, before hundreds are sent. It goes alone for no longer
# than this: a refusal comes at once, and a verdict may take minutes.
HEAD_START = 2.0
# If a server fails this many documents in a row, it may be broken.
MOST_FAILURES = 100
RETRY_SECONDS = 5.0  # between two looks at a lost server
# Requests that start in one turn of the event loop are all prepared before any is sent, and then
# come back together. Starting a few at a time spreads them out, so that no slot waits for a crowd.
AT_A_TURN = 4


class Pool:
    """All servers take from one queue, so a fast one gets more of the work."""

    # Asks a server about an easy document, and raises what any request would.
    trial: Callable[[Connection], Awaitable[Any]]

    def __init__(self, servers: list[Connection], say: Callable[[str], None]) -> None:
        self.servers, self._say, self._loop = servers, say, asyncio.get_running_loop()
        self.fatal: CorpusError | None = None
        self._waiting: deque[tuple[asyncio.Future, Collection[Connection]]] = deque()
        self._untried = set(servers)
        self._checks: dict[Connection, asyncio.Task[None]] = {}
        self._doubted: set[Connection] = set()
        self._looked: dict[Connection, float] = {}
        self._will_admit = self._had_last_look = False
        self._ending: asyncio.Task[None] | None = None

    async def take(self, failed: Collection[Connection]) -> Connection | None:
        """Waits for a slot, which the caller must give back. Returns None if the only servers left
        are those that have `failed` the request."""
        if self.fatal:
            raise self.fatal
        turn: asyncio.Future[Connection | None] = self._loop.create_future()
        (self._waiting.appendleft if failed else self._waiting.append)((turn, failed))
        self._admit_soon()
        try:
            return await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled() and not turn.exception() and turn.result():
                self.give_back(turn.result())  # type: ignore[arg-type]
            raise

    def give_back(self, server: Connection) -> None:
        server.pace.busy -= 1
        self._open(server)
        if pause := server.pace.pause:
            self._loop.call_later(pause + 0.01, self._admit_soon)

    def answered(self, server: Connection) -> None:
        server.failures, self._had_last_look = 0, False

    def has_other_than(self, server: Connection) -> bool:
        return any(each is not server and not each.lost for each in self.servers)

    def _open(self, server: Connection) -> None:
        self._untried.discard(server)
        self._admit_soon()

    def _admit_soon(self) -> None:
        if not self._will_admit:
            self._will_admit = True
            self._loop.call_soon(self._admit)

    def _admit(self) -> None:
        self._will_admit = False
        left = [server for server in self.servers if not server.lost]
        passed, started = [], 0
        while self._waiting and left and started < AT_A_TURN:
            turn, failed = self._waiting[0]
            free = [each for each in left if self._has_room(each) and each not in failed]
            if turn.done():
                pass
            elif all(each in failed and each not in self._doubted for each in left):
                turn.set_result(None)
            elif free:
                turn.set_result(self._taken(min(free, key=lambda each: each.pace.busy)))
                started += 1
            elif failed:
                passed.append((turn, failed))
            else:
                break
            self._waiting.popleft()
        self._waiting.extendleft(reversed(passed))
        if started == AT_A_TURN:
            self._admit_soon()

    def _has_room(self, server: Connection) -> bool:
        is_held = server in self._doubted or (server in self._untried and server.pace.busy)
        return server.pace.has_room and not is_held

    def _taken(self, server: Connection) -> Connection:
        server.pace.busy += 1
        if server in self._untried:
            self._loop.call_later(HEAD_START, self._open, server)
        return server

    def watch(self) -> None:
        """Starts a check of each server that is quiet, or has been lost for a while."""
        for server in self.servers:
            if self.fatal or server.pace.pause:
                continue
            if server.lost and time.monotonic() - self._looked[server] > RETRY_SECONDS:
                self._check(server, self._look_for)
            elif not server.lost and server.is_quiet:
                self._check(server, self._examine)

    def doubt(self, server: Connection, at_once: bool) -> None:
        """Checks a server that has failed a document: at once, or else if it has failed many. It
        gets no new request meanwhile."""
        server.failures += not server.lost
        if not server.lost and (at_once or server.failures >= MOST_FAILURES):
            self._doubted.add(server)
            self._check(server, self._examine)

    def _check(
        self, server: Connection, how: Callable[[Connection], Coroutine[Any, Any, None]]
    ) -> asyncio.Task[None]:
        """A server has one check at a time, which all who ask for one share."""
        if server not in self._checks or self._checks[server].done():
            self._checks[server] = asyncio.create_task(how(server))
        return self._checks[server]

    async def _examine(self, server: Connection) -> None:
        try:
            await server.require_health()
            if server.failures >= MOST_FAILURES:
                server.failures = 0
                await self._require_any_verdict(server)
        except BusyError:
            self._loop.call_later(server.pace.pause + 0.01, self._admit_soon)
        except LostError as error:
            self.lose(server, error)
        finally:
            self._doubted.discard(server)
            self._admit_soon()

    async def _require_any_verdict(self, server: Connection) -> None:
        """Many failures in a row do not prove a server broken: a build may be retrying only the
        documents that failed before. Failing an easy document does."""
        try:
            await self.trial(server)
        except NoVerdictError as error:
            if error.by_server or self.has_other_than(server):
                raise server.dead(f"failed {MOST_FAILURES} documents in a row ({error})") from None

    async def _look_for(self, server: Connection) -> None:
        with suppress(LostError, BusyError):
            await server.require_health()
            await self._require_any_verdict(server)
            server.lost, server.failures = None, 0
            self._say(f"Note: The server at {server.url} answers again, and is back in use.")
            self._admit_soon()
        self._looked[server] = time.monotonic()

    def lose(self, server: Connection, error: LostError) -> None:
        """Its requests in flight go back to the queue."""
        if server.lost:
            return
        server.lost, self._looked[server] = error, time.monotonic()
        server.give_up_requests()
        self._admit_soon()
        if left := sum(not each.lost for each in self.servers):
            self._say(
                f"Note: {error} Going on with {left} of {len(self.servers)} servers, until it "
                "answers again."
            )
        else:
            self._ending = asyncio.create_task(self._end(server))

    async def _end(self, last: Connection) -> None:
        """Stops the build, unless a server that was lost earlier has come back just now."""
        if not self._had_last_look:
            self._had_last_look = True
            earlier = [each for each in self.servers if each is not last and not each.pace.pause]
            looks = [self._check(each, self._look_for) for each in earlier]
            for look in asyncio.as_completed(looks):
                await look
                if not all(server.lost for server in self.servers):
                    return
        causes = [server.lost for server in self.servers if server.lost]
        if len(causes) < len(self.servers):
            return
        words = [*map(str, causes), *dict.fromkeys(each.advice for each in causes if each.advice)]
        opening = [f"None of the {len(causes)} servers can be used."] * (len(causes) > 1)
        self.fatal = CorpusError(" ".join(opening + words))
        for turn, _ in self._waiting:
            if not turn.done():
                turn.set_exception(self.fatal)
        self._waiting.clear()
