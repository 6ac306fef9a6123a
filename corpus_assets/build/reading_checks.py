"""The checks of the `documents` step, on what reading the sources dropped."""

from collections import Counter
from itertools import groupby

from corpus_assets.build import checks, ingest
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.settings import KeepRate
from corpus_assets.readers.frames import PROBLEMS
from corpus_assets.sources.documents import Reading, remedy

MAX_UNREADABLE = 0.01
MOST_NAMED = 5
# What was never meant to be a document. A selection, or a crawl, may rightly have much of it.
UNWANTED = {"not_selected", "not_a_page"}
ELSEWHERE = {"other_category", "other_language"}
WITHOUT_TEXT = {"not_a_page", "no_main_text", "needs_ocr", *PROBLEMS}


def keep_rate(counts: Counts, readings: list[Reading]) -> Check:
    given = [reading.source.keep_rate for reading in readings if reading.source.keep_rate]
    few = UNWANTED & counts.reasons.keys() and counts.rows_out
    # Records of no partition are only counted here, so they have not emptied it.
    shared = any(each.is_raw and len(each.partitions) > 1 for each in readings)
    strays = counts.reasons.keys() <= ELSEWHERE | (WITHOUT_TEXT if shared else set())
    bounds = given[-1] if given else KeepRate(min=0) if few else KeepRate()
    check = checks.keep_rate(counts, bounds, remedy)
    if strays and not given:
        check.blocking = False
    return check


def languages_listed(done: list[tuple[Reading, ingest.Receipt]]) -> Check:
    unlisted = sum((Counter(receipt.unlisted) for _, receipt in done), Counter[str]())
    commonest = sorted(unlisted.items(), key=lambda each: (-each[1], each[0]))
    named, rest = commonest[:MOST_NAMED], commonest[MOST_NAMED:]
    amounts = [f"{rows:,} documents are {name.replace('_', ' ').title()}" for name, rows in named]
    if rest:
        amounts.append(f"{sum(rows for _, rows in rest):,} are in {len(rest)} more languages")
    names = ", ".join(f"`{name}`" for name, _ in named) + " and the others" * bool(rest)
    message = (
        f"{', '.join(amounts)}, and were dropped. To keep them, add {names} to the recipe's "
        "`languages`."
    )
    return Check(
        name="languages_listed",
        passed=not unlisted,
        blocking=False,
        message=message if named else "No document is in a language that the recipe could add.",
    )


def readable(done: list[tuple[Reading, ingest.Receipt]]) -> Check:
    """Each source entry is held to its own limit, over the files that feed the partition."""
    faults, warnings = [], []
    for _, group in groupby(done, lambda pair: pair[0].files[0].entry):
        pairs = list(group)
        source, partitions = pairs[0][0].source, pairs[0][0].partitions
        # A sample does without a file that gave it nothing, if another took its place.
        is_drawn = any(source.sample_of(each) is not None for each in partitions)
        void = [r for _, r in pairs if r.records == r.unreadable == 1]
        if is_drawn and 0 < len(void) < len(pairs):
            files = [file for receipt in void for file in receipt.broken_files]
            warnings.append(
                f"The sample did without {len(files):,} unreadable files. One is {files[0]}"
            )
            pairs = [(reading, r) for reading, r in pairs if not r.records == r.unreadable == 1]
        # Raw formats are held to a limit only if the recipe sets one, or nothing can be read.
        if source.max_unreadable is None and any(r.records > r.unreadable for _, r in pairs):
            warnings += _left_out([r for reading, r in pairs if reading.is_raw])
            pairs = [(reading, r) for reading, r in pairs if not reading.is_raw]
        faults += _beyond(source.max_unreadable, pairs)
    if scans := [file for _, receipt in done for file in receipt.scans]:
        warnings.append(
            f"{len(scans):,} files need OCR, and are left out: {_some(scans, ', ')}. "
            "The ledger lists them as `needs_ocr`."
        )
    unreadable = sum(receipt.unreadable for _, receipt in done)
    return Check(
        name="readable",
        passed=not (faults or warnings),
        blocking=bool(faults) or not warnings,
        message=" ".join(faults or warnings) or f"{unreadable:,} records are unreadable.",
    )


def _some(items: list[str], separator: str) -> str:
    more = f", and {len(items) - MOST_NAMED:,} more" if len(items) > MOST_NAMED else ""
    return separator.join(item.rstrip(".") for item in items[:MOST_NAMED]) + more


def _left_out(receipts: list[ingest.Receipt]) -> list[str]:
    if not (bad := sum(receipt.unreadable for receipt in receipts)):
        return []
    files = [file for receipt in receipts for file in receipt.broken_files]
    named = files or [next(r.first_unreadable for r in receipts if r.first_unreadable)]
    records = sum(receipt.records for receipt in receipts)
    return [
        f"{bad:,} of {records:,} records are unreadable, and are left out: {_some(named, '; ')}."
    ]


def _beyond(limit: float | None, pairs: list[tuple[Reading, ingest.Receipt]]) -> list[str]:
    receipts = [receipt for _, receipt in pairs]
    broken = [file for receipt in receipts for file in receipt.broken_files]
    bad, records = sum(r.unreadable for r in receipts), sum(r.records for r in receipts)
    if len(broken) > (limit or 0) * sum(len(reading.files) for reading, _ in pairs):
        more = f" So are {len(broken) - 3:,} more." if len(broken) > 3 else ""
        listed = " ".join(f"Cannot read {file.rstrip('.')}." for file in broken[:3])
        return [
            f"{listed}{more} Mend such a file, or `exclude` it. If it only has other columns "
            "or another encoding, give it an entry of its own, with `text` or `encoding`."
        ]
    if bad > (MAX_UNREADABLE if limit is None else limit) * records:
        first = next(r.first_unreadable for r in receipts if r.first_unreadable).rstrip(".")
        return [
            f"{bad:,} of {records:,} records are unreadable. The first is {first}. "
            "Mend them, or correct the source's `text`, `format` or `encoding`. If they are "
            "beyond repair, a higher `max_unreadable` builds without them."
        ]
    return []
