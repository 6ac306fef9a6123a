"""Finds the corpus's duplicates in rounds of tasks, so that no process holds the whole corpus.

The documents are divided into groups that cannot match one another. A task visits each group, and
sends what it finds back to the documents' batches. The ways that look only at the documents which
are still kept follow in turn, and last each batch stores its part of the result.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.core.corpus_stage import Fit, Measurements
from corpus_assets.stages.dedup import checks, known, pages, paragraphs, scans
from corpus_assets.stages.dedup.compared import (
    COLUMNS,
    Compared,
    as_counted,
    as_dropped,
    repeated,
)
from corpus_assets.stages.dedup.groups import Members, members_of
from corpus_assets.stages.dedup.job import Asked, Job, Share, asks, flags
from corpus_assets.stages.dedup.visit import ID
from corpus_assets.stages.fingerprints import digest_words
from corpus_assets.store.exchange import Mail, Parcel
from corpus_assets.text.source_order import SourceOrder

NEAR = ("near", "report near")
ONLY_COUNTED = asks("report near") & ~asks("near")
# What a task that compares documents returns: its finding, and what it counted.
Result = tuple[Parcel, Counter[str]]


def find_duplicates(
    measurements: Measurements, max_unrelated: float, schema: dict[str, Any]
) -> Fit:
    search = _Search(measurements)
    job, spread = search.job, measurements.spread
    by_id = search.drop_copies()
    if job.wants("scan"):
        books = job.exchange.collect(spread(partial(scans.sent, job), search.shares))
        search.note(spread(partial(scans.compared, job), [books] if books else []))
    if any("report near" in each.ways and "near" not in each.ways for each in job.asked.values()):
        search.figures["near_duplicates_kept"] = 0
        search.note(spread(partial(_count_near, job), [*filter(None, search.sent(ONLY_COUNTED))]))
    repeats: list[Mail | None] = [None] * job.batches
    if job.wants("paragraph", "report paragraph"):
        repeats[:], found = paragraphs.repeats(job, search.shares, spread)
        search.figures["repeated_paragraphs"] = found
    if job.wants("report page"):
        search.figures.update(pages.count_similar(job, search.shares, spread))
    count = checks.ranges_for(measurements.rows)
    tasks = list(zip(search.shares, repeats, strict=True))
    kept = list(spread(partial(_keep, job, schema, count), tasks))
    digests = job.exchange.sort_out((parcel for _, parcel in kept), count, spread)
    passed = [
        checks.no_exact_duplicates(digests, spread),
        checks.ids_match_text(by_id, max_unrelated),
    ]
    return Fit(pl.DataFrame(schema=schema), passed, search.figures, parts=[p for p, _ in kept])


class _Search:
    def __init__(self, measurements: Measurements) -> None:
        self.spread, batches = measurements.spread, measurements.batches
        scopes = dict.fromkeys(scope for batch in batches for scope in batch.scopes)
        # The tables of other corpora are numbered, and so are the lists of them that scopes have.
        self.others = list(dict.fromkeys(t for each in scopes for t in measurements.others[each]))
        numbers = {table: number for number, table in enumerate(self.others)}
        lists = {each: tuple(numbers[t] for t in measurements.others[each]) for each in scopes}
        against = list(dict.fromkeys(lists.values()))
        asked = {s: Asked.of(measurements.settings[s], against.index(lists[s])) for s in scopes}
        order = SourceOrder.of(measurements.datasets)
        self.job = Job(asked, against, order, measurements.exchange, len(batches))
        self.shares = [Share(batch, number) for number, batch in enumerate(batches)]
        self.figures = Counter(repeated_documents=0)
        if any(measurements.others.values()):
            self.figures[known.FIGURE] = 0
        sources = [partial(_channels, self.job, share) for share in self.shares]
        sources += [partial(known.channels, table) for table in self.others]
        sizes = [*(batch.rows for batch in batches), *self.spread(known.size_of, self.others)]
        lowest, exchange = self.job.lowest(*NEAR), self.job.exchange
        self.members = members_of(sources, sizes, measurements.rows, lowest, exchange, self.spread)

    def sent(self, wanted: pl.Expr) -> list[Mail]:
        """Each group's documents that are still kept, and that are wanted."""
        pairs = zip(self.shares, self.members, strict=False)
        tasks = [(share, members) for share, members in pairs if not members.is_empty]
        return self._by_group(self.spread(partial(_send, self.job, wanted), tasks))

    def _by_group(self, parcels: Iterable[Parcel]) -> list[Mail]:
        groups = self.members[0].groups if self.members else 1
        return self.job.exchange.sort_out(parcels, groups, self.spread)

    def drop_copies(self) -> list[pl.DataFrame]:
        """Returns what each task noted of the documents that share an id."""
        ours = self.sent(pl.lit(True))
        tables = enumerate(zip(self.others, self.members[self.job.batches :], strict=True))
        theirs = self._by_group(self.spread(known.sent, [(n, *each) for n, each in tables]))
        tasks = [pair for pair in zip(ours, theirs, strict=True) if pair[0]]
        by_id = []

        def results() -> Iterator[Result]:
            for result, noted in self.spread(partial(_drop_copies, self.job), tasks):
                by_id.append(noted)
                yield result

        self.note(results())
        self.job.exchange.discard([*ours, *theirs])
        return by_id

    def note(self, results: Iterable[Result]) -> None:
        parcels = []
        for parcel, counted in results:
            parcels.append(parcel)
            self.figures.update(counted)
        mails = self.job.exchange.sort_out(parcels, max(1, self.job.batches), self.spread)
        self.shares = [s.with_finding(mail) for s, mail in zip(self.shares, mails, strict=False)]


def _channels(job: Job, share: Share) -> pl.DataFrame:
    table = job.documents(share, ["signature", "scoped_id"])
    # Another corpus's very text is not wanted again, whatever the ways.
    by_text = pl.col("kept") & (asks("text") | any(job.against))
    return table.select(
        signature=pl.when(asks(*NEAR)).then("signature"),
        text=pl.when(by_text).then(digest_words(table["digest"])[:, 0]),
        **({"id": pl.when(asks("id")).then("id_0")} if "id_0" in table else {}),
    )


def _send(job: Job, wanted: pl.Expr, task: tuple[Share, Members]) -> Parcel:
    share, members = task
    table = job.documents(share, [*COLUMNS, "scoped_id"])
    return members.send(table, flags(table, pl.col("kept") & wanted))


def _drop_copies(job: Job, mails: tuple[Mail, Mail]) -> tuple[Result, pl.DataFrame]:
    group, lowest = Compared.of(mails[0].take()), job.lowest(*NEAR)
    elsewhere, new = known.already_known(group, mails[1], job.against, lowest)
    by_id, by_text, near = (flags(group.table, asks(way)) & new for way in ("id", "text", "near"))
    found = group.visited(by_id, by_text, near, lowest)
    counted = Counter(repeated_documents=repeated(found))
    if len(elsewhere):
        counted[known.FIGURE] = len(elsewhere)
    parcel = job.answer(pl.concat([elsewhere, as_dropped(found)]))
    return (parcel, counted), checks.noted_ids(found.filter(matched=ID))


def _count_near(job: Job, mail: Mail) -> Result:
    group = Compared.of(mail.take())
    nobody = np.zeros(len(group.table), bool)
    close = group.visited(nobody, nobody, ~nobody, job.lowest(*NEAR))
    return job.answer(as_counted(close)), Counter(near_duplicates_kept=len(close))


def _keep(
    job: Job, schema: dict[str, Any], count: int, task: tuple[Share, Mail | None]
) -> tuple[Any, Parcel]:
    """Stores a batch's part of the result, and sends its kept texts' digests to be checked."""
    share, repeats = task
    documents = job.documents(share, [])
    blank = documents.filter(pl.col("digest").is_null()).select(
        "key", reason=pl.lit("empty"), detail=pl.lit("nothing but white space")
    )
    table = pl.concat([share.found(), blank], how="diagonal")
    if repeats:
        going = repeats.read().sort("key", "repeats").group_by("key").agg("repeats")
        table = table.join(going, on="key", how="full", coalesce=True)
    part = share.batch.keep(table.match_to_schema(schema, missing_columns="insert").sort("key"))
    return part, checks.send_digests(job.exchange, documents.filter("kept"), count)
