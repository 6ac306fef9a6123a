import dagster as dg
import polars as pl
import pytest
import yaml

from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration.assets import build_definitions
from corpus_assets_tests.project import Project, chinese, english
from corpus_assets_tests.rewriting.llm import rewriting
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer

FROM_WEB = [{"recipe": "../web/recipe.yaml"}]


@pytest.fixture
def web(tmp_path):
    web = Project(tmp_path / "web")
    rows = [{"id": f"d{n}", "text": f" {english(n)}  ", "stars": n} for n in range(100)]
    web.write("data/a.jsonl", rows)
    web.write("own.py", "def size(text): return len(text)\ndef trim(text): return text.strip()\n")
    return web


def cleaned(web, *stages):
    trim = {"edit": {"function": "own.py:trim"}}
    return web.recipe(trim, *stages, name="web", sources=[{"path": "data", "columns": "stars"}])


def reader(web, *stages, name="faq", sources=FROM_WEB, **keys):
    return Project(web.folder.parent / name).recipe(*stages, name=name, sources=sources, **keys)


def test_it_reads_the_other_recipes_corpus_with_its_ids_and_columns(web):
    cleaned(web, {"score": {"function": "own.py:size"}}, {"select": {"by": "stars", "top": 0.1}})
    faq = reader(web, {"rules": {"min": {"stars": 95}}}).build()
    assert faq.kept.select("id", "text", "stars", "score").rows() == [
        (f"d{n}", english(n), n, 359.0) for n in range(95, 100)
    ]
    assert len(faq.ledger) == 10 and not web.export.exists()
    assert "synthetic" not in (faq.export / "README.md").read_text()
    assert faq.build().ran == [] and {name for name, _ in web.build().ran} == {
        "parquet",
        "ledger",
        "export",
    }
    cleaned(web, {"select": {"by": "stars", "top": 0.02}})
    assert faq.corpus("diff") != 0
    assert faq.build().kept["id"].to_list() == ["d98", "d99"]
    assert faq.corpus("gc") == web.corpus("gc") == faq.corpus("verify") == faq.corpus("diff") == 0
    assert faq.build().ran == []


def test_partitions_follow_the_other_recipe_and_unlisted_ones_are_in_the_ledger(web):
    web.write("data/b.jsonl", [chinese(1)])
    own = {"pumps": {"name": "Pumps", "description": "Pumps and valves"}}
    sources = [
        {"path": f"data/{f}.jsonl", "category": "pumps", "language": language}
        for f, language in (("a", "english"), ("b", "chinese"))
    ]
    web.recipe(name="web", languages=["english", "chinese"], categories=[own], sources=sources)
    faq = reader(web).build()
    assert faq.reasons.count("other_language") == 1
    faq.write("recipe.yaml", yaml.safe_dump({"name": "faq", "output": "out", "sources": FROM_WEB}))
    assert faq.build().kept.group_by("category", "language").len().sort("len").rows() == [
        ("pumps", "chinese", 1),
        ("pumps", "english", 100),
    ]


def test_the_export_does_not_depend_on_how_the_other_corpus_is_sharded(web, monkeypatch):
    monkeypatch.setattr("corpus_assets.build.handover.TABLE_BYTES", 5000)
    for n in range(4):
        web.write(
            f"data/more{n}.jsonl", [{"text": english(-n - k / 9), "stars": 1} for k in range(1, 6)]
        )
    cleaned(web)
    first = reader(web).build().exported_bytes()
    monkeypatch.setattr("corpus_assets.sources.readings.FEW_FILES", 1)
    web.path.write_text(web.path.read_text().replace("output: out", "output: other"))
    assert reader(web).build().exported_bytes() == first
    assert len(web.manifest("documents").shards) == 1


def test_held_out_documents_are_never_sent_to_be_rewritten(web, vllm):
    cleaned(web, {"split": {"validation": 20}}).build()
    faq = reader(web, rewriting(vllm)()).build()
    assert set(faq.kept["id"]) == set(web.kept["id"]) and len(vllm.requests) == 80
    assert faq.manifest("from_web").counts.reasons == {"held_out": 20}


def mixed(web, components, validation=0.2):
    mixture = Project(web.folder.parent / "mix")
    shares = dict.fromkeys(components, 1 / len(components))
    recipe = {
        "name": "mix",
        "output": "out",
        "tokenizer": save_word_tokenizer(mixture.folder / "words"),
        "components": components,
        "phases": {"main": {"tokens": 1500 * len(components), "shares": shares}},
        "validation": validation,
    }
    mixture.write("recipe.yaml", yaml.safe_dump(recipe))
    folder = mixture.build().export / "main" / "parquet"
    return mixture, *(
        pl.read_parquet(each / "*.parquet") for each in (folder, folder / "validation")
    )


@pytest.mark.parametrize("way", ["recipe", "chain", "versions", "same_files", "split"])
def test_a_mixture_never_trains_on_a_relative_of_a_validation_document(web, vllm, way):
    cleaned(web, *[{"split": {"validation": 30}}] * (way == "split"))
    stage = rewriting(vllm)
    faq = reader(
        web, stage(), sources=["../web/data"] if way in ("same_files", "split") else FROM_WEB
    )
    components = {"web": {"recipe": "../web"}, "faq": {"recipe": "../faq"}}
    if way == "chain":
        reader(web, stage(), name="again", sources=[{"recipe": "../faq"}])
        components["faq"] = {"recipe": "../again"}
    if way == "versions":
        assert web.build().corpus("tag", "v1") == faq.build().corpus("tag", "v1") == 0
        components = {name: each | {"version": "v1"} for name, each in components.items()}
    mixture, trained, held = mixed(web, components)
    assert len(held) > 5 and set(trained["component"]) == {"web", "faq"}
    assert set(trained["id"]).isdisjoint(held["id"])
    related = mixture.ledger.filter(reason="related_to_validation")
    # With the same ids and no recipe between them, both components hold out the same documents.
    assert len(related) > 3 or way == "same_files"
    assert set(related["id"]) <= set(held["id"]) or way == "split"
    assert (trained["rewrite_style"].is_null() == (trained["component"] == "web")).all()
    assert "The component faq has synthetic text" in (mixture.export / "README.md").read_text()


@pytest.mark.parametrize("exports", [["parquet"], ["raw_text"], ["text"]])
@pytest.mark.parametrize("sources", [FROM_WEB, ["../web/data"]])
def test_versions_keep_their_relatives_apart_in_any_format(web, vllm, exports, sources):
    assert cleaned(web, {"split": {"validation": 20}}).build().corpus("tag", "v1") == 0
    faq = reader(web, rewriting(vllm)(), sources=sources, exports=exports)
    assert faq.build().corpus("tag", "v1") == 0
    components = {name: {"recipe": f"../{name}", "version": "v1"} for name in ("web", "faq")}
    mixture, trained, held = mixed(web, components)
    by_split = web.ledger.filter(split="validation")["id"]
    assert len(held) > 5 and set(trained["id"]).isdisjoint([*held["id"], *by_split])
    assert trained.filter(component="faq")["rewrite_style"].unique().to_list() == ["textbook"]
    assert "has synthetic text" in (mixture.export / "README.md").read_text()


def test_what_the_other_recipe_masks_stays_masked(web, capsys):
    web.write("data/a.jsonl", [{"id": "li.wei@corp-mail.com", "text": "The pump.", "stars": 1}])
    cleaned(web, "redact")
    assert reader(web).build().corpus("why", "--text", "pump") == 0
    assert "corp-mail" not in capsys.readouterr().out


def test_the_lineage_runs_through_both_recipes(web):
    definitions = build_definitions([cleaned(web).path, reader(web).path])
    graph = definitions.resolve_asset_graph()
    assert graph.get(dg.AssetKey(["faq", "documents"])).parent_keys == {
        dg.AssetKey(["faq", "from_web"])
    }
    assert graph.get(dg.AssetKey(["faq", "from_web"])).parent_keys == {dg.AssetKey(["web", "trim"])}


def test_wrong_sources_are_refused(web):
    cleaned(web)
    for sources, stages, words in [
        ([{"recipe": "../none.yaml"}], [], "there is no recipe"),
        ([{"recipe": "recipe.yaml"}], [], "its own source"),
        (FROM_WEB * 2, [], "named twice"),
        ([FROM_WEB[0] | {"columns": "star"}], [], "`web` has no column `star`"),
        (FROM_WEB, [{"select": {"by": "star", "top": 1}}], "`stars`"),
    ]:
        with pytest.raises(CorpusError, match=words):
            reader(web, *stages, sources=sources).build()
    faq = reader(web)
    web.recipe(name="faq")
    with pytest.raises(CorpusError, match="different `name`s"):
        faq.build()
    web.recipe(name="web", sources=[{"recipe": "../faq"}])
    with pytest.raises(CorpusError, match="its own source"):
        faq.build()
