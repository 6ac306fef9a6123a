"""`corpus judge eval`: how well a recipe's judge agrees with a file of labels."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from corpus_assets.build.workspace import Workspace
from corpus_assets.cli import display
from corpus_assets.cli.judging import judge_entry, judged, shown_rows
from corpus_assets.core.categories import BUILT_IN, GENERAL
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.partitions import Partition
from corpus_assets.llm.session import JudgeSession
from corpus_assets.models import evaluation
from corpus_assets.readers.labels import read_labels
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.model import StageEntry
from corpus_assets.stages.judge import Judge
from corpus_assets.stages.judge.embedded import no_model_for, without_model


def run(
    recipe: Path, labels: Path, stage: str | None, category: str | None, most: int, encoding: str
) -> int:
    workspace = Workspace.of(load_recipe(recipe))
    entry, categories = judge_entry(workspace.recipe, stage), workspace.recipe.categories
    if category is not None and category not in categories:
        raise CorpusError(f"`{category}` is not in the recipe. {suggest(category, categories)}")
    if (table := read_labels(labels, encoding)).is_empty():
        raise CorpusError(f"{labels} has no labels, or none in a language that can be told.")
    workspace.store.check()
    workspace.store.create()
    tables, unjudged = [], []
    with JudgeSession(display.console(stderr=True).print) as judges:
        for (language,), part in table.partition_by("language", as_dict=True).items():
            partition = Partition(category or next(iter(categories)), language)
            context = workspace.context(partition, judges)
            if category is None:
                context = replace(context, category=BUILT_IN[GENERAL])
            verdicts = judged(_judge_of(entry, category, language), part["text"], context)
            if without_model(verdicts).any():
                unjudged.append(language)
            else:
                tables.append(evaluation.compared(part, verdicts))
    if not tables:
        raise CorpusError(f"{no_model_for(unjudged)} `corpus judge train` makes one from labels.")
    if unjudged:
        print(f"{no_model_for(sorted(unjudged))} Those labels are left out.\n")
    rows = pl.concat(tables)
    answered = rows.filter(pl.col("error").is_null())
    if missing := len(rows) - len(answered):
        cause = rows["error"].drop_nulls()[0]
        words = f"{missing:,} texts got no verdict ({cause}). Run this again to ask for those."
        if answered.is_empty():
            raise CorpusError(words)
        print(display.printable(f"{words} They are left out.\n"))
    print("Precision and recall are those of dropping.")
    _show(evaluation.by_language(answered))
    if len(issues := evaluation.by_issue(answered)):
        print("\nBy the label's issue. Precision is of the drops in which the judge named it.")
        _show(issues)
    if len(disagreements := evaluation.worst(answered, most)):
        print("\nThe worst disagreements:")
    for row in shown_rows(disagreements, workspace.store.masks):
        label = ", ".join(filter(None, [row["label_quality"], row["issue"]]))
        label = ("keep" if row["label"] else "drop") + (label and f" ({label})")
        print(display.printable(f"{row['id']}: labelled {label}; {row['outcome']}"))
        print(display.printable(f"  {row['text']}"))
    return 0


def _judge_of(entry: StageEntry, category: str | None, language: str) -> Judge:
    """The judge as it is set for the first partition with this language and, if given, category."""
    fitting = (
        stage
        for scope, stage in entry.by_scope.items()
        if scope.language == language and category in (None, scope.category)
    )
    judge = next(fitting, entry.base)
    assert isinstance(judge, Judge)
    return judge


def _show(table: pl.DataFrame) -> None:
    def cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"{value:.1%}" if isinstance(value, float) else f"{value:,}"
        return "-" if value is None else str(value)

    rows = ([cell(value) for value in row] for row in table.iter_rows())
    display.show_table(table.columns, rows, set(table.columns) - {"language", "issue"})
