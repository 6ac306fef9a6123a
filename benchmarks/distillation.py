"""Measures the distilled judge: `python benchmarks/distillation.py LABELS.jsonl`.

The labels are the source, and a loopback server answers from them. A label has `id`, `text`,
`language`, `keep`, `quality` and `issue`. Each seed is a build of its own, without Dagster.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import polars as pl

from corpus_assets.llm.rubric import excerpt, fenced
from corpus_assets.models.quality import QualityModel
from corpus_assets.models.student import student_in
from corpus_assets_tests.fake_vllm import FakeVllm, verdict
from corpus_assets_tests.project import Project

AGREEMENT, LEAST_SAVED = 0.95, 0.25


def build(labels: pl.DataFrame, seed: int, folder: Path) -> tuple[float, float]:
    """The share of calls saved, and the share of documents whose fate is their label's."""
    answers = {
        fenced(excerpt(text, 3000)): verdict(keep, quality, [issue] if issue else [])
        for text, keep, quality, issue in labels.select("text", "keep", "quality", "issue").rows()
    }
    project = Project(folder)
    project.write("labels.jsonl", labels.select("id", "text", "language").to_dicts())
    with FakeVllm() as server:
        server.answer = answers.__getitem__
        project.recipe(
            server.stage(topic=False, concurrency=8, distill={"agreement": AGREEMENT}),
            languages=labels["language"].unique().sort().to_list(),
            sources=[{"path": "labels.jsonl", "language": {"column": "language"}}],
            seed=seed,
        ).build()
        saved = 1 - len(server.requests) / len(labels)
    fates = project.ledger.join(labels.select("id", "keep"), on="id")
    agrees = (pl.col("kept") == pl.col("keep")).mean()
    each = fates.group_by("language").agg(agrees).sort("language").rows()
    agreement = fates.select(agrees).item()
    print(
        f"  seed {seed}: {saved:.1%} of calls saved at {agreement:.1%} agreement "
        f"({', '.join(f'{name} {share:.1%}' for name, share in each)})",
        flush=True,
    )
    return saved, agreement


def shuffled(labels: pl.DataFrame, seed: int) -> pl.DataFrame:
    order = random.Random(seed).sample(range(len(labels)), len(labels))
    return labels.with_columns(pl.col("keep", "quality", "issue").gather(order))


def measure_speed(labels: pl.DataFrame, exported: Path) -> None:
    model, table = QualityModel.load(exported), pl.read_parquet(exported)
    for language in model.languages:
        texts = pl.concat([labels.filter(language=language)["text"]] * 10)
        student = student_in(table, language, "general")
        start = time.process_time()
        model.score(texts, language)
        middle = time.process_time()
        student.opinions(texts, "general", only_high=False)
        print(
            f"  {language}: {len(texts) / (middle - start):,.0f} documents a CPU-second for "
            f"quality; {len(texts) / (time.process_time() - middle):,.0f} with the grade too"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    labelled, seeds = pl.read_ndjson(given.labels, infer_schema_length=None), range(given.seeds)
    with tempfile.TemporaryDirectory() as scratch:
        print("The labels:")
        runs = [build(labelled, seed, Path(scratch, f"real{seed}")) for seed in seeds]
        met = sum(saved >= LEAST_SAVED and agreed >= AGREEMENT for saved, agreed in runs)
        print(f"  {met} of {len(runs)} saved {LEAST_SAVED:.0%} at {AGREEMENT:.0%} or better")
        print("Scoring:")
        measure_speed(labelled, Path(scratch, "real0/out/export/student/student.parquet"))
        print("The labels, shuffled:")
        for seed in seeds:
            build(shuffled(labelled, seed), seed, Path(scratch, f"random{seed}"))
