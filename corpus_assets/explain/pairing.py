"""Pairs the documents of two builds by what they are, and not by where they stood."""

import polars as pl


def paired(
    old: pl.DataFrame, new: pl.DataFrame, on: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Pairs rows that agree in the columns `on`, each row at most once and none with a null there.

    Returns the pairs, in which the new row's columns end in `_new`, and the rest of each side.
    """
    turn = pl.int_range(pl.len()).over(on)
    left, right = (each.with_columns(turn=turn) for each in (old, new))
    keys = [*on, "turn"]
    pairs = left.join(right, on=keys, suffix="_new", coalesce=False, maintain_order="left")
    return (
        pairs.drop("turn", "turn_new"),
        left.join(right, on=keys, how="anti", maintain_order="left").drop("turn"),
        right.join(left, on=keys, how="anti", maintain_order="left").drop("turn"),
    )
