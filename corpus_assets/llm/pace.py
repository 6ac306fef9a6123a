"""Limits one server's requests in flight, and slows down when it says that it has too many."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

FIRST_PAUSE, LONGEST_GUESS = 1.0, 60.0


class Pace:
    """Halves the limit at each pause, and raises it by one for each limit's worth of answers."""

    def __init__(self, most: int) -> None:
        self.most, self.limit = most, float(most)
        self.busy = 0  # the requests in flight
        self.refused_since: float | None = None
        self._resumes, self._guess = 0.0, FIRST_PAUSE

    @property
    def pause(self) -> float:
        """The seconds until the next request may be sent."""
        return max(0.0, self._resumes - time.monotonic())

    @property
    def has_room(self) -> bool:
        return self.busy < int(self.limit) and not self.pause

    def answered(self) -> None:
        self.limit = min(self.most, self.limit + 1 / self.limit)
        self.refused_since, self._guess = None, FIRST_PAUSE

    def refused(self, retry_after: str | None) -> float:
        """Call this while the request counts as busy. Returns the seconds from the first refusal
        in a row to the next request."""
        now = time.monotonic()
        self.refused_since = self.refused_since or now
        seconds = _seconds(retry_after) or self._guess
        if not self.pause:  # the requests that were in flight with it count as one refusal
            self.limit = max(1, min(self.limit, self.busy) / 2)
            self._guess = min(LONGEST_GUESS, 2 * self._guess)
        elif not retry_after:
            seconds = 0
        self._resumes = max(self._resumes, now + seconds)
        return self._resumes - self.refused_since


def _seconds(retry_after: str | None) -> float:
    with suppress(TypeError, ValueError):
        return max(0.0, float(retry_after or ""))
    with suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return 0.0
