import json
import random

import dagster as dg
import pytest
import yaml

from corpus_assets.build.driver import build_steps
from corpus_assets.cli import main
from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.recipe.comparison import load_any
from corpus_assets.report.step import pipeline_of
from corpus_assets_tests.project import Project, chinese, english
from corpus_assets_tests.selection.topics import about
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer

HELD = [about("engines", -n) for n in range(1, 21)]


@pytest.fixture
def lab(project, monkeypatch):
    """Two recipes of one name, on engines and on baking."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr("corpus_assets.training.trial.TIMED_SECONDS", 0)
    for subject in ("engines", "baking"):
        arm = Project(project.folder / subject)
        arm.write("data/a.jsonl", [about(subject, n) for n in range(200)])
        arm.recipe("rules", {"truncate": {"max_chars": 350}})
    project.write("held.jsonl", HELD)
    return project


def built(lab, arms=("engines", "baking"), until="export", **keys):
    """Returns the pipeline, and the names of the steps that had work."""
    recipe = {"name": "trial", "compare": list(arms), "eval": "held.jsonl", "seeds": 2}
    lab.write("trial.yaml", yaml.safe_dump(recipe | keys))
    pipeline, ran = pipeline_of(load_any(lab.folder / "trial.yaml")), []

    def run(build):
        ran.extend((s.name, str(each.partition)) for s in build.steps for each in build.run(s))

    build_steps(
        pipeline, pipeline.steps[: pipeline.steps.index(pipeline.step(until)) + 1], run, workers=1
    )
    return pipeline, ran


def manifest(pipeline, name):
    return pipeline.state(pipeline.step(name), None).manifest


def pool(pipeline, slug):
    return pipeline.workspace.store.read_table(manifest(pipeline, f"{slug}_sample").files[0])[
        "text"
    ]


def test_the_command_finds_the_better_corpus_for_each_file_and_trains_nothing_twice(lab, capsys):
    lab.write("bread.jsonl", [about("baking", -n) for n in range(1, 21)])
    arms = ["engines/recipe.yaml:rules", "baking/recipe.yaml"]
    command = ["compare", *arms, "--eval", "held.jsonl", "bread.jsonl", "--tokens", "10000"]
    assert main([*command, "--json", "--workers", "2"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert [each["better"] for each in result["eval"].values()] == arms
    assert (
        set(result["eval"]["held.jsonl"]["arms"]) == set(arms) and "will take about" in printed.err
    )
    assert main(command) == 0
    printed = capsys.readouterr()
    assert f"On held.jsonl: {arms[0]} is better." in printed.out and "will take" not in printed.err
    assert main([*command, "--seeds", "4", "--dry-run"]) == 0
    assert "Training 2 models on 9,984 tokens each" in capsys.readouterr().out
    [page] = lab.folder.glob("engines/.comparisons/build/*/export/comparison.html")
    assert (lab.folder / "engines/.dagster").is_dir()
    assert "<svg" in page.read_text() and "is better" in page.read_text()
    # In this process, and not in workers, the scores are the same.
    pipeline, _ = built(lab, arms, eval=["held.jsonl", "bread.jsonl"], tokens=10_000, seeds=3)
    assert manifest(pipeline, "export").details[0]["eval"] == result["eval"]


def test_equal_corpora_are_not_told_apart_and_more_seeds_add_only_their_trials(lab):
    lab.write("<b>.jsonl", [about("engines", n) for n in range(200, 400)])
    arms = ["engines/recipe.yaml:documents", "<b>.jsonl"]
    pipeline, _ = built(lab, arms, tokens=10_000, seeds=1)
    assert (
        "at least two seeds"
        in manifest(pipeline, "export").details[0]["eval"]["held.jsonl"]["verdict"]
    )
    assert not (lab.folder / "engines/out/store/manifests/rules").exists()
    pipeline, ran = built(lab, arms, tokens=10_000, seeds=3)
    assert len(ran) == 5 and {name for name, _ in ran} == {"trials", "export"}
    verdict = manifest(pipeline, "export").details[0]["eval"]["held.jsonl"]
    assert verdict["better"] is None and verdict["verdict"].startswith(
        "no detectable difference; one of"
    )
    assert "<b>" not in (pipeline.recipe.output / "export/comparison.html").read_text()
    for command in ("status", "verify", "gc", "build"):
        assert main([command, "trial.yaml"]) == 0
    assert main(["why", "trial.yaml", "x"]) == 1
    assert built(lab, arms, tokens=10_000, seeds=3)[1] == []


def test_a_small_arm_limits_the_default_and_is_repeated_only_on_request(lab):
    pipeline, _ = built(lab, until="budget")
    has = manifest(pipeline, "budget").figures["budget"]
    assert 10_000 < has < 30_000
    with pytest.raises(CorpusError, match=f"has {has:,} tokens, and needs 40,000.*--repeat"):
        built(lab, tokens=40_000)
    result = manifest(built(lab, tokens=40_000, repeat=True, seeds=1)[0], "export").details[0]
    assert all(arm["repeated"] and arm["epochs"] > 1.3 for arm in result["arms"].values())
    assert "was repeated" in (lab.folder / "build/trial/export/comparison.html").read_text()


def test_evaluation_text_and_near_copies_are_taken_out_and_counted(lab):
    held = [english("a", 200), english("b", 200), english("c", 2000), chinese(1, 400)]
    question = "A farmer has seventeen sheep and buys nine more at the market. How many are there?"
    changed = "".join("改" if n % 12 == 0 else char for n, char in enumerate(held[3]))
    copies = [
        held[0].upper(),
        " ".join("other" if n % 10 == 0 else word for n, word in enumerate(held[1].split())),
        held[2][3000:3600],
        changed,
        f"Quiz: {question} 26",
    ]
    innocent = [
        f"{english(2)} {held[0][:60]}",
        "There are 26.",
        *(english(n) for n in range(3, 60)),
    ]
    lab.write("held.jsonl", held)
    lab.write("quiz.jsonl", [{"question": question, "answer": "There are 26."}])
    lab.write("choices.csv", "Question,A,B,Answer\n需求是,消费者的愿望,有支付能力的需要,B\n")
    copies.append("需求是\nA. 消费者的愿望\nB. 有支付能力的需要\n答案：B")
    book = f"{english(1, 3000)} {held[1][:400]} {english(99, 3000)}"
    lab.write("own.jsonl", [*copies, *innocent, book])
    pipeline, _ = built(
        lab,
        ["own.jsonl", "baking"],
        "own_jsonl_sample",
        eval=["held.jsonl", "quiz.jsonl", "choices.csv"],
    )
    counts, left = manifest(pipeline, "own_jsonl_sample").counts, pool(pipeline, "own_jsonl")
    assert (counts.reasons, counts.changed) == ({"evaluation_text": 6}, 1)
    assert set(innocent) == {each for each in left if each not in book}
    assert 400 < len(book) + sum(map(len, innocent)) - counts.chars_out < 5000


def test_the_same_documents_from_anywhere_give_the_same_scores(lab):
    lab.write("reversed.jsonl", [about("engines", n) for n in reversed(range(200))])
    pipeline, _ = built(lab, ["engines/recipe.yaml:documents", "reversed.jsonl"], tokens=10_000)
    verdict = manifest(pipeline, "export").details[0]["eval"]["held.jsonl"]
    assert verdict["better"] is None and verdict["differences"][0]["interval"] == [0, 0]


def test_a_few_long_documents_cannot_fill_a_sample(lab):
    lab.write(
        "own.jsonl",
        [f"{n} " + "long text. " * 100_000 for n in range(3)]
        + [english(n, 300) for n in range(300)],
    )
    pipeline, _ = built(lab, ["own.jsonl", "baking"], "own_jsonl_sample")
    texts = pool(pipeline, "own_jsonl")
    assert 0.02 < texts.str.contains("long text").mean() < 0.1 and len(texts) > 300
    assert manifest(pipeline, "own_jsonl_sample").counts.tallies["shortened"] == 3


def test_an_arm_may_be_a_version_or_a_phase_and_has_no_validation_documents(lab):
    engines = Project(lab.folder / "engines").recipe({"split": {"validation": 50}}, name="engines")
    assert engines.build().corpus("tag", "v1") == 0
    mixture = {
        "name": "mix",
        "tokenizer": save_word_tokenizer(lab.folder / "words"),
        "components": {
            "a": {"recipe": "engines", "max_epochs": 3},
            "b": {"path": "baking/data", "language": "english"},
        },
        "phases": {
            "first": {"tokens": 2000, "shares": {"b": 1}},
            "late": {"tokens": 30_000, "shares": {"a": 0.8, "b": 0.2}},
        },
    }
    lab.write("mix.yaml", yaml.safe_dump(mixture))
    pipeline, _ = built(
        lab, ["engines", "engines/recipe.yaml@v1", "mix.yaml:late"], "mix_late_sample"
    )
    assert set(pool(pipeline, "engines")) == set(pool(pipeline, "engines_v1")) == set(engines.texts)
    phase = pool(pipeline, "mix_late")
    assert manifest(pipeline, "mix_late_sample").counts.tallies["repeated_by_plan"] > 100
    on_engines = phase.filter(phase.is_in(engines.texts))
    assert (
        abs(len(on_engines) / len(phase) - 0.8) < 0.05
        and len(on_engines) > 1.8 * on_engines.n_unique()
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [{"Question": "Which?", "Answer": "Iron"}]),
        ("b.jsonl", [{"question": "Which?", "choices": ["Tin", "Iron"], "answer": 1}]),
        ("c.csv", "\ufeff,Question,A,B,Answer\n0,Which?,Tin,Iron,B\n"),
        ("d.csv", "Which?,Tin,Iron,Gold,Lead,B\n"),
    ],
)
def test_a_benchmark_is_scored_on_its_right_answers(lab, name, content):
    lab.write(name, content)
    pipeline, _ = built(lab, until="evaluation", eval=name)
    table = pipeline.workspace.store.read_table(manifest(pipeline, "evaluation").files[0])
    assert table.select("question", "text").rows() == [("Which?", "Iron")]


def test_a_base_model_is_trained_further_and_scored_untrained_too(lab):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=9, num_hidden_layers=1, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(lab.folder / "base")
    save_word_tokenizer(lab.folder / "base")
    rng = random.Random(0)
    for name, words, size in (("low", "123", 150), ("high", "567", 150), ("held", "123", 12)):
        lab.write(
            f"{name}.jsonl",
            [" ".join(f"w{rng.choice(words)}" for _ in range(99)) for _ in range(size)],
        )
    keys = {"model": "base", "tokens": 10_000, "learning_rate": 0.01}
    pipeline, _ = built(lab, ["low.jsonl", "high.jsonl"], **keys)
    verdict = manifest(pipeline, "export").details[0]["eval"]["held.jsonl"]
    low, high = (each["bits_per_byte"] for each in verdict["arms"].values())
    assert low < verdict["untrained"] < high and pipeline.step("trials").pool == "gpu"
    lab.write("high.jsonl", ["w5 w6 " * (50 + n) for n in range(150)])
    trained = [
        each
        for name, each in built(lab, ["low.jsonl", "high.jsonl"], **keys)[1]
        if name == "trials"
    ]
    assert trained == ["high_jsonl/1", "high_jsonl/2"]


def test_each_arm_and_seed_is_a_partition_downstream_of_its_corpus(lab):
    built(lab, until="budget", tokens=10_000)
    definitions = build_definitions([lab.folder / "trial.yaml"])
    graph = definitions.resolve_asset_graph()
    trials, result = (dg.AssetKey(["trial", name]) for name in ("trials", "export"))
    assert graph.get(trials).partitions_def.partition_dimension_names == ["arm", "seed"]
    assert (
        dg.AssetKey(["test_2", "truncate"])
        in graph.get(dg.AssetKey(["trial", "baking_sample"])).parent_keys
    )
    job = definitions.resolve_implicit_global_asset_job_def()
    with dg.DagsterInstance.ephemeral() as instance:
        key = dg.MultiPartitionKey({"arm": "baking", "seed": "2"})
        config = {"resources": {"runner": {"config": {"workers": 1}}}}
        assert job.execute_in_process(config, instance, key, asset_selection=[trials]).success
        assert instance.get_materialized_partitions(trials) == {"baking|2"}
        assert (
            definitions.resolve_job_def("trial_update").execute_in_process(config, instance).success
        )
        shown = instance.get_latest_materialization_event(result).asset_materialization.metadata
    assert {"chart", "scores", "verdicts"} <= shown.keys()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("engines --eval held.jsonl", "at least two arms"),
        ("engines baking", "--eval"),
        ("engines engines --eval held.jsonl", "twice"),
        (
            "engines/recipe.yaml:ruls baking --eval held.jsonl",
            "no stage `ruls`. Did you mean `rules`?",
        ),
        ("engines/recipe.yaml@v9 baking --eval held.jsonl", "has no version `v9`"),
        ("none.yaml baking --eval held.jsonl", "there is no recipe none.yaml"),
        ("engines baking --eval none.jsonl", "matches no file"),
        ("engines baking --eval odd.jsonl", "no `text`, or `question` and `answer`"),
        ("engines baking --eval held.jsonl --tokens 5", "tokens"),
    ],
)
def test_wrong_arguments_are_refused(lab, capsys, arguments, words):
    lab.write("odd.jsonl", [{"body": "x"}])
    assert main(["compare", *arguments.split()]) == 1
    assert words in (printed := capsys.readouterr().err) and "compare_" not in printed
