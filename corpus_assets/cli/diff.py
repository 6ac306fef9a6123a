"""`corpus diff`: what building the recipe as it now stands would change."""

import json
from dataclasses import asdict
from pathlib import Path

from corpus_assets.cli import display
from corpus_assets.cli.diff_version import compare
from corpus_assets.explain.forecast import DatasetChange, Range, forecast
from corpus_assets.recipe.load import load_recipe


def run(
    recipe: Path, measure: bool, against: str | None, as_json: bool, workers: int | None
) -> int:
    if against is not None:
        return compare(load_recipe(recipe), against, as_json)
    found = forecast(load_recipe(recipe), measure, workers)
    if as_json:
        changes = [each._asdict() | asdict(change) for each, change in found.changes.items()]
        rest = {name: value for name, value in vars(found).items() if name != "changes"}
        rest["datasets"] = [{"dataset": name} | asdict(c) for name, c in found.datasets.items()]
        print(json.dumps({"partitions": changes} | rest, indent=2))
        return 0
    moved = {each: c for each, c in found.changes.items() if c.gained[1] or c.lost[1]}
    rows = [
        [str(each), f"{c.before:,}", _span(c.gained), _span(c.lost)] for each, c in moved.items()
    ]
    if rows:
        display.show_table(
            ["partition", "kept now", "gained", "lost"], rows, {"kept now", "gained", "lost"}
        )
    else:
        print("No document would be gained or lost.")
    _show_datasets(found.datasets)
    for partition, change in moved.items():
        for word, id, reason, text in change.samples:
            was = "was " if word == "gained" else ""
            print(display.printable(f"{partition}, {word}: {id} ({was}{reason})\n    {text}"))
    if found.unmeasured:
        stages = ", ".join(f"{rows:,} at `{name}`" for name, rows in found.unmeasured.items())
        advice = "" if measure else " --measure runs every stage on them but an LLM judge."
        print(f"These are bounds, since some documents have not been measured: {stages}.{advice}")
    if found.may_displace:
        print(
            f"They allow for {found.may_displace:,} documents that may each change another's fate "
            "at a corpus-wide stage, as when a new copy survives in an old one's place."
        )
    print(f"New LLM calls: {f'at most {found.most_llm_calls:,}' if found.most_llm_calls else 0}")
    for words in found.failing:
        print(display.printable(f"The build would stop at {words}"))
    return 0


def _show_datasets(changes: dict[str, DatasetChange]) -> None:
    headers = ["data set", "kept now", "gained", "lost", "chars now", "chars gained", "chars lost"]
    rows = [
        [
            *[name, f"{each.before:,}", _span(each.gained), _span(each.lost)],
            *[f"{each.chars_before:,}", _span(each.chars_gained), _span(each.chars_lost)],
        ]
        for name, each in changes.items()
        if any(most for _, most in (each.gained, each.lost, each.chars_gained, each.chars_lost))
    ]
    if rows:
        print()
        display.show_table(headers, rows, set(headers[1:]))


def _span(bounds: Range) -> str:
    return f"{bounds[0]:,}" if bounds[0] == bounds[1] else f"{bounds[0]:,} to {bounds[1]:,}"
