"""`corpus build` beside datatrove and Data-Juicer: rules, exact and near dedup, and ms-swift rows.

python benchmarks/end_to_end.py FOLDER_OF_REAL_TEXT [MEGABYTES]

Both peers run on a twentieth of the input and on next to none, which tells the faster. That one
then runs on all of it.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from measure import Cost, copy_json_lines, first_build, ledger_of, store_mb, write_recipe
from peers import run_peer
from texts import CATEGORIES, Pool, pools, write_corpus

PEERS = {"datatrove": "build_datatrove", "Data-Juicer": "build_data_juicer"}
# Loose, so that most of the text goes through every step.
RULES = {
    "min": {"chars": 80, "alnum_ratio": 0.6},
    "max": {"special_char_ratio": 0.6, "char_rep_ratio": 0.2, "word_rep_ratio": 0.5},
}
LEAST_AGREEMENT = 0.97


@dataclass(frozen=True)
class Job:
    recipe: Path
    language: str
    families: pl.DataFrame

    @classmethod
    def of(cls, pool: Pool, language: str, megabytes: float, folder: Path) -> "Job":
        recipe = write_recipe(
            folder,
            languages=[language],
            categories=CATEGORIES,
            sources=[{"path": "data/{category}/*.jsonl", "language": language}],
            stages=[{"rules": RULES}, "dedup"],
            exports=["ms_swift"],
        )
        return cls(recipe, language, write_corpus(pool, megabytes, folder / "data"))

    @property
    def data(self) -> Path:
        return self.recipe.parent / "data"

    def by_peer(self, peer: str) -> tuple[Cost, pl.Series]:
        """With the ids that it exported."""
        (work := self.recipe.parent / peer).mkdir()
        job = {"language": self.language, "data": str(self.data), "work": str(work)} | RULES
        (work / "job.json").write_text(json.dumps(job))
        cost = run_peer(peer, PEERS[peer], work / "job.json", HF_HUB_OFFLINE="1")
        files = [path for path in work.glob("export/*.jsonl") if "stats" not in path.name]
        ids = pl.scan_ndjson(files).select("id").collect()["id"]
        shutil.rmtree(work)
        return cost, ids

    def exported(self) -> pl.Series:
        """Our rows have no id, so the ledger gives them, once the text's length bears it out."""
        ids = ledger_of(self.recipe).filter("kept")["id"]
        kept = pl.scan_ndjson(self.data / "*/*.jsonl").filter(pl.col("id").is_in(ids.implode()))
        rows = pl.scan_ndjson(self.recipe.parent / "out/export/ms_swift_pretrain/*.jsonl")
        written = rows.select(text=pl.col("messages").list.first().struct["content"])
        size = pl.col("text").str.len_bytes().cast(pl.Int64).sum()
        if kept.select(size).collect().item() != written.select(size).collect().item():
            sys.exit("The export does not hold what the ledger says.")
        return ids

    def agreement(self, peer: str, theirs: pl.Series) -> str:
        """Which of two copies survives is each tool's choice, so it counts a family's survivors."""
        ours, others = (pl.col("id").is_in(i.implode()).sum() for i in (self.exported(), theirs))
        share = self.families.group_by("family").agg(same=ours == others)["same"].mean()
        if share < LEAST_AGREEMENT:
            sys.exit(f"{peer} agrees with us on only {share:.1%} of the documents.")
        return f"agrees on {share:.1%}"


def compare(pool: Pool, language: str, megabytes: float, scratch: Path) -> None:
    sizes = 0.1, megabytes / 20, megabytes
    tiny, small, whole = (Job.of(pool, language, mb, scratch / str(mb)) for mb in sizes)
    first_build(tiny.recipe)  # compiles the kernels, once for an installation
    start = first_build(small.recipe)
    print(f"{language}, {sizes[1]:g} MB: {start}")
    forecast = {}
    for peer in PEERS:
        fixed, (cost, ids) = tiny.by_peer(peer)[0].cpu, small.by_peer(peer)
        forecast[peer] = fixed + 20 * (cost.cpu - fixed)
        print(f"  {peer}: {cost}, {fixed:.1f} CPU-s of it to start; {small.agreement(peer, ids)}")

    one, two = (first_build(whole.recipe, workers) for workers in (1, 2))
    copying, parquet_mb = copy_json_lines(whole.data)
    added = (one.cpu - start.cpu) * 20 / 19
    print(f"{language}, {megabytes:g} MB in {len(whole.families):,} documents: {one}")
    print(
        f"  an added megabyte: {added / copying:.2f} times copying, which takes {copying:.1f} CPU-s"
    )
    print(f"  two workers: {two}: {one.wall / two.wall:.2f} times as fast")
    print(f"  the store: {store_mb(whole.recipe) / parquet_mb:.2f} times that copy's size")
    faster = min(forecast, key=forecast.get)
    cost, ids = whole.by_peer(faster)
    print(
        f"  {faster}: {cost}: {cost.cpu / one.cpu:.1f} times ours; {whole.agreement(faster, ids)}"
    )


def main(real: Path, megabytes: float = 500) -> None:
    with tempfile.TemporaryDirectory() as name:
        for language, pool in pools(real, Path(name)).items():
            compare(pool, language, megabytes, Path(name) / language)
            shutil.rmtree(Path(name) / language)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
