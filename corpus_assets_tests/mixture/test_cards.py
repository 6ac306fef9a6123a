"""What a mixture says of itself: figures that name their exports, and how it was cleaned."""

import json
import re

import polars as pl
import pytest
import yaml

from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration.metadata import metadata_of
from corpus_assets_tests.mixture.test_mixtures import write_mixture
from corpus_assets_tests.project import chinese, english

TWO_PLANS = ["parquet", "raw_text", {"nanochat": {"max_chars": 100}}]


def write_web(project, least_chinese=20):
    for category in ("sports", "gaming"):
        texts = [english(f"{category}{n}", 5 if n < 3 else 60) for n in range(20)]
        project.write(f"web/{category}/english/a.jsonl", texts)
        texts = [chinese(f"{category}{n}", 10 if n < 2 else 40) for n in range(20)]
        project.write(f"web/{category}/chinese/a.jsonl", texts)
    overrides = [{"where": {"language": "chinese"}, "min": {"chars": least_chinese}}]
    recipe = {
        "name": "web",
        "categories": ["sports", "gaming"],
        "sources": ["web/{category}/{language}/*"],
        "stages": [{"rules": {"min": {"chars": 100}, "overrides": overrides}}, "dedup"],
    }
    project.write("web.yaml", yaml.safe_dump(recipe))


def write_mix(project, tokens=3000, **keys):
    write_web(project)
    project.write("base.jsonl", [*(english(n, 40) for n in range(30)), english("sports9", 60)])
    components = {
        "both": {"recipe": "web.yaml", "categories": "sports"},
        "zh": {"recipe": "web.yaml", "categories": "gaming", "languages": "chinese"},
        "base": {"path": "base.jsonl", "language": "english", "max_chars": 5000},
    }
    phases = {"main": {"tokens": tokens, "shares": {"both": 0.5, "zh": 0.2, "base": 0.3}}}
    return write_mixture(project, components=components, phases=phases, **keys)


def sections(project):
    account = (project.export / "DATA_CLEANING.md").read_text()
    return {part.partition("\n")[0]: part for part in account.split("\n## ")[1:]}


def test_each_figure_names_its_exports(project, capsys):
    manifest = write_mix(project, exports=TWO_PLANS).build().manifest("main")
    plans = json.loads((project.export / "dataset_info.json").read_text())["plans"]
    shares = {
        ", ".join(plan["exports"]): plan["phases"]["main"]["components"]["zh"]["share"]
        for plan in plans
    }
    assert list(shares) == ["parquet, raw_text", "nanochat"] and len(set(shares.values())) == 2
    rows = pl.read_parquet(project.export / "main" / "parquet" / "*.parquet")
    in_files = rows.filter(component="zh")["tokens"].sum() / rows["tokens"].sum()
    assert shares["parquet, raw_text"] == pytest.approx(in_files)

    shown, card = metadata_of(manifest, False), (project.export / "README.md").read_text()
    assert not {"zh_share", "tokens"} & {*shown, *project.manifest("plan").figures}
    assert project.corpus("plan") == 0
    printed = capsys.readouterr().out
    for label, share in shares.items():
        assert shown[f"zh_share ({label})"] == round(share, 5)
        assert re.search(
            f"In {label}: [^:]*zh {share:.2%}", project.check("main", "shares").message
        )
        assert f"{share:.2%}" in card.split(f"## The plan of {label}")[1].split("##")[0]
        assert f"{share:.2%}" in printed.split(f"main in {label}: ")[1].split("The plan")[0]
        svg = (project.export / "shares.svg").read_text()
        others = [project.check("main", name).message for name in ("worst_prefix", "epochs")]
        assert all(f"In {label}" in words for words in [svg, manifest.picture, *others])


def test_figures_keep_their_plain_names_with_one_plan(project):
    figures = write_mix(project, exports=["parquet", "raw_text"]).build().manifest("main").figures
    assert {"tokens", "zh_share", "zh_epochs"} <= figures.keys()


def test_a_plan_that_does_not_fit_names_its_exports(project):
    with pytest.raises(CorpusError, match="In parquet, raw_text: Phase `main` needs"):
        write_mix(project, tokens=10**6, exports=TWO_PLANS).build()


def test_each_component_has_the_bounds_and_counts_of_its_own_documents(project):
    found = sections(write_mix(project).build())
    both, zh, base = found.values()
    assert "**Chinese:** Keeps documents with `chars` ≥ 20" in both
    assert "**English:** Keeps documents with `chars` ≥ 100" in both
    assert "| rules | 40 | 35 |" in both and "| chars_low | 5 |" in both and "gaming" not in both
    assert "`chars` ≥ 20" in zh and "≥ 100" not in zh and "sports" not in zh
    assert "| chars_low | 2 |" in zh and "The sources have 1 file." in zh
    assert "### base_cut" in base and "rules" not in base
    assert "| in_another_component | 1 |" in base
    for name, words in found.items():
        mine = project.ledger.filter(component=name)
        assert f"Read {len(mine)} records" in words
        assert f"| train | {(mine['times'] > 0).sum()} |" in words
        assert f"| not_drawn | {(mine['reason'] == 'not_drawn').sum()} |" in words
    assert "DATA_CLEANING" not in (project.export / "DATA_CLEANING.md").read_text()


def test_the_account_says_that_the_audit_is_elsewhere(project):
    recipe = write_mix(project).folder / "web.yaml"
    recipe.write_text(recipe.read_text().replace("- dedup", "- strip_footers"))
    found = sections(project.build())
    assert "has no audit" in found["both"] and "audit" not in found["base"]


def test_an_override_that_moves_no_document_still_changes_the_account(project):
    write_mix(project).build()
    write_web(project, least_chinese=25)
    assert "`chars` ≥ 25" in sections(project.build())["zh"]
    assert project.build().ran == []
