"""The main text of web pages: both extractors, trafilatura and resiliparse, by F1 and by speed.

python benchmarks/extraction.py PAGES_FOLDER GOLD.jsonl

A row of the gold file has a page's `name`, `language`, `url` and `gold` text. The page is
NAME.html or NAME.html.gz anywhere in the folder. Texts are compared as bags of words, or in Chinese
of pairs of characters. The rules were tuned on the pages whose name has an even hash, so the other
half is given apart. Decoding, imports and compiling are not timed.
"""

import gzip
import hashlib
import json
import re
import sys
import time
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from corpus_assets.readers.html import extract
from corpus_assets.readers.html.charset import decoded

EXTRACTORS = {
    "careful": lambda html, url: extract(html, url, "careful").text,
    "fast": lambda html, url: extract(html, url, "fast").text,
    "trafilatura": lambda html, url: trafilatura.extract(html, url=url) or "",
    "resiliparse": lambda html, url: extract_plain_text(html, main_content=True),
}


def bag(text: str, language: str) -> Counter:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    return Counter(pairwise("".join(words)) if language == "chinese" else words)


def f1(text: str, page: dict) -> float:
    ours, gold = bag(text, page["language"]), bag(page["gold"], page["language"])
    return 2 * (ours & gold).total() / max(1, ours.total() + gold.total())


def read_pages(folder: Path, gold: Path) -> list[dict]:
    paths = {path.name.partition(".html")[0]: path for path in folder.rglob("*.html*")}
    with gold.open(encoding="utf-8") as lines:
        pages = [json.loads(line) for line in lines]
    for page in pages:
        path = paths[page["name"]]
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        html = decoded(body, None, "utf-8")
        page["html"] = html if isinstance(html, str) else ""
        page["held_out"] = hashlib.sha1(page["name"].encode()).digest()[0] % 2 == 1
    return pages


def main(folder: Path, gold: Path) -> None:
    by_language = defaultdict(list)
    for page in read_pages(folder, gold):
        by_language[page["language"]].append(page)
    print(f"{'':22}   F1  tuned  held out  pages a CPU-s")
    for name, extractor in EXTRACTORS.items():
        for language, pages in sorted(by_language.items()):
            extractor(pages[0]["html"], None)
            start, done = time.process_time(), 0
            # One pass of the fast extractor is too short to time.
            while (seconds := time.process_time() - start) < 2:
                texts = [extractor(page["html"], page.get("url")) for page in pages]
                done += len(pages)
            speed = done / seconds
            halves: tuple[list, list] = [], []
            for text, page in zip(texts, pages, strict=True):
                halves[page["held_out"]].append(f1(text, page))
            whole, tuned, held_out = (mean(x or [0]) for x in (halves[0] + halves[1], *halves))
            print(f"{name:12} {language:8} {whole:.3f}  {tuned:.3f}  {held_out:8.3f} {speed:14.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
