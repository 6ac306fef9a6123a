"""Compares a judge's verdicts with labels. Precision and recall are those of dropping."""

import polars as pl

GRADES = {"low": 0.0, "medium": 0.7, "high": 1.0}

_DROPPED, _BAD = pl.col("reason").is_not_null(), ~pl.col("label")


def compared(labels: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Puts each label beside its verdict. `verdicts` has the judge's columns and its decisions, in
    the order of the labels."""
    mine = verdicts.select("reason", "error", "score", "quality", "verdict_reason")
    return labels.rename({"keep": "label", "quality": "label_quality"}).hstack(mine)


def _share(condition: pl.Expr, among: pl.Expr) -> pl.Expr:
    return condition.filter(among).mean()


def by_language(rows: pl.DataFrame) -> pl.DataFrame:
    figures = {
        "texts": pl.len(),
        "agreement": (_DROPPED == _BAD).mean(),
        "precision": _share(_BAD, _DROPPED),
        "recall": _share(_DROPPED, _BAD),
        "good kept": _share(~_DROPPED, ~_BAD),
    }
    each = rows.group_by("language").agg(**figures).sort("language")
    every = rows.select(language=pl.lit("all"), **figures)
    return pl.concat([each, every]) if len(each) > 1 else each


def by_issue(rows: pl.DataFrame) -> pl.DataFrame:
    """Figures for each labelled issue. Recall counts a drop for any reason, while precision counts
    only the drops whose reason is that issue."""
    labelled = rows.filter(_BAD).group_by("language", "issue")
    named = rows.group_by("language", "reason").agg(
        named=pl.len(), precision=(_BAD & pl.col("issue").eq_missing(pl.col("reason"))).mean()
    )
    return (
        labelled.agg(texts=pl.len(), recall=_DROPPED.mean())
        .drop_nulls("issue")
        .join(named.rename({"reason": "issue"}), on=["language", "issue"], how="left")
        .with_columns(pl.col("named").fill_null(0))
        .sort("language", "texts", "issue", descending=[False, True, False])
    )


def worst(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """The disagreements in which the judge's score, or grade, is furthest from the label's."""
    by_judge = pl.col("score").fill_null(pl.col("quality").replace_strict(GRADES, default=None))
    by_label = pl.col("label_quality").replace_strict(GRADES, default=None)
    gap = (by_judge - by_label.fill_null(pl.col("label").cast(pl.Float64))).abs()
    return rows.filter(_DROPPED != _BAD).sort(gap, descending=True, maintain_order=True).head(most)
