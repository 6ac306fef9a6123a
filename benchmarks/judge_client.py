"""How full the judge's client keeps a stand-in server that takes 200 ms a reply, 256 at a time.

python benchmarks/judge_client.py FOLDER_OF_REAL_TEXT [DOCUMENTS_A_PARTITION]
"""

import asyncio
import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from aiohttp import web
from measure import first_build, write_recipe
from texts import CATEGORIES, pools

SLOTS, SECONDS = 256, 0.2
SHARD_ROWS = 1000
VERDICT = {"keep": True, "quality": "high", "content_type": "news", "reason": "", "issue_tags": []}
REPLY = {"choices": [{"message": {"content": json.dumps(VERDICT)}, "finish_reason": "stop"}]}


def in_use(starts: list[float]) -> float:
    """From the first request to the last reply. A late timer does not count as use."""
    return len(starts) * SECONDS / (SLOTS * (max(starts) + SECONDS - min(starts)))


async def judged(folder: Path, language: str) -> dict[str, list[float]]:
    """When each request got its slot, by its rubric, which is to say by partition."""
    starts, slots = defaultdict(list), asyncio.Semaphore(SLOTS)

    async def complete(request: web.Request) -> web.Response:
        rubric = (await request.json())["messages"][0]["content"]
        async with slots:
            starts[rubric].append(time.monotonic())
            await asyncio.sleep(SECONDS)
        return web.json_response(REPLY)

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    await (server := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(server, "127.0.0.1", 0, backlog=1024).start()
    recipe = write_recipe(
        folder,
        languages=[language],
        categories=CATEGORIES,
        sources=[{"path": "data/{category}/*.jsonl", "language": language}],
        stages=[
            {"judge": {"backend": "vllm", "url": f"http://127.0.0.1:{server.addresses[0][1]}"}}
        ],
    )
    await asyncio.to_thread(first_build, recipe, 2)
    await server.cleanup()
    return starts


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
            starts = list(asyncio.run(judged(folder, language)).values())
            every = [start for each in starts for start in each]
            print(
                f"{language}, {len(every):,} requests in shards of {SHARD_ROWS:,}: "
                f"{in_use(every):.1%} of the slots in use over {len(starts)} partitions"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
