"""Trains on raw text and on each template's corpus: `python benchmarks/templates.py FOLDER`.

FOLDER has `web/CATEGORY/LANGUAGE/*.jsonl.zst`, `labels.jsonl` with the `quality` of some of those
pages, and `domain.jsonl.zst`: other documents, each with `keep`. The raw text is the pages, the
junk documents and half of the good ones. The models are scored on good pages and good documents.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl
import yaml
from comparison import LANGUAGES, compared, show

from corpus_assets.cli import TEMPLATES
from corpus_assets.text.hashes import hashes_of

SEEDS, PAGES = 30, 150
SELECT = [
    {"score": {"name": "fit", "like": "seeds.parquet"}},
    {"select": {"by": "fit", "top": 0.3}},
]


def write_texts(data: Path, language: str, folder: Path) -> None:
    files = sorted(data.glob(f"web/*/{language}/*.jsonl.zst"))
    pages = pl.concat(pl.read_ndjson(path).select("id", "text") for path in files)
    labels = pl.read_ndjson(data / "labels.jsonl").filter("keep", quality="high")
    good = pages.filter(pl.col("id").is_in(labels["id"].implode()))
    good = good.sort(hashes_of(good["id"]))[:PAGES]
    others = pl.read_ndjson(data / "domain.jsonl.zst").filter(language=language)
    others = others.sort(hashes_of(others["id"]))
    aside = others.filter("keep")[::2]
    tables = {
        "pages": good,
        "seeds": aside[:SEEDS],
        "documents": aside[SEEDS:],
        "raw": pl.concat([pages, others.join(aside, on="id", how="anti").select("id", "text")]),
    }
    for name, table in tables.items():
        table.select("id", "text").write_parquet(folder / f"{name}.parquet")


def write_recipe(template: str, language: str, folder: Path, more: list) -> None:
    """The template's stages, without the overrides that name its own sample."""
    stages = yaml.safe_load((TEMPLATES / template / "recipe.yaml").read_text())["stages"]
    for settings in (s for each in stages if isinstance(each, dict) for s in each.values()):
        overrides = settings.get("overrides", [])
        settings["overrides"] = [each for each in overrides if [*each["where"]] == ["language"]]
    sources = [{"path": "raw.parquet", "language": language}]
    recipe = {"name": template, "sources": sources, "stages": stages + more}
    (folder / f"{template}.yaml").write_text(yaml.safe_dump(recipe))


def main(data: Path, seeds: int, workers: int) -> None:
    for language in LANGUAGES:
        with tempfile.TemporaryDirectory() as name:
            write_texts(data, language, folder := Path(name))
            for template, more in {"domain": SELECT, "industry": [], "web": []}.items():
                write_recipe(template, language, folder, more)
            arms = ["domain.yaml:documents", "domain.yaml:dedup", "domain.yaml:select"]
            files = ["pages.parquet", "documents.parquet"]
            result = compared(
                folder, [*arms, "industry.yaml", "web.yaml"], files, workers, seeds=seeds
            )
            show(language, result)
            for file, verdict in result["eval"].items():
                for each in verdict["differences"]:
                    if arms[0] in (each["lower"], each["higher"]):
                        print(f"  against raw text, {file}: {each}")
            print(f"  {result['arms']}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=2)
    main(**vars(parser.parse_args()))
