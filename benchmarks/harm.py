"""What each editing stage takes from good text, and how much planted furniture it finds.

python benchmarks/harm.py FILE_OR_FOLDER... [--stage NAME] [--show 100] [--seed 0]

It reads text and Markdown files whole, and the rows of JSON Lines unless their `keep` is false.
`--show` prints a random sample of the stage's removals or masks, to be read and labelled.
"""

import argparse
import ast
import json
import random
import re
import warnings
from pathlib import Path

import polars as pl
from planted import recall

from corpus_assets.core.context import Context
from corpus_assets.readers.registry import format_of
from corpus_assets.readers.streams import open_bytes
from corpus_assets.stages.anachronisms import Anachronisms
from corpus_assets.stages.clean_book import CleanBook
from corpus_assets.stages.clean_markdown import CleanMarkdown
from corpus_assets.stages.dedup import paragraphs
from corpus_assets.stages.redact import Redact
from corpus_assets.stages.strip_footers import StripFooters
from corpus_assets.stages.tokens import FOUND_ONLY
from corpus_assets.stages.truncate import Truncate

PLACEHOLDER = r"\[(?:EMAIL|PHONE|IP|ID)\]"


def repeated_paragraphs(documents, _):
    seen, repeats = set(), []
    for joined in paragraphs.hashes(documents["text"], 30):
        hashes = [joined[at : at + 8] for at in range(0, len(joined), 8)]
        repeats.append([n for n, each in enumerate(hashes) if each in seen or seen.add(each)])
    numbers = pl.Series([each or None for each in repeats], dtype=pl.List(pl.UInt32))
    return paragraphs.without(documents["text"], numbers, 30)


CONTEXT = Context(Path(), None, 0, "", "english")
STAGES = {
    "clean_book": CleanBook().measure,
    "clean_markdown": CleanMarkdown().measure,
    "strip_footers": StripFooters().measure,
    "anachronisms": Anachronisms().measure,
    "paragraph": repeated_paragraphs,
    "redact": Redact().measure,
    "truncate": Truncate().measure,
}


def read(paths):
    for path in sorted(file for each in paths for file in [each, *each.rglob("*")]):
        if path.is_file() and format_of(path) in ("text", "jsonl"):
            content = open_bytes(path).read().decode(errors="replace")
            if format_of(path) == "text":
                yield path.name, content
                continue
            rows = map(json.loads, content.rstrip("\n").split("\n"))
            yield from ((str(row["id"]), row["text"]) for row in rows if row.get("keep", True))


def is_python(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            return any(not isinstance(each, ast.Expr) for each in ast.parse(text).body)
        except (SyntaxError, ValueError):
            return False


def masks(before, after):
    for old, new in zip(before.split("\n"), after.split("\n"), strict=True):
        parts = re.split(PLACEHOLDER, new)
        match = old != new and re.fullmatch("(.+?)".join(map(re.escape, parts)), old, re.S)
        for start, end in match.regs[1:] if match else []:
            yield "mask", old[start:end], f"{old[max(0, start - 50) : start]} […] {old[end:][:30]}"


def removals(name, before, row):
    if name == "redact":
        return list(masks(before, row["text"] or before))
    entries = [each for each in row.get("audit", []) if not re.match(FOUND_ONLY, each["kind"])]
    return [(each["kind"], each["text"], each["context"]) for each in entries]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--stage", action="append", choices=STAGES)
    parser.add_argument("--show", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    documents = pl.DataFrame(list(read(given.paths)), ["id", "text"], orient="row")
    python = pl.Series([is_python(text) for text in documents["text"]])
    chars = documents["text"].str.len_chars()
    print(f"{len(documents):,} documents, {chars.sum():,} characters, {python.sum()} of Python")
    for name in given.stage or STAGES:
        table = STAGES[name](documents, CONTEXT)
        rows = zip(documents.iter_rows(), table.iter_rows(named=True), strict=True)
        found = [(id, *each) for (id, text), row in rows for each in removals(name, text, row)]
        after = table["text"].fill_null(documents["text"])
        held = {c: table[c].sum() for c in ("flagged", "damaged") if c in table}
        print(
            f"{name}: {len(found):,} removals, {table['text'].count():,} documents changed, "
            f"{1 - after.str.len_chars().sum() / chars.sum():.2%} of the characters, {held}, "
            f"{sum(map(is_python, after.filter(python)))} of Python still parse; "
            f"planted and found: {recall(name, STAGES[name], documents['text'])}"
        )
        for id, kind, text, context in random.Random(given.seed).sample(
            found, min(given.show, len(found))
        ):
            print(f"{id[:16]} {kind} {text[:110]!r} ‖ {context[:130]!r}")


if __name__ == "__main__":
    main()
