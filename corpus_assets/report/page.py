"""The HTML report: one page with no scripts, which needs no other file."""

from collections import defaultdict
from itertools import islice
from typing import Any

import polars as pl

from corpus_assets.build.card.losses import dataset_funnels
from corpus_assets.build.history import nothing_built, stage_views, texts_of
from corpus_assets.build.mixture.steps import figures_of
from corpus_assets.build.standing import Built
from corpus_assets.build.story import Story
from corpus_assets.core.partitions import Partition
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.funnel import funnel
from corpus_assets.report.histogram import Histogram
from corpus_assets.report.rendering import pages
from corpus_assets.report.survey import MOST_REASONS, Survey, survey
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import OF_HISTORY, Manifest
from corpus_assets.text.masking import masked_names, masked_quotes

SAMPLE_CHARS, PASSAGES = 400, 6
MOST_CHARTS, MOST_CATEGORIES, MOST_WARNINGS, MOST_DATASETS = 120, 300, 100, 100


def page_of(
    recipe: Recipe, built: list[Built], is_current: bool, browser: str | None = None
) -> str:
    """Stages are described only if the build `is_current`, since their words come from the recipe.
    `browser` is the address of the browser that serves the page, if one does."""
    if not built:
        raise nothing_built(recipe)
    mixture = None
    if isinstance(recipe, Mixture):
        plan = Store(recipe.output).read_json("manifests/plan/corpus", Manifest)
        mixture = figures_of(plan) if plan else []
    notices = [words for each in built for words in each.notices if not is_current]
    if not (is_current or notices):
        notices.append("The recipe or its sources have changed since this build.")
    corpora = [
        _corpus(each, is_current) | {"anchor": "" if mixture is None else f"{each.name}-"}
        for each in built
    ]
    values = {"name": recipe.name, "mixture": mixture, "browser": browser, "notices": notices}
    return pages().get_template("report.html").render(values, corpora=corpora)


def _corpus(built: Built, is_current: bool) -> dict[str, Any]:
    snapshot, store = built.snapshot, built.workspace.store
    counts = {name: snapshot.counts(name) for name in snapshot.stages}
    reasons = {name: list(each.reasons)[:MOST_REASONS] for name, each in counts.items()}
    found = survey(store, snapshot.shards, {(s, r) for s, each in reasons.items() for r in each})
    wanted: list[tuple[str, dict]] = []

    def shown(stage: str, rows: list[dict]) -> list[dict]:
        wanted.extend((stage, row) for row in rows)
        return rows

    charted = _charted(found)
    stages = [
        {
            "name": name,
            "counts": counts[name],
            "variants": built.variants(name) if is_current else [],
            "figures": counts[name].tallies | _fit_figures(built, name)
            if is_current
            else counts[name].tallies,
            "samples": {r: shown(name, found.dropped.rows(name, r)) for r in reasons[name]},
            "statistics": [_statistic(found, each, shown) for each in charted if each[0] == name],
            "edits": shown(name, found.edits.rows(name)),
            "commonest": found.commonest(name),
        }
        for name in snapshot.stages
    ]
    clusters = found.clusters()
    wanted += [(cluster["stage"], cluster) for cluster in clusters]
    after = {name: [s for p in snapshot.chains for s in snapshot.after(name, p)] for name in counts}
    funnels = dataset_funnels(after)
    datasets = sorted(funnels, key=lambda each: -sum(each.losses.values()))[:MOST_DATASETS]
    heavy_samples = {f.name: found.of_dataset.rows(f.name) for f in datasets if f.is_heavy}
    wanted += [(row["stage"], row) for rows in heavy_samples.values() for row in rows]
    _fill_in(built, wanted + _survivors(built, wanted))
    rows, about_tokens = funnel(built.workspace, snapshot)
    warnings = (each for each in snapshot.failed_checks if each[2].name not in OF_HISTORY)
    return _grid(built) | {
        "name": built.name,
        "masks": store.masks,
        "shown": built.shown,
        "funnel": rows,
        "about_tokens": about_tokens,
        "datasets": datasets,
        "dataset_count": len(funnels),
        "heavy_samples": heavy_samples,
        "stages": stages,
        "clusters": clusters,
        "judges": [each for each in counts.values() if "llm_verdicts" in each.tallies],
        "warnings": list(islice(warnings, MOST_WARNINGS)),
    }


def _charted(found: Survey) -> list[tuple]:
    """If there are too many charts, those of the fewest documents are left out."""
    groups = found.values.groups
    return sorted(sorted(groups, key=lambda group: (-len(groups[group]), group))[:MOST_CHARTS])


def _fit_figures(built: Built, stage: str) -> dict[str, int | float]:
    names = (n for e in built.workspace.recipe.stages if e.name == stage for n in e.step_names[1:2])
    fits = (built.workspace.store.read_json(f"manifests/{name}/corpus", Manifest) for name in names)
    return next((fit.figures for fit in fits if fit), {})


def _grid(built: Built) -> dict[str, Any]:
    snapshot, known = built.snapshot, built.workspace.recipe.categories
    filled = [each for each in snapshot.chains if snapshot.counts("documents", [each]).rows_in]
    languages = list(dict.fromkeys(each.language for each in filled))

    def cell(partition: Partition) -> tuple[int, int]:
        first, last = (snapshot.counts(snapshot.stages[at], [partition]) for at in (0, -1))
        return first.rows_in, last.rows_out

    grid = {
        known[slug].name if slug in known else slug: [cell(Partition(slug, n)) for n in languages]
        for slug in list(dict.fromkeys(each.category for each in filled))[:MOST_CATEGORIES]
    }
    return {"languages": languages, "grid": grid}


def _statistic(found: Survey, group: tuple, shown: Any) -> dict[str, Any]:
    stage, column, language = group
    table, bounds = found.values.groups[group], found.bounds_in_words(group)
    near = {
        (side, meets): shown(stage, found.near.rows(*group, side, meets))
        for side in sorted({side for side, _, _ in bounds})
        for meets in (True, False)
    }
    values, dropped = table["value"].to_numpy(), table["dropped"].to_numpy()
    return {
        "column": column,
        "language": language,
        "bounds": bounds,
        "chart": Histogram.of(values, dropped, [value for _, value, _ in bounds]),
        "near": {name: rows for name, rows in near.items() if rows},
    }


def _survivors(built: Built, wanted: list[tuple[str, dict]]) -> list[tuple[str, dict]]:
    """Gives each copy its `survivor`, and returns those to be filled in."""
    copies = [(stage, row) for stage, row in wanted if row.get("duplicate_of_key") is not None]
    keys = pl.Series([row["duplicate_of_key"] for _, row in copies], dtype=pl.UInt64).implode()
    homes: dict[int, int] = {}
    for number, shard in enumerate(built.snapshot.shards if copies else []):
        here = built.workspace.store.read_table(shard.documents, ["key"])["key"]
        homes |= dict.fromkeys(here.filter(here.is_in(keys)), number)
    for _, row in copies:
        if (key := row["duplicate_of_key"]) in homes:
            row["survivor"] = {"key": key, "shard": homes[key]}
    return [(stage, row["survivor"]) for stage, row in copies if "survivor" in row]


def _fill_in(built: Built, wanted: list[tuple[str, dict]]) -> None:
    """Gives each row its id, its text as the stage saw it, and any edit. The rows are grouped by
    shard and stage, so that each group's texts are read together."""
    store, shards, by_place = built.workspace.store, built.snapshot.shards, defaultdict(list)
    for stage, row in wanted:
        by_place[row["shard"], stage].append(row)
    for (number, stage), rows in by_place.items():
        shard, keys = shards[number], [row["key"] for row in rows]
        table = store.read_table(shard.documents, ["key", "id", "language"])
        table = table.filter(pl.col("key").is_in(pl.Series(keys, dtype=pl.UInt64).implode()))
        ids = masked_names(table["id"]) if store.masks else table["id"]
        known = table.with_columns(ids.str.head(200)).rows_by_key("key", named=True, unique=True)
        view = next((each for each in stage_views(store, shard) if each.name == stage), None)
        texts = texts_of(store, view.before, keys, SAMPLE_CHARS + 1) if view else {}
        for row in rows:
            text = texts.get(row["key"], "")
            row |= known[row["key"]] | {"passages": [], "survivor": row.get("survivor")}
            row["text"] = text[:SAMPLE_CHARS].strip() + "…" * (len(text) > SAMPLE_CHARS)
            if detail := row.get("detail"):
                detail = masked_quotes(pl.Series([detail]))[0] if store.masks else detail
                row["detail"] = detail[:SAMPLE_CHARS]
            if "chars_after" in row and (edit := Story(store, shard, row["key"]).edit_by(stage)):
                passages = list(islice(edit.passages(), PASSAGES + 1))
                row |= {"passages": passages[:PASSAGES], "more": len(passages) > PASSAGES}
