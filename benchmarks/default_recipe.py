"""The recipe that `corpus init --from` writes, judge and topic test included, beside a plain copy.

python benchmarks/default_recipe.py FOLDER_OF_REAL_TEXT [MEGABYTES [LANGUAGE...]]

The folder has one inside for each of some built-in categories. Each category's input is made of its
own sentences, so most of it is on topic. No path names a language, so the build has to detect it.
A quarter of the size is then built again, cut to documents of about 500 bytes.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
import yaml
from measure import build, copy_json_lines, first_build, init, ledger_of, write_recipe
from texts import LANGUAGES, Pool

from corpus_assets import open_corpus
from corpus_assets.core.categories import BUILT_IN

CATEGORIES, FILE_MB = 4, 32
SHORT_CHARS = {"chinese": 175, "english": 500}
LEAST_KEPT = 0.7


def on_topics(real: Path, scratch: Path) -> pl.DataFrame:
    """The real documents that the judge keeps."""
    names = [name for name, each in BUILT_IN.items() if each.description and (real / name).is_dir()]
    if not names:
        sys.exit(f"No folder in {real} is named for a built-in category.")
    sources = [{"path": str(real.resolve() / name), "category": name} for name in names]
    build(write_recipe(scratch, categories=names, sources=sources, stages=["judge"]))
    return pl.read_parquet(scratch / "out/export/parquet/*.parquet")


def pools_by_category(documents: pl.DataFrame, language: str) -> dict[str, Pool]:
    """Of the categories that have the most documents."""
    rows = documents.filter(language=language)
    if rows.is_empty():
        sys.exit(f"No {language} text is in a folder that is named for a built-in category.")
    largest = rows["category"].value_counts().sort("count", "category").tail(CATEGORIES)
    return {name: Pool.of(rows.filter(category=name)["text"]) for name in largest["category"]}


def write_files(pool: Pool, megabytes: float, chars: int | None, folder: Path) -> None:
    folder.mkdir(parents=True)
    size = 0
    for batch in pool.batches(float("inf")):
        texts = batch["text"].str.head(chars) if chars else batch["text"]
        sizes = texts.str.len_bytes().cast(pl.Int64)
        rows = pl.DataFrame([folder.name + batch["id"], texts], ["id", "text"])
        with (folder / f"{size // (FILE_MB * 10**6):03}.jsonl").open("ab") as file:
            rows.filter(size + sizes.cum_sum() - sizes < megabytes * 1e6).write_ndjson(file)
        if (size := size + sizes.sum()) >= megabytes * 1e6:
            return


def recipe_for(pools: dict[str, Pool], megabytes: float, chars: int | None, folder: Path) -> Path:
    for name, pool in pools.items():
        write_files(pool, megabytes / len(pools), chars, folder / "data" / name)
    recipe = init(folder / "corpus", "domain", folder / "data")
    recipe.write_text(yaml.safe_dump(yaml.safe_load(recipe.read_text()) | {"output": "out"}))
    return recipe


def verified(recipe: Path) -> str:
    ledger = ledger_of(recipe)
    scores = open_corpus(recipe).survivors("judge").select("topic_score").collect().to_series()
    tested = (scores.count() + (ledger["reason"] == "off_topic").sum()) / len(ledger)
    kept = ledger["kept"].mean()
    if min(tested, kept) < LEAST_KEPT:
        sys.exit(f"The topic test saw only {tested:.0%} of the documents, or {kept:.0%} were kept.")
    return f"{len(ledger):,} documents, {tested:.0%} tested for their topic, {kept:.0%} kept"


def measure(
    title: str, pools: dict[str, Pool], megabytes: float, chars: int | None, scratch: Path
) -> None:
    small, whole = (
        recipe_for(pools, size, chars, scratch / str(size)) for size in (megabytes / 20, megabytes)
    )
    if not chars:
        first_build(small)  # compiles the kernels, once for an installation
    start, one = first_build(small), first_build(whole)
    print(f"{title}, {megabytes:g} MB: {verified(whole)}")
    print(f"  {one}: {megabytes / one.cpu:.1f} MB a CPU-second; a twentieth of it: {start}")
    added, (copying, _) = (
        (one.cpu - start.cpu) * 20 / 19,
        copy_json_lines(whole.parents[1] / "data"),
    )
    print(
        f"  an added megabyte: {megabytes / added:.1f} MB a CPU-second, "
        f"{added / copying:.1f} times copying, which takes {copying:.2f} CPU-s"
    )
    if not chars:
        two = first_build(whole, 2)
        print(f"  two workers: {two}: {one.wall / two.wall:.2f} times as fast")
    shutil.rmtree(scratch)


def main(real: Path, megabytes: float = 500, *languages: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        documents, scratch = on_topics(real, Path(name, "real")), Path(name, "job")
        for language in languages or LANGUAGES:
            pools = pools_by_category(documents, language)
            measure(language, pools, megabytes, None, scratch)
            measure(f"{language}, short", pools, megabytes / 4, SHORT_CHARS[language], scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:3]), *sys.argv[3:])
