import json
import re
from collections import Counter

import dagster as dg
import numpy as np
import polars as pl
import pytest
import yaml
from transformers import AutoTokenizer

from corpus_assets.cli import main
from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.recipe.registries import EXPORTS
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.tiny_tokenizer import GPT2

PHASES = {
    "first": {"tokens": 6000, "shares": {"mid": 0, "base": 1}},
    "second": {"tokens": "3e4", "shares": {"mid": 0.45, "base": 0.55}},
}


def write_mixture(project, **keys):
    components = {
        "mid": {"recipe": "mid.yaml", "categories": "sports", "max_epochs": 3},
        "base": {"path": "base/*.jsonl"},
    }
    content = {
        "name": "mix",
        "output": "out",
        "tokenizer": GPT2,
        "components": components,
        "phases": PHASES,
    }
    project.write("recipe.yaml", yaml.safe_dump(content | keys, sort_keys=False))
    return project


@pytest.fixture
def mix(project):
    for category in ("sports", "gaming"):
        texts = [
            "\n\n".join(f"{category} {english((n, p).__repr__(), 20)}" for p in range(1 + n % 7))
            for n in range(40)
        ]
        project.write(f"mid/{category}/a.jsonl", [*texts, ""])
    base = [f"base {english(n, 25)}" for n in range(400)] + [chinese(n, 30) for n in range(30)]
    project.write("base/a.jsonl", [*base, "Насос исправен.", texts[0].replace("gaming", "SPORTS")])
    mid = {
        "name": "mid",
        "languages": "english",
        "categories": ["sports", "gaming"],
        "stages": ["rules"],
    }
    project.write("mid.yaml", yaml.safe_dump(mid | {"sources": ["mid/{category}/*"]}))
    return write_mixture(project)


def recount(texts):
    """Checks the second phase's shares from the texts alone."""
    tokens = np.array(
        [len(ids) + 1 for ids in AutoTokenizer.from_pretrained(GPT2)(texts)["input_ids"]]
    )
    mid = np.array([text.startswith("sports") for text in texts])
    assert np.abs(np.cumsum(tokens * mid) - 0.45 * np.cumsum(tokens)).max() <= tokens.max()
    assert 30_000 <= tokens.sum() < 30_000 + tokens.max()
    return tokens


def test_every_format_delivers_the_shares_in_order(mix):
    short = {"max_chars": 150}
    exports = [{kind: short} if kind in ("nanochat", "ms_swift") else kind for kind in EXPORTS]
    write_mixture(mix, exports=exports, validation=1500).build()
    second = mix.export / "second"
    rows = pl.read_parquet(second / "parquet" / "*.parquet")
    assert rows["tokens"].to_list() == list(recount(rows["text"].to_list()))
    assert [row["text"] for row in mix.rows("second/raw_text")] == rows["text"].to_list()
    ids = np.fromfile(second / "bin" / "pretrain.bin", "<u4")
    assert list(np.flatnonzero(ids == 50256) + 1) == rows["tokens"].cum_sum().to_list()
    assert np.array_equal(np.fromfile(second / "megatron" / "pretrain.bin", "<u2"), ids)
    assert np.array_equal(np.fromfile(second / "nanotron" / "train" / "pretrain.ds", "<u2"), ids)
    assert (second / "text" / "pretrain.cleaned.txt").read_text().startswith(rows["text"][0])
    pieces = pl.read_parquet(second / "nanochat" / "shard_00000.parquet")["text"].to_list()
    assert max(map(len, pieces)) <= 150 and len(recount(pieces)) > len(rows)
    assert [row["messages"][0]["content"] for row in mix.rows("second/ms_swift_pretrain")] == pieces

    trained = pl.read_parquet(mix.export / "*" / "parquet" / "*.parquet")
    held_out = pl.read_parquet(second / "parquet" / "validation")
    assert set(held_out["text"]).isdisjoint(trained["text"])
    assert not any(
        piece in text for piece in pieces[:200] for text in held_out["text"] if "sports" in piece
    )
    share = held_out.filter(component="mid")["tokens"].sum() / held_out["tokens"].sum()
    assert share == pytest.approx(0.45, abs=0.05) and held_out["tokens"].sum() >= 1500
    assert trained.filter(component="base")["text"].is_unique().all()
    assert set(pl.read_parquet(mix.export / "first" / "parquet" / "*.parquet")["component"]) == {
        "base"
    }
    assert all(check.passed for check in mix.manifest("second").checks)


def test_the_ledger_and_the_card_account_for_everything(mix):
    ledger = mix.build().ledger
    trained = Counter(pl.read_parquet(mix.export / "*" / "parquet" / "*.parquet")["id"])
    assert dict(ledger.filter(pl.col("times") > 0).select("id", "times").rows()) == trained
    reasons = Counter(ledger["reason"])
    assert len(ledger) == 41 + 432 and (reasons["chars_low"], reasons["in_another_component"]) == (
        1,
        1,
    )
    assert (
        reasons["not_drawn"] > 0
        and "other_language" not in reasons
        and "validation" in ledger["split"]
    )
    phases = json.loads((mix.export / "dataset_info.json").read_text())["plans"][0]["phases"]
    assert phases["second"]["first_token"] == phases["first"]["tokens"]
    assert f"{phases['second']['first_token']:,}" in (mix.export / "README.md").read_text()
    assert "second" in (mix.export / "shares.svg").read_text() and mix.build().ran == []


def test_what_a_component_holds_out_is_never_trained_on(mix):
    mix.write(
        "mid.yaml",
        (mix.folder / "mid.yaml").read_text().replace("- rules", "- split: {validation: 20}"),
    )
    assert main(["build", str(mix.folder / "mid.yaml")]) == 0
    held_out = pl.read_parquet(mix.folder / "build/mid/export/parquet/validation")["id"]
    trained = pl.read_parquet(mix.build().export / "*" / "parquet" / "*.parquet")["id"]
    assert set(held_out).isdisjoint(trained)


def test_default_validation_gives_way_to_a_plan_that_needs_everything(project):
    project.write("base/a.jsonl", ["one", "two", "three"])
    keys = {
        "components": {"base": {"path": "base"}},
        "phases": {"all": {"tokens": 6, "shares": {"base": 1}}},
    }
    write_mixture(project, **keys).build()
    assert (
        project.ledger["times"].to_list() == [1] * 3
        and not project.check("export", "validation").passed
    )
    with pytest.raises(CorpusError, match="largest budget that fits the phase is 4 tokens"):
        write_mixture(project, validation=1, **keys).build()


def test_plan_prints_the_figures_and_exports_nothing(mix, capsys):
    assert mix.corpus("plan") == 0
    printed = capsys.readouterr().out
    assert re.search(r"second: 30,\d+ tokens; begins at token 6,\d+, 16\.\d+% of the run", printed)
    assert (
        re.search(r"mid +13,\d+ +4[45]\.\d+% +45\.00% +\d+\.\d+% +1\.\d+", printed)
        and not mix.export.exists()
    )
    write_mixture(mix, phases={"large": {"tokens": 10**6, "shares": {"mid": 0.5, "base": 0.5}}})
    assert mix.corpus("plan") == 1 and "largest budget" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"phases": {"p": {"tokens": 9, "shares": {"mdi": 1}}}}, "phases.p.shares.mdi.*`mid`"),
        ({"phases": {"p": {"tokens": 9, "shares": {"mid": 0.6}}}}, "add up to 0.6"),
        ({"phases": {"ledger": {"tokens": 9, "shares": {"mid": 1}}}}, "is taken"),
        (
            {
                "components": {
                    "mid": {"recipe": "mid.yaml", "categories": "sport"},
                    "base": {"path": "base"},
                }
            },
            "`sports`",
        ),
        (
            {"components": {"mid": {"recipe": "recipe.yaml"}, "base": {"path": "base"}}},
            "cannot be a component",
        ),
        (
            {"components": {"mid": {"path": "none/*"}, "base": {"path": "base"}}},
            "components.mid.path.*no file",
        ),
    ],
)
def test_a_wrong_mixture_is_explained(mix, keys, words):
    with pytest.raises(CorpusError, match=words):
        write_mixture(mix, **keys).pipeline()


def test_the_template_runs_and_three_corpora_flow_into_each_phase(project):
    assert main(["init", str(project.folder), "--template", "mixture"]) == 0
    graph = build_definitions([project.path, project.folder / "books"]).resolve_asset_graph()
    upstream = dg.AssetSelection.assets(["midtrain_mix", "ratio_21"]).upstream().resolve(graph)
    assert {key.path[0] for key in upstream} == {"midtrain_mix", "books", "standards", "industry"}
    project.build()
    rows = pl.read_parquet(project.folder / "build/mix/export/ratio_45/parquet/*.parquet")
    assert rows.filter(component="books")["tokens"].sum() / rows["tokens"].sum() == pytest.approx(
        0.45, abs=0.04
    )


def two_components(project, shares, tokens, **keys):
    for name, count, words in (("a", 20, 1000), ("b", 600, 100)):
        rows = [{"id": f"{name}{n}", "text": english(f"{name}{n}", words)} for n in range(count)]
        project.write(f"{name}/data/x.jsonl", rows)
        recipe = {"name": name, "languages": "english", "sources": ["data"], "stages": []}
        project.write(f"{name}/recipe.yaml", yaml.safe_dump(recipe))
    components = {name: {"recipe": f"{name}/recipe.yaml"} for name in "ab"}
    phases = {"only": {"tokens": tokens, "shares": dict(zip("ab", shares, strict=True))}}
    return write_mixture(project, components=components, phases=phases, **keys)


def test_a_small_share_of_long_documents_does_not_swell_validation(project):
    two_components(project, (0.01, 0.99), 30_000, validation=1000).build()
    assert 0 < len(project.ledger.filter(split="validation")) < 15


def test_no_share_is_suggested_where_none_fits(project):
    with pytest.raises(CorpusError, match="no shares of its components fit"):
        two_components(project, (0.5, 0.5), 10**7, validation=0).build()


def test_why_tells_apart_components_that_name_their_files_alike(project, capsys):
    two_components(project, (0, 1), 5000).build()
    assert project.corpus("why", "a1") == 0
    assert re.findall("in mix, .*", capsys.readouterr().out) == ["in mix, as a: not_drawn"]


def test_a_document_that_dominates_its_component_is_named_and_can_be_cut(project):
    rows = [{"id": "README", "text": english(0, 1000)}, *(english(n, 20) for n in range(1, 100))]
    project.write("docs/a.jsonl", rows)
    phases = {"only": {"tokens": 7500, "shares": {"docs": 1}}}

    def check(**limits):
        components = {"docs": {"path": "docs/*.jsonl", "max_epochs": 2} | limits}
        write_mixture(project, components=components, phases=phases, validation=0).build()
        return project.check("only", "no_dominant_document")

    assert not (found := check()).passed and "`README` is" in found.message
    assert check(max_chars=300).passed
    assert pl.read_parquet(project.export / "only" / "parquet")["text"].str.len_chars().max() <= 300
