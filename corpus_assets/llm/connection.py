"""Posts requests to an LLM server at its own pace, and tells a dead server from a busy one."""

import ipaddress
import os
import time
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.dialect import message_in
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


class Connection:
    def __init__(self, url: str, concurrency: int) -> None:
        key = os.environ.get("VLLM_API_KEY")
        self.url = url
        self._http = aiohttp.ClientSession(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            # vLLM closes a connection that has been idle for 5 seconds.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
            proxy=_proxy_for(url),
        )
        self._pace = Pace(concurrency)
        self._heard = time.monotonic()

    async def close(self) -> None:
        await self._http.close()

    def expect_replies(self) -> None:
        self._heard = time.monotonic()

    async def check_if_quiet(self) -> None:
        if time.monotonic() - self._heard > QUIET_SECONDS and not self._pace.is_paused:
            await self.require_health()

    async def post(self, body: bytes, seconds: float) -> tuple[int, bytes]:
        """Waits for as long as the server says that it is busy, up to `seconds` in a row."""
        while True:
            status, content, pause = await self._post_once(body, seconds)
            if pause is None:
                return status, content
            waited = time.monotonic() - (self._pace.refused_since or time.monotonic())
            if b"insufficient_quota" in content or waited + pause > seconds:
                raise CorpusError(
                    f"{self.url} takes no more requests for now ({status}): {message_in(content)} "
                    "Build again later, or raise `timeout` to wait: the verdicts so far are kept."
                )

    async def _post_once(self, body: bytes, seconds: float) -> tuple[int, bytes, float | None]:
        """The status, the reply, and the pause if the server has asked for one."""
        address, timeout = f"{self.url}/chat/completions", aiohttp.ClientTimeout(total=seconds)
        try:
            async with (
                self._pace.slot(),
                self._http.post(
                    address, data=body, timeout=timeout, allow_redirects=False
                ) as reply,
            ):
                content, pause = await reply.read(), None
                retry_after = reply.headers.get("Retry-After")
                # llama.cpp's requests share one context, and fail together if it is full.
                had_company = self._pace.limit >= 2 or self._pace.is_paused
                is_full = reply.status == 500 and FULL in content and had_company
                if is_full or reply.status == 429 or (reply.status == 503 and retry_after):
                    pause = self._pace.refused(retry_after)
                else:
                    self._pace.answered()
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError) as error:
            raise CorpusError(
                f"Cannot reach {self.url} through the proxy that the environment names "
                f"({type(error).__name__}). Correct HTTPS_PROXY or HTTP_PROXY, or add the server "
                "to NO_PROXY."
            ) from None
        except aiohttp.ClientSSLError as error:
            raise CorpusError(f"No secure connection to {self.url}: {error.strerror}") from None
        except aiohttp.ClientConnectorError:
            # Waiting out every queued document's retries would take minutes.
            if time.monotonic() - self._heard > REFUSED_SECONDS:
                await self.require_health()
            raise NoVerdictError("no connection", by_server=True) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoVerdictError(f"no reply ({type(error).__name__})", by_server=True) from None
        self._heard = time.monotonic()
        return reply.status, content, pause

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
        self._heard = time.monotonic()

    def dead(self, how: str) -> CorpusError:
        return CorpusError(
            f"The server at {self.url} {how}. Build again once it runs: the verdicts so far "
            "are kept."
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
