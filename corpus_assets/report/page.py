"""The HTML report: one page with no scripts, which needs no other file."""

import base64
from collections import defaultdict
from typing import Any

import polars as pl

from corpus_assets.build.card import templates
from corpus_assets.build.card.facts import Facts
from corpus_assets.build.history import stage_views, texts_of
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.partitions import Partition
from corpus_assets.report import charts
from corpus_assets.report.survey import MOST_REASONS, Survey, survey
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.changes import changed_lines
from corpus_assets.text.masking import masked_quotes

SAMPLE_CHARS, EDIT_CHARS, DIFF_LINES = 400, 40_000, 16
MOST_CHARTS, MOST_CATEGORIES, MOST_WARNINGS, MOST_DATASETS = 120, 300, 100, 100


def page_of(workspace: Workspace, facts: Facts, shards: list[Shard]) -> str:
    reasons = {name: list(facts.counts(name).reasons)[:MOST_REASONS] for name in facts.stage_names}
    found = survey(workspace.store, shards, {(s, r) for s, each in reasons.items() for r in each})
    wanted: list[tuple[str, dict]] = []

    def shown(stage: str, rows: list[dict]) -> list[dict]:
        wanted.extend((stage, row) for row in rows)
        return rows

    charted = sorted(found.values.groups)[:MOST_CHARTS]
    entries = {entry.name: entry for entry in workspace.recipe.stages}
    stages = [
        {
            "name": name,
            "counts": facts.counts(name),
            "variants": facts.variants(entries[name]) if name in entries else [],
            "figures": facts.figures(entries[name]) if name in entries else {},
            "samples": {r: shown(name, found.dropped.rows(name, r)) for r in reasons[name]},
            "statistics": [
                _statistic(found, group, shown) for group in charted if group[0] == name
            ],
            "edits": shown(name, found.edits.rows(name)),
            "commonest": found.commonest(name),
        }
        for name in facts.stage_names
    ]
    clusters = found.clusters()
    wanted += [(cluster["stage"], cluster) for cluster in clusters]
    datasets = sorted(facts.funnels, key=lambda each: -sum(each.losses.values()))[:MOST_DATASETS]
    heavy_samples = {f.name: found.of_dataset.rows(f.name) for f in datasets if f.is_heavy}
    wanted += [(row["stage"], row) for rows in heavy_samples.values() for row in rows]
    _fill_in(workspace, shards, wanted)
    judges = [facts.counts(entry.name) for entry in facts.judges]
    funnel = _funnel(workspace, facts, shards)
    return (
        templates("corpus_assets.report")
        .get_template("report.html")
        .render(
            facts=facts,
            recipe=workspace.recipe,
            funnel=funnel,
            funnel_chart=_image(charts.funnel_chart(funnel)),
            categories=list(dict.fromkeys(each.category for each in facts.filled))[
                :MOST_CATEGORIES
            ],
            partition=Partition,
            languages=[LANGUAGES[name] for name in workspace.recipe.languages],
            datasets=datasets,
            heavy_samples=heavy_samples,
            stages=stages,
            clusters=clusters,
            judges=judges,
            warnings=facts.warnings[:MOST_WARNINGS],
        )
    )


def _image(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _statistic(found: Survey, group: tuple, shown: Any) -> dict[str, Any]:
    stage, column, language = group
    values, bounds = found.values.groups[group]["value"].to_numpy(), sorted(found.bounds[group])
    near = {
        (side, meets): shown(stage, found.near.rows(*group, side, meets))
        for side in sorted({side for side, _ in bounds})
        for meets in (True, False)
    }
    chart = _image(charts.histogram(f"{column}, {language}", values, bounds))
    return {
        "column": column,
        "language": language,
        "chart": chart,
        "near": {k: v for k, v in near.items() if v},
    }


def _fill_in(workspace: Workspace, shards: list[Shard], wanted: list[tuple[str, dict]]) -> None:
    """Gives each row its id, its text as the stage saw it, and any edit. The rows are grouped by
    shard and stage, so that each group's texts are read together."""
    store, by_place = workspace.store, defaultdict(list)
    for stage, row in wanted:
        by_place[row["shard"], stage].append(row)
    for (number, stage), rows in by_place.items():
        shard, keys = shards[number], [row["key"] for row in rows]
        table = store.read_table(shard.documents, ["key", "id"])
        ids = dict(
            table.filter(pl.col("key").is_in(pl.Series(keys, dtype=pl.UInt64).implode())).rows()
        )
        view = next((each for each in stage_views(store, shard) if each.name == stage), None)
        before = texts_of(store, view.before, keys, EDIT_CHARS) if view else {}
        after = texts_of(store, view.after, keys, EDIT_CHARS) if view and view.edits else {}
        for row in rows:
            text = before.get(row["key"], "")
            row |= {
                "id": ids[row["key"]][:200],
                "text": text[:SAMPLE_CHARS].strip() + "…" * (len(text) > SAMPLE_CHARS),
            }
            if detail := row.get("detail"):
                row["detail"] = (masked_quotes(pl.Series([detail]))[0] if store.masks else detail)[
                    :SAMPLE_CHARS
                ]
            if "chars_after" in row:
                row["changes"] = changed_lines(text, after[row["key"]], DIFF_LINES)


def _funnel(workspace: Workspace, facts: Facts, shards: list[Shard]) -> list[dict[str, Any]]:
    """Tokens are estimated from characters, at each partition's own rate."""
    rates = {each: 1 / LANGUAGES[each.language].chars_per_token for each in facts.filled}
    if workspace.recipe.tokens:
        counted = {each: facts.counts("tokens", [each]) for each in rates}
        rates |= {
            each: c.tallies["tokens"] / c.chars_out for each, c in counted.items() if c.chars_out
        }
    elif workspace.recipe.tokenizer:
        rates |= _sampled_rates(workspace, shards)
    rows = []
    for name, side in [("documents", "in"), *((name, "out") for name in facts.stage_names)]:
        chars = {each: getattr(facts.counts(name, [each]), f"chars_{side}") for each in rates}
        rows.append(
            {
                "name": "read" if side == "in" else name,
                "documents": getattr(facts.counts(name), f"rows_{side}"),
                "characters": sum(chars.values()),
                "tokens": round(sum(chars[each] * rates[each] for each in rates)),
            }
        )
    return rows


def _sampled_rates(workspace: Workspace, shards: list[Shard]) -> dict[Partition, float]:
    rates: dict[Partition, float] = {}
    for shard in (each for each in shards if each.counts.rows_out):
        partition = Partition(
            *survivors(workspace.store, shard, ["category", "language"]).row(0)[1:]
        )
        if partition not in rates:
            texts = (
                survivors(workspace.store, shard, ["text"])
                .sort("key")["text"][:200]
                .str.head(20_000)
            )
            tokens = sum(len(ids) + 1 for ids in workspace.tokenizer.load().encode(texts.to_list()))
            rates[partition] = tokens / max(1, int(texts.str.len_chars().sum()))
    return rates
