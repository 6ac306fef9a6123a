"""Tables and messages for the terminal. Nothing that is printed is read as markup."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from corpus_assets.build.card.losses import DatasetFunnel
from corpus_assets.core.counts import Counts
from corpus_assets.mixture.figures import PlanFigures

SIZES = ("in", "out", "chars in", "chars out")


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not made.is_terminal:
        made.width = 240
    return made


def printable(text: str) -> str:
    """Messages quote users' files, whose control characters would drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def show_table(headers: list[str], rows: Iterable[list[str]], numbers: set[str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        numeric = header in numbers
        table.add_column(
            header, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(printable, row))
    console().print(table, soft_wrap=False)


def sizes(counts: Counts) -> list[str]:
    """The cells under `SIZES`."""
    figures = counts.rows_in, counts.rows_out, counts.chars_in, counts.chars_out
    return [f"{figure:,}" for figure in figures]


def show_datasets(funnels: list[DatasetFunnel]) -> None:
    rows = []
    for funnel in funnels:
        read, kept = funnel.read, funnel.kept
        whole = kept.model_copy(update={"rows_in": read.rows_in, "chars_in": read.chars_in})
        share = f"{kept.chars_out / read.chars_in:.1%}" if read.chars_in else "-"
        rows.append([funnel.name, *sizes(whole), share, funnel.losses_in_words])
    if rows:
        print(f"\nEach data set, from reading through `{list(funnels[0].stages)[-1]}`:")
        show_table(["data set", *SIZES, "kept", "characters lost to"], rows, {*SIZES, "kept"})


def reasons(counts: Counts) -> str:
    changed = [f"{counts.changed:,} edited"] if counts.changed else []
    changed += [f"{counts.tallies['tokens']:,} tokens"] if "tokens" in counts.tallies else []
    return ", ".join([f"{reason} {rows:,}" for reason, rows in counts.reasons.items()] + changed)


def show_plans(plans: list[PlanFigures]) -> None:
    headers = [
        "component",
        "tokens",
        "share",
        "target",
        "by documents",
        "epochs",
        "so far",
        "validation",
    ]
    for plan in plans:
        print(f"\nThe plan of {plan.label}: {plan.tokens:,} tokens")
        for name, phase in plan.phases.items():
            begins = f"begins at token {phase.first_token:,}, {phase.first_fraction:.2%} of the run"
            whose = f" in {plan.label}" if len(plans) > 1 else ""
            print(f"\n{name}{whose}: {phase.tokens:,} tokens; {begins}")
            rows = [
                [
                    *[component, f"{part.tokens:,}", f"{part.share:.2%}", f"{part.target:.2%}"],
                    *[f"{part.share_of_documents:.2%}", f"{part.epochs:.2f}"],
                    *[f"{part.epochs_so_far:.2f}", f"{part.validation_tokens:,}"],
                ]
                for component, part in phase.components.items()
            ]
            show_table(headers, rows, set(headers[1:]))
