"""The browser on a million documents, beside reading the same text with polars.

python benchmarks/browser.py FOLDER_OF_REAL_TEXT [DOCUMENTS]

Each request is the first of its kind that the server gets. A search is followed until it has a hit.
"""

import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import polars as pl
from measure import CORPUS, build, write_recipe

FILES = 8
RULES = {"min": {"chars": 200, "alnum_ratio": 0.6}, "max": {"word_rep_ratio": 0.3}}
REQUESTS = {
    "the first page": ("/", {}),
    "a reason": ("/", {"reason": "alnum_ratio_low", "page": 40}),
    "a range of a measurement": ("/", {"column": "rules.char_rep_ratio", "min": 0.1, "max": 0.11}),
    "a random sample of the kept": ("/", {"fate": "kept", "seed": 1}),
    "a common phrase": ("/", {"q": "市场"}),
    "a phrase of the last shards": ("/", {"q": "prime minister"}),
    "a rare phrase": ("/", {"q": "密封"}),
    "an id": ("/", {"q": "d77777"}),
    "a moved bound": ("/tune", {"column": "rules.chars", "value": 300}),
    "moving it again": ("/tune", {"column": "rules.chars", "value": 150}),
}


def write_corpus(real: Path, count: int, folder: Path) -> float:
    """Real texts, cut at 2,000 characters and repeated. Returns their size in MB."""
    size = 0
    for language in ("chinese", "english"):
        frames = (pl.read_ndjson(path).select("text") for path in real.glob(f"*/{language}/*.zst"))
        texts = pl.concat(frames)["text"].str.head(2000)
        (folder / language).mkdir(parents=True)
        for file in range(FILES):
            rows = count // 2 // FILES
            first = rows * (file + FILES * (language == "english"))
            numbers = pl.int_range(first, first + rows, eager=True).cast(pl.String)
            text = texts.sample(rows, with_replacement=True, seed=file) + " " + numbers
            pl.DataFrame({"id": "d" + numbers, "text": text}).write_parquet(
                folder / language / f"{file}.parquet"
            )
            size += text.str.len_bytes().cast(pl.Int64).sum()
    return size / 1e6


def fetched(address: str, form: bytes | None = None) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(address, form).read().decode()


def time_labels(address: str) -> None:
    """Labels a random page, and then finds those documents."""
    for path in re.findall(r'data-label="([^"]+)"', fetched(f"{address}/?seed=2")):
        fetched(address + path, b"mark=good")
    start = time.monotonic()
    rows = fetched(f"{address}/?label=good").count('class="entry"')
    print(f"the labelled: {time.monotonic() - start:.2f} s, {rows} documents shown")


def measure(recipe: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start = time.monotonic()
    command = [*CORPUS, "browse", str(recipe), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            print(f"starting: {time.monotonic() - start:.1f} s")
            for name, (path, query) in (
                REQUESTS | {"a phrase that is nowhere": ("/", {"q": "zqx"})}
            ).items():
                start, address = (
                    time.monotonic(),
                    f"http://127.0.0.1:{port}{path}?{urlencode(query)}",
                )
                while 'http-equiv="refresh"' in (page := fetched(address)):
                    pass
                rows = page.count('class="entry"')
                print(f"{name}: {time.monotonic() - start:.2f} s, {rows} documents shown")
            time_labels(f"http://127.0.0.1:{port}")
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            print(f"the most memory: {int(peak[1]) / 1000:,.0f} MB")
        finally:
            server.terminate()


def main(real: Path, count: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{count:,} documents, {write_corpus(real, count, folder / 'data'):,.0f} MB")
        stages = [{"rules": RULES}, {"dedup": {"by": ["text"]}}]
        recipe = write_recipe(folder, sources=["data/{language}/*.parquet"], stages=stages)
        build(recipe, "--until", "dedup", workers=2)
        measure(recipe)
        start = time.monotonic()
        every = pl.scan_parquet(folder / "data/*/*.parquet")
        every.filter(pl.col("text").str.contains("(?i)zqx")).select(pl.len()).collect()
        print(f"polars, for the phrase that is nowhere: {time.monotonic() - start:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
