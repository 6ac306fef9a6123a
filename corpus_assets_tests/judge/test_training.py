"""Training on small made-up labels."""

import random
import string

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.models.quality import QualityModel
from corpus_assets.models.training import train

COMMON = "the a of and in to with for it was"
GOOD = "river valley engineers measured because however studied century"
BAD = "buy cheap now offer click free discount order"


def make_labels(count, seed=0, language="english"):
    rng = random.Random(seed)
    return pl.DataFrame(
        {
            "text": " ".join(rng.choices(f"{COMMON} {GOOD if keep else BAD}".split(), k=30)),
            "language": language,
            "keep": keep,
            "quality": ("high" if at % 4 == 0 else "medium") if keep else "low",
        }
        for at in range(count)
        for keep in (True, False)
    )


def test_it_learns_each_language_from_its_own_labels(tmp_path):
    contrary = make_labels(30, language="contrary").with_columns(~pl.col("keep"))
    model, evaluations = train(pl.concat([make_labels(60), contrary]))
    assert [(one.language, one.rows) for one in evaluations] == [("contrary", 60), ("english", 120)]
    for one in evaluations:
        assert one.auc > 0.99 and one.good_kept >= 0.95 and one.bad_dropped > 0.9
        assert one.threshold == model.threshold(one.language) <= model.high(one.language)

    unseen = make_labels(100, seed=1)
    scores = model.score(unseen["text"], "english")
    assert ((scores >= model.threshold("english")) == unseen["keep"].to_numpy()).mean() > 0.9
    assert ((model.score(unseen["text"], "contrary") < 0.5) == unseen["keep"].to_numpy()).all()

    model.save(tmp_path / "model")
    assert (QualityModel.load(tmp_path / "model").score(unseen["text"], "english") == scores).all()
    assert b"engineers" not in (tmp_path / "model").read_bytes()


def test_the_same_labels_in_any_order_give_the_same_file(tmp_path):
    labels = make_labels(25)
    train(labels)[0].save(tmp_path / "first")
    train(labels.reverse())[0].save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_copies_do_not_inflate_the_figures():
    rng = random.Random(0)
    noise = make_labels(60).with_columns(
        text=pl.Series("".join(rng.choices(string.ascii_lowercase, k=100)) for _ in range(120))
    )
    copies = noise.with_columns(pl.col("text").str.to_uppercase() + " (2)")
    _, [evaluation] = train(pl.concat([noise, noise, copies]))
    assert evaluation.auc < 0.7


def test_a_source_is_left_out_whole():
    """Each source has a word of its own, and is all good or all bad: nothing carries over."""
    rng = random.Random(0)
    rows = [
        {"text": f"{word} " * 10 + word[n:] + "".join(rng.choices("abcde ", k=60)), "source": word}
        | {"keep": bool(at % 2), "language": "english"}
        for at, word in enumerate("".join(rng.choices("fghklmnprst", k=9)) for _ in range(30))
        for n in range(4)
    ]
    labels = pl.DataFrame(rows)
    assert train(labels.drop("source"))[1][0].auc > 0.95 > 0.8 > train(labels)[1][0].auc


def test_the_high_bound_follows_the_share_of_high_grades():
    labels = make_labels(40)
    a_quarter = train(labels)[0].high("english")
    ungraded = train(labels.with_columns(quality=None))[0].high("english")
    assert a_quarter > ungraded == train(labels.drop("quality"))[0].high("english")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (make_labels(30).clear(), "no labels"),
        (make_labels(30).filter("keep"), "30 distinct texts to keep and 0 to drop"),
        (pl.concat([make_labels(5)] * 10), "english labels have 5 distinct"),
        (make_labels(30).drop("language"), "needs `language`"),
        (make_labels(30).with_columns(keep=pl.lit("yes")), "needs `keep`"),
        (make_labels(30).with_columns(pl.col("text").shift()), "needs `text`"),
    ],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(CorpusError, match=message):
        train(labels)
