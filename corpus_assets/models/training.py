"""Trains the quality model on labelled texts, and sets its bounds by cross-validation."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import PRESUMED
from corpus_assets.models import ngrams
from corpus_assets.models.quality import Classifier, QualityModel
from corpus_assets.models.windows import windows_of

FOLDS = 10
# Each language needs this many texts to keep and as many to drop: two of each for every fold.
MIN_EXAMPLES = 2 * FOLDS
# The threshold keeps this share of good texts. The aim is 95% of unseen ones, and the extra point
# allows for sampling error.
GOOD_KEPT = 0.96
OPTIONAL = ("quality", "source")


@dataclass(frozen=True)
class Evaluation:
    """Each figure comes from scores by models that had not seen the text."""

    language: str
    rows: int
    auc: float
    threshold: float
    good_kept: float
    bad_dropped: float


def train(labels: pl.DataFrame, seed: int = 0) -> tuple[QualityModel, list[Evaluation]]:
    """`labels` has `text`, `language`, `keep` and, optionally, `quality` and `source`."""
    languages = _by_language(labels)
    classifiers, evaluations = {}, []
    for language, rows in languages.items():
        keep = rows["keep"].to_numpy()
        scores = out_of_fold(rows, seed)
        threshold = float(np.quantile(scores[keep], 1 - GOOD_KEPT, method="lower"))
        high = high_bound(scores[keep & (scores >= threshold)], rows.filter("keep")["quality"])
        classifiers[language] = replace(fit(rows, seed), threshold=threshold, high=high)
        evaluations.append(
            Evaluation(
                language=language,
                rows=len(rows),
                auc=float(roc_auc_score(keep, scores)),
                threshold=threshold,
                good_kept=float(np.mean(scores[keep] >= threshold)),
                bad_dropped=float(np.mean(scores[~keep] < threshold)),
            )
        )
    return QualityModel(classifiers), evaluations


def fit(rows: pl.DataFrame, seed: int = 0) -> Classifier:
    """One language's classifier, without its bounds."""
    windows = windows_of(rows["text"])
    idf, matrix = weighted(windows.texts, rarity=1)
    # A long document counts for more than a short one, but not by its whole length.
    weights = windows.counts[windows.owners] ** -0.7
    answers = rows["keep"].to_numpy()[windows.owners]
    language = rows["language"][0] if "language" in rows else PRESUMED
    return Classifier(idf, *regression(matrix, answers, seed, weights), language=language)


def weighted(texts: pl.Series, rarity: float) -> tuple[np.ndarray, csr_matrix]:
    """Each bucket's IDF in these texts, and the texts' features. A `rarity` under 1 leaves more
    weight on punctuation and common words."""
    seen = ngrams.features(texts, np.ones(ngrams.BUCKETS)).buckets
    frequencies = np.bincount(seen, minlength=ngrams.BUCKETS)
    idf = _as_stored((1 + np.log((1 + len(texts)) / (1 + frequencies))) ** rarity)
    return idf, csr_matrix(tuple(ngrams.features(texts, idf)), (len(texts), ngrams.BUCKETS))


def regression(
    matrix: csr_matrix, answers: np.ndarray, seed: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    # liblinear's dual solver is quick when features outnumber rows, and uses no threads.
    fitted = LogisticRegression(
        C=20, solver="liblinear", dual=True, tol=1e-3, max_iter=2000, random_state=seed % 2**32
    ).fit(matrix, answers, weights)
    return _as_stored(fitted.coef_[0]), float(fitted.intercept_[0])


def _as_stored(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.float16).astype(np.float32)


def _by_language(labels: pl.DataFrame) -> dict[str, pl.DataFrame]:
    if labels.is_empty():
        raise CorpusError("There are no labels to train on.")
    for column, dtype, wanted in [
        ("text", pl.String, "a string"),
        ("language", pl.String, "a string"),
        ("keep", pl.Boolean, "true or false"),
    ]:
        if labels.schema.get(column) != dtype or labels[column].has_nulls():
            raise CorpusError(f"Every label needs `{column}`, as {wanted}.")
    optional = (pl.col(name) if name in labels else pl.lit(None).alias(name) for name in OPTIONAL)
    opening = pl.lit(ngrams.excerpts(labels["text"]))
    labels = labels.select(
        *("language", "keep", "text"),
        *(column.cast(pl.String) for column in optional),
        letters=opening.str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}]+", ""),
    )
    languages, too_few = {}, {}
    for language in labels["language"].unique().sort():
        # Sorted, so that the order of the file does not change the model.
        rows = labels.filter(language=language).sort("text", "keep", *OPTIONAL)
        distinct = rows.unique("letters", keep="first", maintain_order=True)["keep"]
        good, bad = int(distinct.sum()), int((~distinct).sum())
        if min(good, bad) < MIN_EXAMPLES:
            too_few[language] = good, bad
        else:
            languages[language] = rows
    if not languages:
        language, (good, bad) = max(too_few.items(), key=lambda each: sum(each[1]))
        raise CorpusError(
            f"The {language} labels have {good} distinct texts to keep and {bad} to drop, and "
            f"training needs {MIN_EXAMPLES} of each. Label more."
        )
    if too_few:
        logging.getLogger(__name__).warning(
            f"Warning: no model is trained for {', '.join(too_few)}. A language needs "
            f"{MIN_EXAMPLES} distinct texts to keep and {MIN_EXAMPLES} to drop."
        )
    return languages


def out_of_fold(rows: pl.DataFrame, seed: int) -> np.ndarray:
    """Each text's score by a model that has seen nothing of its source."""
    folds, scores = _folds(rows, seed), np.empty(len(rows))
    for fold in np.unique(folds):
        held = folds == fold
        if rows["keep"].filter(~held).n_unique() < 2:
            raise CorpusError(
                f"The {rows['language'][0]} labels need texts to keep from several sources, and "
                "texts to drop from several. Label more, or take the `source` column out."
            )
        scores[held] = fit(rows.filter(~held), seed).score(rows["text"].filter(held))
    return scores


def _folds(rows: pl.DataFrame, seed: int) -> np.ndarray:
    """Each text's fold. Texts from one source share a fold, as do copies of a text without a
    source, or the model would be tested on what it had learnt by heart. The largest groups are
    placed first, each in the smallest fold."""
    groups = rows["source"].fill_null(rows["letters"])
    sizes = (
        groups.value_counts(name="size").sort("source").sample(fraction=1, shuffle=True, seed=seed)
    )
    filled, folds = np.zeros(FOLDS), {}
    for group, size in sizes.sort("size", descending=True, maintain_order=True).iter_rows():
        folds[group] = fold = int(filled.argmin())
        filled[fold] += size
    return groups.replace_strict(folds).to_numpy()


def high_bound(kept_scores: np.ndarray, grades: pl.Series) -> float:
    """The score that grades the same share of kept texts high as the labels do. If the labels have
    no grades, that share is half."""
    graded = grades.filter(grades.is_in(["high", "medium"]))
    medium = np.mean((graded == "medium").to_numpy()) if len(graded) else 0.5
    return float(np.quantile(kept_scores, medium))
