"""Fits the two linear models over hashed terms: likeness to seeds, and a student of LLM scores."""

import numpy as np
import polars as pl

from corpus_assets.models.terms import TermModel, features, rarity, windows_of

# Seeds are few, so more of each is read.
SEED_WINDOWS, OTHER_WINDOWS = 256, 8
# The corpus has documents like the seeds too. A looser fit would learn to tell them apart.
LIKENESS_C = 3000
RIDGE_ALPHAS = (0.03, 0.1, 0.3, 1.0)


def likeness(seeds: pl.Series, corpus: pl.Series) -> TermModel:
    """Its score is the log-odds of being a seed, where seeds and corpus weigh the same."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    others = windows_of(corpus, OTHER_WINDOWS)
    idf = rarity(others)
    rows = sparse.vstack([features(windows_of(seeds, SEED_WINDOWS), idf), features(others, idf)])
    sizes = np.array([len(seeds), len(corpus)])
    model = LogisticRegression(C=LIKENESS_C, solver="liblinear", random_state=0)
    model.fit(rows, np.repeat([1, 0], sizes), np.repeat(1 / sizes, sizes))
    return TermModel(idf, model.coef_[0], model.intercept_[0])


def regression(texts: pl.Series, values: np.ndarray) -> TermModel:
    """Ridge regression, with the penalty that does best on every fifth text."""
    from sklearn.linear_model import Ridge

    windows = windows_of(texts)
    rows = features(windows, idf := rarity(windows))
    aside = np.arange(len(values)) % 5 == 0

    def error(alpha: float) -> float:
        guesses = Ridge(alpha).fit(rows[~aside], values[~aside]).predict(rows[aside])
        return float(np.mean((guesses - values[aside]) ** 2))

    model = Ridge(min(RIDGE_ALPHAS, key=error)).fit(rows, values)
    return TermModel(idf, model.coef_, model.intercept_)
