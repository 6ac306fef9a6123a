"""`category: auto`: files each document under the category that it is nearest to."""

from collections.abc import Mapping
from functools import cache

import polars as pl

from corpus_assets.judge import topic
from corpus_assets.recipe.categories import GENERAL, Category

BATCH = 128
_model = cache(topic.TopicModel)


def nearest_categories(texts: pl.Series, categories: Mapping[str, Category]) -> pl.Series:
    slugs = [slug for slug, category in categories.items() if category.description]
    excerpts = [
        topic.excerpt(text) for text in texts.str.head(4 * topic.EXCERPT_CHARS).fill_null("")
    ]
    found = dict.fromkeys(excerpts, GENERAL)
    todo = sorted(filter(None, found), key=len) if slugs else []
    for start in range(0, len(todo), BATCH):
        batch = todo[start : start + BATCH]
        places = _model().nearest(batch, [categories[slug] for slug in slugs])
        found |= {
            text: slugs[place] for text, place in zip(batch, places, strict=True) if place >= 0
        }
    return pl.Series([found[text] for text in excerpts], dtype=pl.String)
