"""The `web` template's filters and dedup beside datatrove's, from JSON Lines to JSON Lines.

python benchmarks/web_recipe.py FOLDER_OF_REAL_TEXT [MEGABYTES [LANGUAGE...]]

datatrove's language filter needs a download, so it is left out on its side, and still counted on
ours. Each tool's fixed cost is that of next to no input. Our time for MEGABYTES is mostly that, so
our added megabyte is taken from ten times as much.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import yaml
from measure import Cost, first_build, ledger_of, write_recipe
from peers import run_peer
from texts import LANGUAGES, Pool, pools, write_corpus

from corpus_assets.cli import TEMPLATES

TINY_MB, LEAST_AGREEMENT = 0.05, 0.95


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
            sources=[{"path": "data/*/*.jsonl", "language": language}],
            stages=yaml.safe_load((TEMPLATES / "web" / "recipe.yaml").read_text())["stages"],
            exports=["raw_text"],
        )
        return cls(recipe, language, write_corpus(pool, megabytes, folder / "data"))

    def by_peer(self) -> tuple[Cost, list[str]]:
        """With the ids that it exported."""
        folder = self.recipe.parent
        job = {
            "language": self.language,
            "data": str(folder / "data"),
            "work": str(folder / "peer"),
        }
        (folder / "job.json").write_text(json.dumps(job))
        cost = run_peer("datatrove", "web_datatrove", folder / "job.json", HF_HUB_OFFLINE="1")
        files = folder.glob("peer/export/*.jsonl")
        return cost, [json.loads(line)["id"] for f in files for line in f.read_bytes().splitlines()]

    def agreement(self, theirs: list[str]) -> str:
        """Which of two copies survives is each tool's choice, so it counts a family's survivors."""
        ours = ledger_of(self.recipe).filter("kept")["id"].to_list()
        same = pl.col("id").is_in(ours).sum() == pl.col("id").is_in(theirs).sum()
        share = self.families.group_by("family").agg(same=same)["same"].mean()
        if share < LEAST_AGREEMENT:
            sys.exit(f"datatrove agrees with us on only {share:.1%} of the documents.")
        return f"we keep {len(ours):,} and datatrove {len(theirs):,}; they agree on {share:.1%}"


def compare(pool: Pool, language: str, megabytes: float, scratch: Path) -> None:
    sizes = TINY_MB, megabytes, 10 * megabytes
    tiny, whole, large = (Job.of(pool, language, mb, scratch / str(mb)) for mb in sizes)
    first_build(tiny.recipe)  # compiles the kernels, once for an installation
    fixed, ours, more = (first_build(job.recipe) for job in (tiny, whole, large))
    (their_fixed, _), (theirs, ids) = tiny.by_peer(), whole.by_peer()
    our_speed = (sizes[2] - TINY_MB) / (more.cpu - fixed.cpu)
    their_speed = (megabytes - TINY_MB) / (theirs.cpu - their_fixed.cpu)
    print(f"{language}, {megabytes:g} MB in {len(whole.families):,} documents")
    print(f"  {whole.agreement(ids)}")
    print(f"  ours: {ours}, {fixed.cpu:.1f} CPU-s of it to start; {sizes[2]:g} MB: {more}")
    print(f"  datatrove, with no language filter: {theirs}, {their_fixed.cpu:.1f} CPU-s to start")
    print(f"  the whole command: {theirs.cpu / ours.cpu:.1f} times as fast")
    print(
        f"  an added megabyte: {our_speed:.1f} against {their_speed:.2f} MB a CPU-second, "
        f"{our_speed / their_speed:.1f} times as fast"
    )


def main(real: Path, megabytes: float = 50, *languages: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        found = pools(real, Path(name))
        for language in languages or LANGUAGES:
            compare(found[language], language, megabytes, Path(name) / language)
            shutil.rmtree(Path(name) / language)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:3]), *sys.argv[3:])
