"""Makes a document's text from several columns, by the source's `text` template."""

import re
from typing import Annotated, Any

import polars as pl
from pydantic import BeforeValidator

FIELD = re.compile(r"\{\{|\}\}|\{([^{}\n]+)\}")


def fields_in(text: str) -> list[str]:
    """The columns that a template names. There are none if `text` is itself a column."""
    return list(dict.fromkeys(filter(None, FIELD.findall(text))))


def part(name: str) -> str:
    """The frame's name for a column that the template names."""
    return f"part.{name}"


def rendered(template: str) -> pl.Expr:
    """A line whose columns are all blank is left out. Null if no column has a value."""
    parts = [pl.col(part(name)) for name in fields_in(template)]
    text = pl.concat_str(map(_line, template.split("\n")), separator="\n", ignore_nulls=True)
    return (
        pl.when(_any_filled(parts))
        .then(text)
        .when(pl.any_horizontal(each.is_not_null() for each in parts))
        .then(pl.lit(""))
    )


def _line(template: str) -> pl.Expr:
    pieces, start = [], 0
    for match in FIELD.finditer(template):
        value = pl.col(part(match[1])) if match[1] else pl.lit(match[0][0])
        pieces += [pl.lit(template[start : match.start()]), value]
        start = match.end()
    line = pl.concat_str(*pieces, pl.lit(template[start:]), ignore_nulls=True)
    parts = [pl.col(part(name)) for name in fields_in(template)]
    return pl.when(_any_filled(parts)).then(line) if parts else line


def _any_filled(parts: list[pl.Expr]) -> pl.Expr:
    return pl.any_horizontal(each.str.contains(r"\S").fill_null(False) for each in parts)


def _template(given: Any) -> Any:
    """A list of columns is the template that has one on each line."""
    if not isinstance(given, list):
        return given
    if not given or not all(isinstance(name, str | int) for name in given):
        raise ValueError("must be a column, a list of columns, or a template in quotes.")
    return "\n".join(f"{{{name}}}" for name in given)


Text = Annotated[str, BeforeValidator(_template)]
