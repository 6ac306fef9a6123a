"""`corpus diff --against`: what the current export has gained, lost and changed since a version."""

import json
import sys

from corpus_assets.build.workspace import Workspace
from corpus_assets.cli import display
from corpus_assets.explain.since import FATES, since
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of

COLUMNS = {"before": "then", "after": "now"} | {name: name for name in FATES}
COLUMNS |= {"chars_gained": "chars gained", "chars_lost": "chars lost"}


def compare(recipe: Recipe, name: str, as_json: bool) -> int:
    found = since(Workspace.of(recipe), name)
    [total], partitions = found.totals(), found.totals("category", "language")
    datasets = found.totals("dataset")
    if not pipeline_of(recipe).export_is_fresh():
        print("Note: the export is out of date. This compares it as it is.", file=sys.stderr)
    for fault in found.faults:
        words = f"Warning: in `{name}`, {fault}. This compares with the version as it was tagged."
        print(display.printable(words), file=sys.stderr)
    if as_json:
        rest = {"samples": found.samples, "changed_files": found.changed_files}
        parts = {"partitions": partitions, "datasets": datasets}
        print(json.dumps({"against": name} | total | parts | rest, indent=2))
        return 0
    if not any(total[fate] for fate in FATES):
        print(f"No document has been gained, lost or changed since `{name}`.")
        if files := found.changed_files:
            print(f"But {len(files):,} files differ, such as {files[0]}.")
    else:
        counts = ", ".join(f"{total[fate]:,} {fate}" for fate in FATES)
        sizes = f"It had {total['before']:,} documents, and the export has {total['after']:,}."
        print(f"Since `{name}`: {counts}. {sizes}\n")
        _show("partition", {f"{e['category']}/{e['language']}": e for e in partitions})
        label = "component" if isinstance(recipe, Mixture) else "data set"
        _show(label, {each["dataset"] or "": each for each in datasets})
    if total["moved"]:
        print(f"{total['moved']:,} documents have moved between training and validation.")
    for sample in found.samples:
        why = f" ({sample['why']})" if sample["why"] else ""
        text = f"\n    {sample['text']}" if sample["text"] else ""
        print(display.printable(f"{sample['fate']}: {sample['id']}{why}{text}"))
    return 0


def _show(label: str, totals: dict[str, dict]) -> None:
    moved = {name: each for name, each in totals.items() if any(each[fate] for fate in FATES)}
    rows = [[name, *(f"{each[column]:,}" for column in COLUMNS)] for name, each in moved.items()]
    display.show_table([label, *COLUMNS.values()], rows, set(COLUMNS.values()))
    print()
