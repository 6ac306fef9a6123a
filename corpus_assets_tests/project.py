"""A user's folder, with a recipe and its sources, and ways to build it and read the result."""

import json
import random
import subprocess
import sys

import polars as pl
import yaml

from corpus_assets.build.driver import build_steps
from corpus_assets.cli import main
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import pipeline_of

CORPUS = [sys.executable, "-m", "corpus_assets.cli"]


def english(seed, words=60):
    """Seeded nonsense words: no two seeds give similar texts."""
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghiklmnoprstu", k=5)) for _ in range(words))


def chinese(seed, chars=300):
    rng = random.Random(seed)
    return "".join(chr(rng.randrange(0x4E00, 0x6000)) for _ in range(chars))


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "recipe.yaml"
        self.output = folder / "out"
        self.export = self.output / "export"

    def write(self, name, content):
        """Bytes, text, or rows for JSON Lines. A row may be just its text."""
        if isinstance(content, list):
            rows = [{"text": row} if isinstance(row, str) else row for row in content]
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def recipe(self, *stages, **keys):
        """Unless told otherwise, one partition that reads all of `data/`."""
        defaults = {"name": "test", "output": "out", "languages": ["english"], "sources": ["data"]}
        content = defaults | {"stages": list(stages)} | keys
        self.write("recipe.yaml", yaml.safe_dump(content, allow_unicode=True, sort_keys=False))
        return self

    def pipeline(self):
        pipeline = pipeline_of(load_recipe(self.path))
        pipeline.check()
        return pipeline

    def build(self, workers=1, until=None):
        """By the driver of `corpus build`, but with no history kept, which costs seconds a build.
        `ran` lists the steps that had work."""
        pipeline, self.ran = self.pipeline(), []

        def run(build):
            for step in build.steps:
                for outcome in build.run(step):
                    self.ran.append((step.name, outcome.partition and str(outcome.partition)))

        steps = pipeline.wanted
        steps = steps[: steps.index(pipeline.step(until)) + 1] if until else steps
        build_steps(pipeline, steps, run, workers=workers)
        return self

    def corpus(self, command, *arguments):
        return main([*command.split(), str(self.path), *arguments])

    def start(self, command, *arguments, **options):
        return subprocess.Popen([*CORPUS, command, str(self.path), *arguments], **options)

    def manifest(self, name, partition=0):
        pipeline = self.pipeline()
        step = pipeline.step(name)
        return pipeline.state(step, step.partitions[partition]).manifest

    def check(self, step, name, partition=0):
        return next(each for each in self.manifest(step, partition).checks if each.name == name)

    @property
    def ledger(self):
        return pl.read_parquet(self.export / "ledger" / "*.parquet")

    @property
    def reasons(self):
        return self.ledger["reason"].to_list()

    @property
    def kept(self):
        """The exported documents, in source order."""
        rows = pl.read_parquet(self.export / "parquet" / "*.parquet")
        places = {id: place for place, id in enumerate(self.ledger["id"])}
        return rows.sort(pl.col("id").replace_strict(places)) if len(rows) else rows

    @property
    def texts(self):
        return self.kept["text"].to_list()

    def rows(self, folder):
        paths = sorted((self.export / folder).glob("*.jsonl"))
        return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]

    def exported_bytes(self):
        files = filter(lambda path: path.is_file(), self.export.rglob("*"))
        return {str(path.relative_to(self.export)): path.read_bytes() for path in files}
