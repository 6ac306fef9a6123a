"""Limits the requests in flight, and slows down when a server says that it has too many."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime

FIRST_PAUSE, LONGEST_GUESS = 1.0, 60.0


class Pace:
    """Halves the limit at each pause, and raises it by one for each limit's worth of answers."""

    def __init__(self, most: int) -> None:
        self.most, self.limit = most, float(most)
        self.refused_since: float | None = None
        self._busy, self._resumes, self._guess = 0, 0.0, FIRST_PAUSE
        self._waiting: deque[asyncio.Future[None]] = deque()

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._resumes

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        self._admit()
        try:
            await turn
            yield
        finally:
            if turn.done() and not turn.cancelled():
                self._busy -= 1
            turn.cancel()
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._busy < int(self.limit) and not self.is_paused:
            if not (turn := self._waiting.popleft()).done():
                self._busy += 1
                turn.set_result(None)

    def answered(self) -> None:
        self.limit = min(self.most, self.limit + 1 / self.limit)
        self.refused_since, self._guess = None, FIRST_PAUSE

    def refused(self, retry_after: str | None) -> float:
        """Call this while the slot is held. Returns the seconds until the next request."""
        now = time.monotonic()
        self.refused_since = self.refused_since or now
        seconds = _seconds(retry_after) or self._guess
        if not self.is_paused:  # the requests that were in flight with it count as one refusal
            self.limit = max(1, min(self.limit, self._busy) / 2)
            self._guess = min(LONGEST_GUESS, 2 * self._guess)
        elif not retry_after:
            return self._resumes - now
        self._resumes = max(self._resumes, now + seconds)
        asyncio.get_running_loop().call_later(self._resumes - now + 0.01, self._admit)
        return self._resumes - now


def _seconds(retry_after: str | None) -> float:
    with suppress(TypeError, ValueError):
        return max(0.0, float(retry_after or ""))
    with suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return 0.0
