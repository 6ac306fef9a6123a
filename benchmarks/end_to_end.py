"""`corpus build` beside datatrove and Data-Juicer: rules, exact and near dedup, and ms-swift rows.

python benchmarks/end_to_end.py FOLDER_OF_REAL_TEXT [MEGABYTES] [--runs N] [--published] [--peer P]

Both peers run on a twentieth of the input and on next to none, which tells the faster. That one
then runs on all of it. `--peer datatrove` leaves the other out, and `--peer none` both.
`--published` takes the bounds of the `industry` template, which drop most of this text as too long.
With several runs, each ratio is the median of the runs' own ratios.
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import polars as pl
import yaml
from measure import Cost, copy_json_lines, first_build, ledger_of, store_mb, write_recipe
from peers import run_peer
from texts import CATEGORIES, Pool, pools, write_corpus

from corpus_assets.cli import TEMPLATES
from corpus_assets.core.columns import COMPUTED

PEERS = {"datatrove": "build_datatrove", "Data-Juicer": "build_data_juicer"}
# Loose, so that most of the text goes through every step.
RULES = {
    "min": {"chars": 80, "alnum_ratio": 0.6},
    "max": {"special_char_ratio": 0.6, "char_rep_ratio": 0.2, "word_rep_ratio": 0.5},
}
LEAST_AGREEMENT = 0.97


def published_rules(language: str) -> dict:
    """Without the bounds on scores that only a source could supply."""
    rules = yaml.safe_load((TEMPLATES / "industry/recipe.yaml").read_bytes())["stages"][0]["rules"]
    layers = [
        rules,
        *(each for each in rules["overrides"] if each["where"] == {"language": language}),
    ]
    return {
        side: {
            name: bound for each in layers for name, bound in each[side].items() if name in COMPUTED
        }
        for side in ("min", "max")
    }


@dataclass(frozen=True)
class Job:
    recipe: Path
    language: str
    families: pl.DataFrame
    rules: dict = field(default_factory=lambda: RULES)

    @classmethod
    def of(
        cls, pool: Pool, language: str, megabytes: float, folder: Path, rules: dict = RULES
    ) -> "Job":
        recipe = write_recipe(
            folder,
            languages=[language],
            categories=CATEGORIES,
            sources=[{"path": "data/{category}/*.jsonl", "language": language}],
            stages=[{"rules": rules}, "dedup"],
            exports=["ms_swift"],
        )
        return cls(recipe, language, write_corpus(pool, megabytes, folder / "data"), rules)

    @property
    def data(self) -> Path:
        return self.recipe.parent / "data"

    def from_one_file(self) -> Path:
        """The recipe of the same job, with all the documents in one file and one partition."""
        keys = json.loads(self.recipe.read_text())
        keys |= {"categories": ["general"], "sources": ["all.jsonl"]}
        recipe = write_recipe(self.recipe.parent / "one_file", **keys)
        with recipe.with_name("all.jsonl").open("wb") as file:
            file.writelines(path.read_bytes() for path in sorted(self.data.rglob("*.jsonl")))
        return recipe

    def by_peer(self, peer: str) -> tuple[Cost, pl.Series]:
        """With the ids that it exported."""
        (work := self.recipe.parent / peer).mkdir()
        job = {"language": self.language, "data": str(self.data), "work": str(work)} | self.rules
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


def fastest(peers: list[str], tiny: Job, small: Job) -> str | None:
    forecast = {}
    for peer in peers:
        fixed, (cost, ids) = tiny.by_peer(peer)[0].cpu, small.by_peer(peer)
        forecast[peer] = fixed + 20 * (cost.cpu - fixed)
        print(f"  {peer}: {cost}, {fixed:.1f} CPU-s of it to start; {small.agreement(peer, ids)}")
    return min(forecast, key=forecast.get, default=None)


def one_run(small: Job, whole: Job, peer: str | None) -> dict[str, float]:
    start = first_build(small.recipe)
    one, two = (first_build(whole.recipe, workers) for workers in (1, 2))
    copying, parquet_mb = copy_json_lines(whole.data)
    print(f"  one worker: {one}; two workers: {two}; the plain copy: {copying:.1f} CPU-s")
    alone = whole.from_one_file()
    one_alone, two_alone = (first_build(alone, workers) for workers in (1, 2))
    shutil.rmtree(alone.parent)
    ratios = {
        "an added megabyte over copying it": (one.cpu - start.cpu) * 20 / 19 / copying,
        "the speed of two workers over one": one.wall / two.wall,
        "the same from one file": one_alone.wall / two_alone.wall,
        "the store's size over the copy's": store_mb(whole.recipe) / parquet_mb,
    }
    if peer:
        cost, ids = whole.by_peer(peer)
        print(f"  {peer}: {cost}; {whole.agreement(peer, ids)}")
        ratios[f"{peer}'s CPU time over ours"] = cost.cpu / one.cpu
    return ratios


def compare(pool: Pool, language: str, scratch: Path, options: argparse.Namespace) -> None:
    rules = published_rules(language) if options.published else RULES
    sizes = 0.1, options.megabytes / 20, options.megabytes
    tiny, small, whole = (
        Job.of(pool, language, mb, scratch / str(place), rules) for place, mb in enumerate(sizes)
    )
    first_build(tiny.recipe)  # compiles the kernels, once for an installation
    print(f"{language}, {sizes[1]:g} MB: {first_build(small.recipe)}")
    peer = fastest([each for each in PEERS if options.peer in (each, None)], tiny, small)
    print(f"{language}, {sizes[2]:g} MB in {len(whole.families):,} documents:")
    runs = [one_run(small, whole, peer) for _ in range(options.runs)]
    for name in runs[0]:
        ratios = [run[name] for run in runs]
        each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"  {name}: {median(ratios):.2f}" + f" ({each})" * (len(runs) > 1), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("real", type=Path)
    parser.add_argument("megabytes", type=float, nargs="?", default=500)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--published", action="store_true")
    parser.add_argument("--peer", choices=[*PEERS, "none"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for language, pool in pools(options.real, Path(name)).items():
            compare(pool, language, Path(name) / language, options)
            shutil.rmtree(Path(name) / language)


if __name__ == "__main__":
    main()
