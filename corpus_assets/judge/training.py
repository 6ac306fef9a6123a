"""Trains the quality model on labelled texts, and sets its bounds by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from corpus_assets.errors import CorpusError
from corpus_assets.judge import ngrams
from corpus_assets.judge.quality import Classifier, QualityModel

FOLDS = 10
# Of each class in each language: two for every fold.
MIN_EXAMPLES = 2 * FOLDS
# The aim is 95% on unseen texts. The extra point is for sampling error.
GOOD_KEPT = 0.96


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
    """`labels` has `text`, `language`, `keep` and, optionally, `quality`."""
    languages = _by_language(labels)
    classifiers, evaluations = {}, []
    for language, rows in languages.items():
        keep = rows["keep"].to_numpy()
        scores = _out_of_fold(rows, seed)
        threshold = float(np.quantile(scores[keep], 1 - GOOD_KEPT, method="lower"))
        high = _high_bound(scores[keep & (scores >= threshold)], rows.filter("keep")["quality"])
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
    idf, matrix = weighted(rows["text"])
    return Classifier(idf, *regression(matrix, rows["keep"].to_numpy(), seed))


def weighted(texts: pl.Series) -> tuple[np.ndarray, csr_matrix]:
    """Each bucket's weight by these texts, and their features."""
    seen = ngrams.features(texts, np.ones(ngrams.BUCKETS)).buckets
    frequencies = np.bincount(seen, minlength=ngrams.BUCKETS)
    # The root leaves more weight on punctuation and common words, which carry the style.
    idf = _as_stored(np.sqrt(1 + np.log((1 + len(texts)) / (1 + frequencies))))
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
    quality = pl.col("quality") if "quality" in labels.columns else pl.lit(None)
    labels = labels.select(
        "language", "keep", quality=quality.cast(pl.String), text=ngrams.excerpts(labels["text"])
    ).with_columns(letters=pl.col("text").str.to_lowercase().str.replace_all(r"\P{L}+", ""))
    languages = {}
    for language in labels["language"].unique().sort():
        # Sorted, so that the order of the file does not change the model.
        rows = labels.filter(language=language).sort("text", "keep", "quality")
        distinct = rows.unique("letters", keep="first", maintain_order=True)["keep"]
        good, bad = int(distinct.sum()), int((~distinct).sum())
        if min(good, bad) < MIN_EXAMPLES:
            raise CorpusError(
                f"The {language} labels have {good} distinct texts to keep and {bad} to drop, and "
                f"training needs {MIN_EXAMPLES} of each. Label more, or leave {language} out."
            )
        languages[language] = rows
    return languages


def _out_of_fold(rows: pl.DataFrame, seed: int) -> np.ndarray:
    # Copies of a text share a fold, or the model would be tested on what it had learnt by heart.
    dealt = (
        rows.unique("letters", keep="first", maintain_order=True)
        .sample(fraction=1, shuffle=True, seed=seed)
        .select("letters", fold=pl.int_range(pl.len()).over("keep") % FOLDS)
    )
    folds = rows.join(dealt, on="letters", maintain_order="left")["fold"].to_numpy()
    scores = np.empty(len(rows))
    for fold in range(FOLDS):
        held = folds == fold
        scores[held] = fit(rows.filter(~held), seed).score(rows["text"].filter(held))
    return scores


def _high_bound(kept_scores: np.ndarray, grades: pl.Series) -> float:
    """The bound that grades as large a share high as the labels do, or half if they do not say."""
    graded = grades.filter(grades.is_in(["high", "medium"]))
    medium = np.mean((graded == "medium").to_numpy()) if len(graded) else 0.5
    return float(np.quantile(kept_scores, medium))
