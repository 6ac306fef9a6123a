"""The published filter sets: their verdicts and speed beside datatrove's, and what they lose.

python benchmarks/filters.py DATA [MEGABYTES]

DATA holds `web/{category}/{language}/*.jsonl.zst`, datatrove's verdicts on those documents in
`expected/datatrove_filters.parquet`, and labelled documents in `domain.jsonl.zst`. Both tools are
timed on the same sample of MEGABYTES in each language. With 0, nothing is timed.
"""

import os

os.environ["POLARS_MAX_THREADS"] = "1"  # read when polars is imported

import json
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from peers import run_peer

from corpus_assets.core.context import Context
from corpus_assets.stages.published.c4 import C4
from corpus_assets.stages.published.fineweb import FineWeb
from corpus_assets.stages.published.gopher_quality import GopherQuality
from corpus_assets.stages.published.gopher_repetition import GopherRepetition

STAGES = {
    "gopher_repetition": GopherRepetition(),
    "gopher_quality": GopherQuality(),
    "c4": C4(),
    "c4_fineweb": C4(terminal_punctuation=False),
    "fineweb": FineWeb(),
    # To show how much of the loss this one rule causes.
    "any_letter_share": GopherQuality(min={"letter_token_ratio": None}),
}
# Ours takes too little time for one pass to be a steady figure, so the mean of these is taken.
PASSES = 5


def judged(name: str, language: str, texts: pl.Series) -> pl.DataFrame:
    """Each document's `reason`, and its `text` as the stage leaves it."""
    stage, context = STAGES[name], Context(Path(), None, 0, "", language)
    measured = stage.measure(texts.to_frame("text"), context)
    left = measured["text"].fill_null(texts) if "text" in measured else texts
    decided = stage.decide(measured.with_columns(chars=texts.str.len_chars()), context)
    return decided.with_columns(text=left)


def web(data: Path, language: str) -> pl.DataFrame:
    files = sorted(data.glob(f"web/*/{language}/*.jsonl.zst"))
    schema = {"id": pl.String, "text": pl.String}
    return pl.concat(pl.read_ndjson(file, schema=schema) for file in files)


def agreement(expected: pl.DataFrame, documents: dict[str, pl.DataFrame]) -> None:
    for (language, name), rows in expected.group_by("language", "filter", maintain_order=True):
        rows = rows.join(documents[language], on="id", validate="1:1")
        ours, theirs = judged(name, language, rows["text"])["reason"], rows["reason"]
        print(
            f"{language} {name}, {len(rows):,} documents: the same reason for "
            f"{ours.eq_missing(theirs).mean():.2%}, the same fate for "
            f"{(ours.is_null() == theirs.is_null()).mean():.2%}; datatrove keeps "
            f"{theirs.is_null().mean():.1%}"
        )


def speed(pairs: pl.DataFrame, documents: dict[str, pl.DataFrame], megabytes: float) -> None:
    samples = {}
    for language, table in documents.items():
        texts = table["text"].shuffle(0)
        samples[language] = texts.filter(texts.str.len_bytes().cum_sum() <= megabytes * 1e6)
    jobs = [row | {"texts": samples[row["language"]].to_list()} for row in pairs.to_dicts()]
    with tempfile.TemporaryDirectory() as scratch:
        asked, answered = Path(scratch, "jobs.json"), Path(scratch, "results.json")
        asked.write_text(json.dumps(jobs))
        run_peer("datatrove", "filters_datatrove", asked, answered)
        results = json.loads(answered.read_text())
    for (language, name), theirs in zip(pairs.rows(), results, strict=True):
        texts = samples[language]
        ours = judged(name, language, texts)  # this also loads the compiled code
        start = time.process_time()
        for _ in range(PASSES):
            judged(name, language, texts)
        seconds, size = (time.process_time() - start) / PASSES, texts.str.len_bytes().sum() / 1e6
        kept = ours["reason"].is_null() & pl.Series(theirs["reasons"], dtype=pl.String).is_null()
        same = (ours["text"] == pl.Series(theirs["texts"])).filter(kept).mean()
        print(
            f"{language} {name}: {size / seconds:.0f} MB per CPU-s, datatrove "
            f"{size / theirs['seconds']:.2f}: {theirs['seconds'] / seconds:.0f} times"
            + f"; the same text in {same:.2%} of those that both keep"
            * name.startswith("c4")
        )


def losses(labelled: pl.DataFrame) -> None:
    """The share of documents that each filter keeps on its own, and that FineWeb's four keep."""
    parts = []
    for (language,), rows in labelled.group_by("language"):
        kept = {name: judged(name, language, rows["text"])["reason"].is_null() for name in STAGES}
        cleaned = judged("c4_fineweb", language, rows["text"])["text"]
        last = judged("fineweb", language, cleaned)["reason"].is_null()
        chain = kept["gopher_repetition"] & kept["gopher_quality"] & kept["c4_fineweb"] & last
        parts.append(rows.with_columns(**kept, in_turn=chain))
    table, shares = pl.concat(parts), (pl.col(*STAGES, "in_turn").mean() * 100).round().cast(int)
    main = table.filter(pl.col("language").is_in(["chinese", "english"]))
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, tbl_formatting="MARKDOWN"):
        for title, rows, by in [
            ("good documents", table.filter("keep"), ["language"]),
            ("good documents", main.filter("keep"), ["language", "kind"]),
            ("junk", main.filter(~pl.col("keep")), ["language"]),
        ]:
            print(f"Per cent kept of {title}:", rows.group_by(by).agg(pl.len(), shares).sort(by))


def main(data: Path, megabytes: float = 3) -> None:
    expected = pl.read_parquet(data / "expected" / "datatrove_filters.parquet")
    documents = {language: web(data, language) for language in expected["language"].unique()}
    agreement(expected, documents)
    if megabytes:
        speed(
            expected.select("language", "filter").unique(maintain_order=True), documents, megabytes
        )
    losses(pl.read_ndjson(data / "domain.jsonl.zst"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
