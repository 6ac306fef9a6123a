"""The `web` template beside datatrove: English pages from a WARC file to tokens.

python benchmarks/crawl.py FOLDER_OF_HTML_GZ_FILES [PAGES]

The pages are repeated until there are enough. In each round the words of their text are spelt
with other consonants, so that dedup and the tokenizer have as much to do as in a real crawl.
"""

import gzip
import json
import random
import re
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import polars as pl
import yaml
from measure import first_build, ledger_of, write_recipe
from peers import run_peer

from corpus_assets.cli import TEMPLATES

TEXT = re.compile(rb"(<(script|style)\b.*?</\2>|<[^>]*>|&\w+;)|(?<=[a-z]{4})[a-z]+", re.S)
CONSONANTS = b"bcdfglmnprstvw"


def respelt(page: bytes, round: int) -> bytes:
    """Only the ends of long words change, so stop words and all lengths stay as they were."""
    others = bytes(random.Random(round).sample(CONSONANTS, len(CONSONANTS)))
    table = bytes.maketrans(CONSONANTS, others if round else CONSONANTS)
    return TEXT.sub(lambda match: match[1] or match[0].translate(table), page)


def write_crawl(pages: list[bytes], count: int, path: Path) -> None:
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        for number, page in enumerate(islice(cycle(pages), count)):
            block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
            block += respelt(page, number // len(pages))
            head = (
                f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:page:{number}>\r\n"
                f"WARC-Target-URI: https://site.example/{number}\r\n"
                "WARC-Date: 2025-01-01T00:00:00Z\r\nWARC-Identified-Payload-Type: text/html\r\n"
                f"Content-Type: application/http\r\nContent-Length: {len(block)}\r\n\r\n"
            )
            file.write(gzip.compress(head.encode() + block + b"\r\n\r\n", 6))


def recipe_for(folder: Path, extractor: str) -> Path:
    template = yaml.safe_load((TEMPLATES / "web" / "recipe.yaml").read_text())
    return write_recipe(
        folder,
        languages=["english"],
        tokenizer=template["tokenizer"],
        sources=[{"path": "data/*.warc.gz", "extractor": extractor}],
        stages=[stage for stage in template["stages"] if "language_id" not in stage],
        exports=template["exports"],
    )


def main(real: Path, count: int = 3000) -> None:
    pages = [gzip.decompress(path.read_bytes()) for path in sorted(real.glob("*.html.gz"))]
    with tempfile.TemporaryDirectory() as name:
        warm, folder = Path(name, "warm"), Path(name, "whole")
        write_crawl(pages, 20, warm / "data" / "a.warc.gz")
        first_build(recipe_for(warm, "careful"))  # compiles the kernels, once for an installation
        write_crawl(pages, count, folder / "data" / "a.warc.gz")

        job = {
            "data": str(folder / "data"),
            "work": str(folder / "peer"),
            "tokenizer": "openai-community/gpt2",
        }
        (folder / "job.json").write_text(json.dumps(job))
        peer = run_peer("datatrove", "crawl_datatrove", folder / "job.json")
        rows = [json.loads(line) for path in folder.glob("peer/export/*") for line in path.open()]
        theirs = {row["metadata"]["url"] for row in rows}
        chars = sum(len(row["text"]) for row in rows)
        print(f"{count:,} pages. datatrove: {peer}; kept {len(rows):,}, {chars:,} characters")
        for extractor in ("careful", "fast"):
            cost = first_build(recipe := recipe_for(folder, extractor))
            kept = pl.read_parquet(folder / "out/export/parquet/*.parquet")
            same = ledger_of(recipe).select(pl.col("id").is_in(theirs) == pl.col("kept"))
            print(
                f"{extractor}: {cost}, {peer.cpu / cost.cpu:.1f} times as fast; "
                f"kept {len(kept):,}, {kept['text'].str.len_chars().sum():,} characters; "
                f"the same fate for {same.mean().item():.0%}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
