"""How full the judge's client keeps stand-in servers: one, three of unlike speeds, and three of
which one is lost halfway.

python benchmarks/judge_client.py FOLDER_OF_REAL_TEXT [DOCUMENTS_A_PARTITION]
"""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from aiohttp import web
from measure import first_build, ledger_of, write_recipe
from texts import CATEGORIES, pools

SLOTS = 256
# The seconds that each server takes for a reply. Together, the three are about as fast as the one.
ONE, THREE = [0.2], [0.4, 0.6, 1.2]
SHARD_ROWS = 1000
VERDICT = {"keep": True, "quality": "high", "content_type": "news", "reason": "", "issue_tags": []}
REPLY = {"choices": [{"message": {"content": json.dumps(VERDICT)}, "finish_reason": "stop"}]}


class StandIn:
    """Answers `SLOTS` requests at a time, and dies at the first request beyond its `life`."""

    def __init__(self, seconds: float, life: float) -> None:
        self.seconds, self.life, self.slots = seconds, life, asyncio.Semaphore(SLOTS)
        self.starts: list[float] = []  # when each request got its slot

    async def start(self) -> str:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self.complete)
        self.runner = web.AppRunner(app, access_log=None)
        await self.runner.setup()
        self.site = web.TCPSite(self.runner, "127.0.0.1", 0, backlog=1024)
        await self.site.start()
        return f"http://127.0.0.1:{self.runner.addresses[0][1]}"

    async def complete(self, request: web.Request) -> web.Response:
        await request.read()
        if len(self.starts) < self.life:
            async with self.slots:
                self.starts.append(time.monotonic())
                await asyncio.sleep(self.seconds)
        elif self.runner.sites:
            for connection in self.runner.server.connections:
                connection.force_close()
            await self.site.stop()
        return web.json_response(REPLY)

    def in_use(self, end: float) -> float:
        """From its first request to `end`. A late timer does not count as use."""
        return len(self.starts) * self.seconds / (SLOTS * (end + self.seconds - self.starts[0]))


async def judged(folder: Path, language: str, speeds: list[float], life: float = np.inf) -> str:
    """The first server dies after `life` requests."""
    servers = [StandIn(seconds, np.inf if n else life) for n, seconds in enumerate(speeds)]
    recipe = write_recipe(
        folder,
        languages=[language],
        categories=CATEGORIES,
        sources=[{"path": "data/{category}/*.jsonl", "language": language}],
        stages=[{"judge": {"backend": "vllm", "url": [await each.start() for each in servers]}}],
    )
    await asyncio.to_thread(first_build, recipe, 2)
    for server in servers:
        await server.runner.cleanup()
    if not ledger_of(recipe)["kept"].all():
        sys.exit("A document has no verdict.")
    end = max(server.starts[-1] for server in servers)
    return "; ".join(
        f"{len(each.starts):,} requests, "
        + (f"{each.in_use(end):.1%} of the slots" if len(each.starts) < each.life else "lost")
        for each in servers
    )


def main(real: Path, documents: int = 25_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        rng = np.random.default_rng(0)
        for language, pool in pools(real, Path(name)).items():
            folder = Path(name) / language
            for category in CATEGORIES:
                (folder / "data" / category).mkdir(parents=True)
                for shard in range(documents // SHARD_ROWS):
                    picks = rng.integers(len(pool.sentences), size=(SHARD_ROWS, 12))
                    path = folder / "data" / category / f"{shard}.jsonl"
                    pool.joined(list(picks)).to_frame().write_ndjson(path)
            half = documents * len(CATEGORIES) // 4  # the first server has half of the work
            for case, given in {"one": [ONE], "three": [THREE], "one lost": [THREE, half]}.items():
                print(f"{language}, {case}: {asyncio.run(judged(folder, language, *given))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
