"""A user's folder, with a recipe and its sources, and ways to build it and read the result."""

import json
import random
import subprocess
import sys
from contextlib import closing

import polars as pl
import yaml

from corpus_assets.cli import main
from corpus_assets.engine import engine_named
from corpus_assets.judge.session import JudgeSession
from corpus_assets.recipe.load import load_recipe
from corpus_assets.steps.base import Runtime
from corpus_assets.steps.pipeline import Pipeline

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
        pipeline = Pipeline(load_recipe(self.path))
        pipeline.check()
        return pipeline

    def build(self, workers=1, until=None):
        """Every step that can run, without Dagster. `ran` lists those that had work."""
        pipeline, self.ran = self.pipeline(), []
        with (
            closing(engine_named(pipeline.recipe.engine, workers)) as engine,
            JudgeSession() as judges,
        ):
            for step in pipeline.wanted:
                for partition in step.partitions:
                    if pipeline.held_up_by(step, partition):
                        continue
                    if not pipeline.state(step, partition).done:
                        self.ran.append((step.name, partition and str(partition)))
                        pipeline.materialize(step, partition, Runtime(engine, judges))
                if step.name == until:
                    break
        return self

    def corpus(self, command, *arguments):
        return main([command, str(self.path), *arguments])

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
