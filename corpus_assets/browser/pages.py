"""The browser's pages."""

import random
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, Field, FiniteFloat
from starlette.responses import HTMLResponse, RedirectResponse, Response

from corpus_assets.browser import listing, reading
from corpus_assets.browser.finding import PAGE, find, require_measurement, selected
from corpus_assets.browser.labels import Labels
from corpus_assets.browser.library import SOURCE, Library
from corpus_assets.browser.query import Query
from corpus_assets.browser.tuning import SCOPE, Tuning
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.explain.why import uses_in
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.report import rendering
from corpus_assets.report.page import page_of
from corpus_assets.store.paths import read_whole


class NotFoundError(CorpusError):
    pass


class Options(BaseModel):
    """What an address may give besides a `Query`."""

    at: int | None = Field(None, ge=0)  # the document's place in the view that it was opened from
    show: str | None = None  # which of its texts
    part: int | None = Field(None, ge=1)
    side: Literal["min", "max"] | None = None
    value: FiniteFloat | None = None
    mark: Literal["good", "bad", "none"] | None = None


@dataclass
class View:
    library: Library
    labels: Labels
    base: str
    values: dict[str, str]

    @cached_property
    def query(self) -> Query:
        return Query.model_validate(self.values)

    @cached_property
    def options(self) -> Options:
        return Options.model_validate(self.values)

    def link(
        self, row: dict[str, Any], query: Query | None = None, to: str = "", **changes: object
    ) -> str:
        """The address of a row of the index. Keys are unique only within one corpus."""
        changes |= {"of": row["corpus"]} if len(self.library.built) > 1 else {}
        address = (query or Query()).address(**changes).rstrip("?")
        return f"{self.base}/document/{row['key']:016x}{to}{address}"

    def row_of(self, key: int, corpus: str | None) -> dict[str, Any] | None:
        rows = self.library.index.filter(pl.col("key") == pl.lit(key, pl.UInt64))
        rows = rows.filter(corpus=corpus) if corpus else rows
        return rows.row(0, named=True) if len(rows) else None

    @cached_property
    def row(self) -> dict[str, Any]:
        key = self.values["key"].lower()
        if not (
            row := re.fullmatch("[0-9a-f]{16}", key)
            and self.row_of(int(key, 16), self.values.get("of"))
        ):
            raise NotFoundError(f"No document of this build has the key `{key[:40]}`.")
        return row

    def render(self, name: str, **values: Any) -> Response:
        library = self.library
        notices = [w for each in library.built if not library.version for w in each.notices]
        if not library.built:
            notices = [
                f"Nothing has been built yet. Run: corpus build {shown(library.recipe.path)}"
            ]
        common = {"view": self, "base": self.base, "library": library, "query": self.query}
        common |= {"notices": notices, "has_labels": bool(self.labels.all()), "page": name}
        common |= {"labels_file": shown(self.labels.path)}
        return HTMLResponse(
            rendering.pages(__package__).get_template(f"{name}.html").render(common | values)
        )


def documents(view: View) -> Response:
    library, query = view.library, view.query
    found = find(library, query, view.labels)
    first, is_partial = (query.page - 1) * PAGE, found.searched < 1
    # A sample of half the hits would not be the one that the same address gives later.
    rows = found.rows.slice(first, 0 if is_partial and query.seed is not None else PAGE)
    wants_more = query.all or query.seed is not None or not len(rows)
    return view.render(
        "documents",
        rows=listing.described(library, rows, query, view.labels),
        first=first,
        count=len(found.rows),
        chars=found.rows["chars"].cast(pl.Int64).sum(),
        facets=listing.facets(found.rows, library),
        searched=found.searched,
        goes_on=is_partial and wants_more,
        has_next=first + PAGE < len(found.rows) or (is_partial and len(rows) == PAGE),
        fresh_seed=random.randrange(10_000),
    )


def nth(view: View) -> Response:
    """Leads to a view's document by its place, or to the list if there is none there."""
    at = view.options.at or 0
    query = view.query.model_copy(update={"page": at // PAGE + 1})
    rows = find(view.library, query, view.labels).rows
    if at >= len(rows):
        return RedirectResponse(f"{view.base}/{query.address()}", 303)
    return RedirectResponse(view.link(rows.row(at, named=True), query, at=at), 303)


def document(view: View) -> Response:
    library, row = view.library, view.row
    part, story = library.parts[row["part"]], library.story(row["part"], row["key"])
    key = story.visits[-1].duplicate_of_key
    survivor = None if key is None else view.row_of(key, row["corpus"])
    other = library.story(survivor["part"], key) if survivor else None
    recipe, uses = library.recipe, []
    if isinstance(recipe, Mixture) and not library.version:
        uses = uses_in(recipe, part.built.workspace.recipe, row["key"])
    text = reading.text_of(story, other, view.options.show, view.options.part, view.query.q)
    return view.render(
        "document",
        row=row,
        label=view.labels.of(library, pl.DataFrame([row], library.index.schema))[0],
        story=story,
        text=text,
        survivor=survivor,
        other=other,
        uses=uses,
        page_size=PAGE,
        so_far=bool(part.built.unreached),
    )


def label(view: View) -> Response:
    row, mark, at = view.row, view.options.mark, view.options.at
    if not mark:
        raise CorpusError("A label is `good`, `bad` or `none`.")
    view.labels.set(view.library, row, None if mark == "none" else mark == "good")
    if at is None or mark == "none":
        return RedirectResponse(view.link(row, view.query, at=at), 303)
    # If the label takes the document out of the view, the next one moves up to its place.
    step = view.query.label in (None, mark)
    return RedirectResponse(f"{view.base}/nth{view.query.address(at=at + step)}", 303)


def tune(view: View) -> Response:
    library, options = view.library, view.options
    bounded = {
        f"{name}.{bound.column}": None
        for part in library.parts
        for name, stage in part.views.items()
        for bound in stage.layers[-1].bounds
    }
    choices = {
        s: each for s, each in library.measurements.items() if s not in ("documents", SOURCE)
    }
    every = (f"{stage}.{name}" for stage, names in choices.items() for name in names)
    column = view.query.column or next(iter(bounded), None) or next(every, None)
    if not column:
        return view.render("tune", choices=choices, bounded=bounded, tuning=None, scope=Query())
    require_measurement(library, column)
    if column.partition(".")[0] not in choices:
        name = column.partition(".")[2]
        if same := [each for each in bounded if each.partition(".")[2] == name]:
            address = view.query.address(column=same[0], side=options.side, value=options.value)
            return RedirectResponse(f"{view.base}/tune{address}", 303)
        raise CorpusError(
            f"No stage has a bound on `{name}`. To tune one, give `rules` a `min` or `max` for it "
            "and build. The documents can be filtered by its range as they are."
        )
    scope = Query(column=column, **view.query.model_dump(include=set(SCOPE)))
    tuning = Tuning(library, scope, options.side or "min")
    if not options.side and tuning.now("max") and not tuning.now("min"):
        tuning.side = "max"
    chart, value = tuning.histogram(), options.value
    values: dict[str, Any] = {"forecast": None, "refusal": None, "entries": []}
    if not tuning.obstacle:
        try:
            if value is not None:
                tuning.require_possible(value)
            values["forecast"] = forecast = tuning.forecast(value)
            values["nearest"] = {
                name: listing.described(library, rows, scope, view.labels)
                for name, rows in forecast["nearest"].items()
            }
            value = tuning.start if value is None else value
            values["entries"] = [] if value is None else list(tuning.entries(value))
        except CorpusError as error:
            values["refusal"] = str(error)
    facets = listing.facets(selected(library, Query()), library)
    return view.render(
        "tune",
        choices=choices,
        bounded=bounded,
        tuning=tuning,
        scope=scope,
        chart=chart,
        value=value,
        scopes={n: facets[n] for n in SCOPE if len(facets.get(n, [])) > 1},
        **values,
    )


def report(view: View) -> Response:
    library = view.library
    if library.version:
        account = read_whole(library.version.folder / "DATA_CLEANING.md").decode(errors="replace")
        return view.render("account", account=library.built[0].shown(account))
    if "page" not in (known := library.remembered("report")):
        is_current = not any(each.notices for each in library.built)
        known["page"] = page_of(library.recipe, library.built, is_current, view.base)
    return HTMLResponse(known["page"])
