"""Runs the examples of the docs as they are written, but for the server and the tokenizer."""

import json
import re
from pathlib import Path

import polars as pl
import yaml

from corpus_assets.cli import main
from corpus_assets_tests.fake_vllm import completion
from corpus_assets_tests.rewriting.llm import rewriting
from corpus_assets_tests.selection.topics import about, mixed
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, vllm):
    text = (DOCS / page).read_text().replace("http://127.0.0.1:8000/v1", vllm.url)
    return re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)


def test_from_seeds_to_a_mixture(project, vllm):
    project.write("data/a.jsonl", mixed(engines=100, baking=400))
    for n in range(1, 11):
        project.write(f"seeds/{n}.md", about("engines", -n))
    tokenizer = save_word_tokenizer(project.folder / "words")
    for recipe in examples("rewriting.md", vllm)[:3]:
        recipe = recipe.replace("openai-community/gpt2", tokenizer).replace("100_000", "10_000")
        project.write(f"{yaml.safe_load(recipe)['name']}.yaml", recipe)
    rewriting(vllm, lambda text: f"Q: What is this?\nA: {text}")
    assert main(["judge", "try", str(project.folder / "faq.yaml")]) == 0
    assert main(["build", str(project.folder / "mix.yaml")]) == 0
    rows = pl.read_parquet(project.folder / "build/mix/export/main/parquet/*.parquet")
    assert rows["id"].str.starts_with("engines").all() and rows["fit"].null_count() == 0
    assert abs(rows.filter(rewrite_style="faq")["tokens"].sum() / rows["tokens"].sum() - 0.3) < 0.02
    assert len(vllm.requests) == 100


def test_the_examples_of_annotate(project, vllm):
    project.write("data/a.jsonl", mixed(engines=5, baking=5))
    project.write("audience.md", "Who is this for?")
    answer = {"summary": "s", "level": 3, "kind": "news", "has_code": False, "edu_reason": "r"}
    vllm.answer = lambda _: completion(json.dumps(answer | {"edu": 2}))
    own, educational = (yaml.safe_load(each)["stages"] for each in examples("annotation.md", vllm))
    assert project.recipe(*own).build().kept["kind"].to_list() == ["news"] * 10
    assert project.recipe(*educational).build().kept["edu"].to_list() == [2]
