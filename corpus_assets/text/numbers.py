"""Reads numbers from a source's columns, which the store carries as text."""

import polars as pl

NO_VALUE = ["", "nan", "null", "none", "na", "n/a", "#n/a"]


def number(column: pl.Expr) -> pl.Expr:
    """Null where there is no value, and where the value is not a number. True counts as 1."""
    plain = column.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
    plain = plain.replace({"true": "1", "false": "0"})
    return plain.cast(pl.Float64, strict=False).fill_nan(None)


def no_value(column: pl.Expr) -> pl.Expr:
    return column.is_null() | column.str.strip_chars().str.to_lowercase().is_in(NO_VALUE)


def not_a_number(column: pl.Expr) -> pl.Expr:
    """True for values such as `12,5` or `high`: present, but with no sure reading."""
    return ~no_value(column) & number(column).is_null()


def in_words(value: pl.Expr) -> pl.Expr:
    digits = value.cast(pl.Float64).round(6).cast(pl.String).str.strip_suffix(".0")
    # Polars writes millionths with an exponent.
    return digits.str.replace(r"(\d)e-6$", "0.00000${1}")
