import numpy as np
import polars as pl
import pytest

from corpus_assets import open_corpus
from corpus_assets.core.errors import CorpusError
from corpus_assets.models import terms
from corpus_assets.models.term_fitting import likeness
from corpus_assets_tests.project import english
from corpus_assets_tests.selection.topics import about, mixed
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer

BOTH = {"languages": ["chinese", "english"]}
FIT = {"score": {"name": "fit", "like": "seeds/*.md"}}
LENGTH = {"score": {"name": "size", "function": "own.py:size"}}


def seeded(project, languages=("chinese", "english")):
    project.write("data/a.jsonl", mixed("chinese") + mixed("english"))
    for language in languages:
        for n in range(5):
            project.write(f"seeds/{language}{n}.md", about("engines", -n - 1, language))
    return project


def test_the_documents_most_like_the_seeds_are_selected_in_each_language(project, capsys):
    seeded(project).recipe(FIT, {"select": {"by": "fit", "top": 0.25}}, **BOTH).build()
    assert [id.split("-")[0] for id in project.kept["id"]] == ["engines"] * 20
    assert project.kept.schema["fit"] == pl.Float64 and project.kept["fit"].is_between(0, 1).all()
    assert "name: fit" in (project.export / "README.md").read_text()
    assert project.corpus("why", "baking-english-3") == 0
    assert "the last of the best 25% of english" in capsys.readouterr().out
    assert open_corpus(project.path).survivors("fit").collect()["fit"].count() == 80
    assert "fit" not in open_corpus(project.path).survivors("documents").collect_schema()


def test_moving_the_selection_scores_nothing_again_and_a_new_seed_does(project, capsys):
    seeded(project).recipe(FIT, {"select": {"by": "fit", "top": 0.25}}, **BOTH).build()
    project.recipe(FIT, {"select": {"by": "fit", "top": 0.5}}, **BOTH)
    assert project.corpus("diff", "--json") == 0
    assert '"gained"' in capsys.readouterr().out
    assert not [name for name, _ in project.build().ran if name.startswith(("fit", "documents"))]
    assert len(before := project.kept) == 40
    project.write("seeds/more.md", about("baking", -1))
    assert not project.build().kept.equals(before)


def test_adding_a_score_and_a_bound_on_it_reads_no_source_again(project, monkeypatch):
    seeded(project).recipe(**BOTH).build()
    monkeypatch.setattr("corpus_assets.build.ingest.read_documents", None)
    project.recipe(FIT, {"rules": {"min": {"fit": 0.02}}}, **BOTH).build()
    assert set(project.reasons) == {None, "fit_low"}


def test_a_language_without_seeds_has_no_scores_and_is_kept(project):
    seeded(project, ["english"]).recipe(FIT, {"select": {"by": "fit", "top": 0.25}}, **BOTH).build()
    assert project.kept.filter(language="chinese")["fit"].to_list() == [None] * 40
    assert "No seed is in chinese" in project.check("fit_classifier", "has_seeds").message


def test_seeds_may_be_rows_of_a_table_and_a_broken_one_is_named(project):
    project.write("data/a.jsonl", mixed())
    project.write("seeds.jsonl", [{"body": about("engines", -n)} for n in range(1, 6)])
    like = {"like": {"path": "seeds.jsonl", "text": "body"}}
    project.recipe({"score": like}).build()
    assert project.kept.top_k(10, by="score")["id"].str.starts_with("engines").all()
    with pytest.raises(CorpusError, match=r"seeds.jsonl, line 1"):
        project.recipe({"score": {"like": "seeds.jsonl"}}).build()


@pytest.mark.parametrize("language", ["chinese", "english"])
def test_length_and_script_do_not_sway_a_score(language):
    seeds = pl.Series([about("engines", -n, language) for n in range(1, 9)])
    model = likeness(seeds, pl.Series([row["text"] for row in mixed(language)]))

    def mean(subject, words):
        return model.scores(
            pl.Series([about(subject, n, language, words) for n in range(50, 70)])
        ).mean()

    on, off = (np.array([mean(each, 70), mean(each, 3000)]) for each in ("engines", "baking"))
    assert max(np.ptp(on), np.ptp(off)) < 0.2 * (on.min() - off.max())
    forms = ["发动机的气缸与离合器 Piston", "發動機的氣缸與離合器 ＰＩＳＴＯＮ"]
    assert np.ptp(model.scores(pl.Series(forms))) == 0


def test_scores_are_linear_in_the_features_in_any_batch(monkeypatch):
    texts = pl.Series(
        [
            "",
            "。",
            "a",
            *(english(n, 10 ** (n % 4)) for n in range(12)),
            about("baking", 1, "chinese"),
        ]
    )
    rng = np.random.default_rng(0)
    model = terms.TermModel(*rng.random((2, terms.BUCKETS), np.float32), 0.5)
    expected = terms.features(terms.windows_of(texts), model.idf) @ model.weights + 0.5
    monkeypatch.setattr(terms, "BATCH_BYTES", 500)
    assert model.scores(texts) == pytest.approx(expected, rel=1e-5)


def test_a_function_scores_and_later_stages_see_its_latest_values(project):
    project.write("data/a.jsonl", ["one", "three", "seventeen"])
    code = "def size(text): return {} if text != 'one' else None\n"
    project.write("own.py", code.format("len(text)"))
    project.write("keep.py", "def small(text, columns): return (columns['size'] or 0) < 7\n")
    project.recipe(LENGTH, {"filter": {"function": "keep.py:small"}}, "redact").build()
    assert project.kept["size"].to_list() == [None, 5.0]
    project.write("own.py", code.format("13812345678 / -len(text) ** 0"))
    assert project.build().kept["size"].to_list() == [None, -13812345678, -13812345678]
    project.write("own.py", code.format("'high'"))
    with pytest.raises(CorpusError, match="Return a number"):
        project.build()


def test_a_column_is_null_where_its_stage_is_not_applied(project):
    project.write("data/a.jsonl", mixed("chinese", 1, 1) + mixed("english", 1, 1))
    project.write("own.py", "def size(text): return len(text)\n")
    score = {"score": LENGTH["score"] | {"only": {"language": "english"}}}
    project.recipe(score, {"rules": {"min": {"size": 1}, "on_null": "keep"}}, **BOTH).build()
    assert project.kept["size"].is_null().to_list() == [True, True, False, False]


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        (["score"], "needs one of"),
        ([{"score": {"like": "data", "model": "m"}}], "needs one of"),
        ([{"score": {"like": "none/*.md"}}], "matches no file"),
        ([{"score": {"like": "data", "name": "chars"}}], "is a statistic"),
        ([{"score": {"like": "data", "name": "url"}}], "among a source's `columns`"),
        ([{"select": {"by": "score", "top": 1}}, {"score": {"like": "data"}}], "later stage"),
    ],
)
def test_wrong_settings_are_refused(project, stages, words):
    project.write("data/a.jsonl", [{"text": "one", "url": "u"}])
    with pytest.raises(CorpusError, match=words):
        project.recipe(*stages, sources=[{"path": "data", "columns": "url"}]).build()


def saved_classifier(folder, labels, head="BertForSequenceClassification"):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(
        vocab_size=9,
        max_position_embeddings=40,
        intermediate_size=8,
        initializer_range=1.0,
        id2label=dict(enumerate(labels)),
        **sizes,
    )
    model = getattr(transformers, head)(config).eval()
    model.save_pretrained(folder)
    save_word_tokenizer(folder)
    return lambda ids: model(torch.tensor([ids])).logits[0].detach()


@pytest.mark.parametrize(
    ("labels", "label"), [(["edu"], None), (["negative", "positive"], None), (["a", "b", "c"], "B")]
)
def test_a_classifier_scores_in_batches_as_it_does_alone(project, labels, label):
    logits = saved_classifier(project.folder / "model", labels)
    ids = [[1 + (n * k) % 7 for k in range(size)] for n, size in enumerate([3, 35, 900, 5, 33])]
    project.write("data/a.jsonl", [" ".join(f"w{id}" for id in each) for each in ids])
    project.recipe({"score": {"model": "model", "label": label, "batch_size": 2}}).build()
    alone = [logits(each[:40]) for each in ids]
    expected = [float(each[0] if len(labels) == 1 else each.softmax(0)[1]) for each in alone]
    assert project.kept["score"].to_list() == pytest.approx(expected, abs=1e-4)
    assert project.pipeline().step("score").pool == "gpu"


def test_a_model_without_a_head_or_with_unclear_labels_is_refused(project):
    project.write("data/a.jsonl", ["w1"])
    saved_classifier(project.folder / "bare", ["a", "b"], "BertModel")
    with pytest.raises(CorpusError, match="no trained `classifier"):
        project.recipe({"score": {"model": "bare"}}).build()
    saved_classifier(project.folder / "model", ["clean", "toxic"])
    with pytest.raises(CorpusError, match=r"Set `label`.*clean, toxic"):
        project.recipe({"score": {"model": "model"}}).build()
