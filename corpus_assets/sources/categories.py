"""`category: auto`: files each document under the category that it is nearest to."""

from collections.abc import Mapping

import polars as pl

from corpus_assets.core.categories import GENERAL, Category


def nearest_categories(texts: pl.Series, categories: Mapping[str, Category]) -> pl.Series:
    from corpus_assets.models.topic_vectors import nearest

    slugs = [slug for slug, category in categories.items() if category.description]
    places = nearest(texts, [categories[slug] for slug in slugs]) if slugs else [-1] * len(texts)
    return pl.Series([slugs[place] if place >= 0 else GENERAL for place in places], dtype=pl.String)
