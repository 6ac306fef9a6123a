"""The embedded judge learns any language from labels, and keeps those that it has not learnt."""

import random

from corpus_assets.cli import main
from corpus_assets_tests.languages import NOTES

SPAM = "купить дёшево скидка казино бонус выигрыш акция бесплатно срочно жми".split()  # noqa: SIM905


def russian(seed, good):
    words = NOTES["russian"].split() if good else SPAM
    return " ".join(random.Random(seed).choices(words, k=40))


def labels(seeds):
    rows = [
        {"text": russian(seed, keep), "keep": keep, "language": "ru"}
        for seed in seeds
        for keep in (True, False)
    ]
    return [*rows, {"text": NOTES["german"], "keep": True}]


def test_labels_in_any_language_make_a_model(project, capsys, caplog):
    taught, weights = project.write("taught.jsonl", labels(range(30))), project.folder / "q.bin"
    assert main(["judge", "train", str(taught), "--output", str(weights)]) == 0
    assert "no model is trained for german" in caplog.text

    project.write("data/russian/a.jsonl", [russian(n, n < 109) for n in range(100, 110)])
    project.write("data/german/a.jsonl", [NOTES["german"]])
    project.recipe(
        {"judge": {"weights": "q.bin", "threshold": 0.5}},
        languages=["german", "russian"],
        categories=["sports"],
        sources=[{"path": "data/{language}/*", "category": "sports"}],
    ).build()
    assert project.reasons == [None] * 10 + ["low_quality"]
    assert [project.check("judge", "has_model", n).passed for n in (0, 1)] == [False, True]

    unseen = project.write("unseen.jsonl", labels(range(200, 210)))
    capsys.readouterr()
    assert main(["judge", "eval", str(project.path), str(unseen)]) == 0
    said = capsys.readouterr().out
    assert "no model for German" in said
    assert [line.split()[:3] for line in said.splitlines() if "russian" in line] == [
        ["russian", "20", "100.0%"]
    ]


def test_a_trial_says_that_there_is_no_model(project, capsys):
    project.write("data/a.jsonl", [NOTES["thai"]])
    project.recipe("judge", languages=["thai"])
    assert main(["judge", "try", str(project.path)]) == 0
    assert "kept unjudged: the embedded judge has no model for Thai" in capsys.readouterr().out
