"""Posts requests to one LLM server, and tells a dead server from a busy one."""

import asyncio
import ipaddress
import os
import time
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from corpus_assets.llm.dialect import Dialect, message_in
from corpus_assets.llm.pace import Pace

# After this long without a reply, the server has this long again to answer a health check.
QUIET_SECONDS = 15.0
# After this long, a refused connection is no longer put down to a passing fault.
REFUSED_SECONDS = 4.0
FULL = b"Context size has been exceeded"


class NoVerdictError(Exception):
    """A document got no verdict. The message goes into the ledger, so it must hold no URL."""

    def __init__(self, cause: str, by_server: bool = False) -> None:
        super().__init__(cause)
        self.by_server = by_server


class BusyError(Exception):
    """The server has asked for a pause. The request has cost the document no try."""


class LostError(Exception):
    """A server cannot be used. `advice` is added to the message if that stops the build."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause)
        self.advice = advice


class Connection:
    """One server, with all that has been learnt about it."""

    def __init__(self, url: str, concurrency: int) -> None:
        key = os.environ.get("VLLM_API_KEY")
        self.url, self.pace = url, Pace(concurrency)
        self.dialect, self.is_known = Dialect(), False
        self.lost: LostError | None = None
        self.failures = 0  # documents in a row
        self._http = aiohttp.ClientSession(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            # vLLM closes a connection that has been idle for 5 seconds.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
            proxy=_proxy_for(url),
            timeout=aiohttp.ClientTimeout(),
        )
        self._deadlines: set[asyncio.Timeout] = set()  # one for each request in flight
        self._heard = time.monotonic()
        self._unreachable_since: float | None = None

    async def close(self) -> None:
        await self._http.close()

    @property
    def is_quiet(self) -> bool:
        return bool(self._deadlines) and time.monotonic() - self._heard > QUIET_SECONDS

    def give_up_requests(self) -> None:
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def post(self, body: bytes, seconds: float) -> tuple[int, bytes]:
        """The status and the reply. A server that is busy for `seconds` in a row counts as lost."""
        status, content, retry_after = await self._post(body, seconds)
        self._heard, self._unreachable_since = time.monotonic(), None
        # llama.cpp's requests share one context, and fail together if it is full.
        is_full = status == 500 and FULL in content and (self.pace.limit >= 2 or self.pace.pause)
        if not (is_full or status == 429 or (status == 503 and retry_after)):
            self.pace.answered()
            return status, content
        if self.pace.refused(retry_after) > seconds or b"insufficient_quota" in content:
            raise LostError(
                f"{self.url} takes no more requests for now ({status}): {message_in(content)}",
                "Build again later, or raise `timeout` to wait: the verdicts so far are kept.",
            )
        raise BusyError

    async def _post(self, body: bytes, seconds: float) -> tuple[int, bytes, str | None]:
        if not self._deadlines:
            self._heard = time.monotonic()
        address, deadline = f"{self.url}/chat/completions", asyncio.timeout(seconds)
        self._deadlines.add(deadline)
        try:
            async with (
                deadline,
                self._http.post(address, data=body, allow_redirects=False) as reply,
            ):
                return reply.status, await reply.read(), reply.headers.get("Retry-After")
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError) as error:
            raise LostError(
                f"Cannot reach {self.url} through the proxy that the environment names "
                f"({type(error).__name__}). Correct HTTPS_PROXY or HTTP_PROXY, or add the server "
                "to NO_PROXY."
            ) from None
        except aiohttp.ClientSSLError as error:
            raise LostError(f"No secure connection to {self.url}: {error.strerror}") from None
        except aiohttp.ClientConnectorError:
            self._unreachable_since = self._unreachable_since or time.monotonic()
            # Waiting out every queued document's retries would take minutes.
            if time.monotonic() - self._unreachable_since > REFUSED_SECONDS:
                await self.require_health()
            raise NoVerdictError("no connection", by_server=True) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoVerdictError(f"no reply ({type(error).__name__})", by_server=True) from None
        finally:
            self._deadlines.discard(deadline)

    async def require_health(self) -> None:
        address = f"{self.url.removesuffix('/v1')}/health"
        timeout = aiohttp.ClientTimeout(total=QUIET_SECONDS)
        try:
            async with self._http.get(address, timeout=timeout, allow_redirects=False) as reply:
                # A proxy may not know the path or the method, but any such reply shows it is up.
                if reply.status >= 500 and reply.status != 501:
                    raise self.dead(f"reports that it is unhealthy ({reply.status})")
        except (aiohttp.ClientError, TimeoutError):
            raise self.dead("does not answer") from None
        self._heard, self._unreachable_since = time.monotonic(), None

    def dead(self, how: str) -> LostError:
        return LostError(
            f"The server at {self.url} {how}.",
            "Build again once it runs: the verdicts so far are kept.",
        )


def _proxy_for(url: str) -> str | None:
    """The environment's proxy, unless the server is on this machine or its own network."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        is_near = not ipaddress.ip_address(host).is_global
    except ValueError:
        is_near = "." not in host or host.endswith((".local", ".svc", ".localhost", ".internal"))
    return None if is_near or proxy_bypass(host) else getproxies().get(parts.scheme)
