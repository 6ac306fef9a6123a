"""A recipe's categories: those that it lists, or else those that its sources imply."""

import re
from pathlib import Path
from typing import Any

from corpus_assets.core.categories import BUILT_IN, GENERAL, KNOWN, Category
from corpus_assets.core.errors import suggest
from corpus_assets.core.places import Place, Places
from corpus_assets.recipe.model import Recipe
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.settings import Source


def known_categories(upstream: dict[int, Recipe]) -> dict[str, Category]:
    """The built-in ones, and those that the recipes which it reads have defined."""
    return KNOWN | {
        slug: one for each in upstream.values() for slug, one in each.categories.items()
    }


def listed_categories(
    entries: list[Any], places: Places, known: dict[str, Category]
) -> dict[str, Category]:
    found = {}
    for index, entry in enumerate(entries):
        for slug, given in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            slug = str(slug)
            place: Place = ("categories", slug)
            if place not in places.lines:
                place = ("categories", index)
            if not re.fullmatch(r"\w[\w-]*", slug):
                raise places.error(place, f"`{slug}` may hold only letters, digits, `_` and `-`.")
            if slug not in known and not isinstance(given, dict):
                raise places.error(
                    place,
                    f"`{slug}` is not a built-in category. {suggest(slug, known)} To define "
                    f"your own, write `{slug}: {{name: NAME, description: TOPIC}}`.",
                )
            if isinstance(given, dict) and "description" not in given and slug in known:
                given = known[slug].model_dump() | given
            elif isinstance(given, dict):
                given = {"name": known[slug].name if slug in known else slug} | given
            found[slug] = places.validate(Category, given or known[slug], place, {})
    return found


def implied_categories(
    sources: list[Source], folder: Path, upstream: dict[int, Recipe]
) -> dict[str, Category]:
    """The categories of a recipe that lists none: those that its sources name, or every built-in
    one if a source takes the category from its data or its paths."""
    known = known_categories(upstream)
    slugs = set()
    for index, source in enumerate(sources):
        if isinstance(source.category, str) and source.category != "auto":
            slugs.add(source.category)
        elif index in upstream and not source.category:
            slugs.update(upstream[index].categories)
        elif industry_corpus.is_download(
            f"{source.hub_dataset or ''}/{source.path}", folder / (source.path or "")
        ):
            slugs.update(KNOWN)
        elif source.category or "{category}" in f"{source.hub_dataset}/{source.path}":
            slugs.update(BUILT_IN)
        else:
            slugs.add(GENERAL)
    return {slug: category for slug, category in known.items() if slug in slugs}
