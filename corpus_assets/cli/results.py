"""Prints a comparison's result."""

from typing import Any

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.cli import display
from corpus_assets.core.places import shown
from corpus_assets.report.comparison import PAGE, notes_on, rows_of


def result_of(pipeline: Pipeline) -> dict[str, Any]:
    return pipeline.current(pipeline.step("export"))[None].details[0]


def show_result(pipeline: Pipeline) -> None:
    rows = rows_of(result := result_of(pipeline))
    print()
    display.show_table(list(rows[0]), (list(row.values()) for row in rows), set(list(rows[0])[2:]))
    print()
    lines = [f"On {name}: {each['verdict']}." for name, each in result["eval"].items()]
    lines += notes_on(result)
    print(*map(display.printable, lines), sep="\n")
    print(f"The loss curves are in {shown(pipeline.recipe.output / 'export' / PAGE)}")
