"""Counts the documents that have each line, site by site. The hashes wait on the disk, in buckets,
so that only the lines that recur are held in memory."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from corpus_assets.core.corpus_stage import Measurements

BUCKETS = 256  # by a hash's first byte
SIGHTING = np.dtype([("line", np.uint64), ("group", np.uint64)])


def _lines(texts: pl.Series) -> pl.DataFrame:
    """The `row`, `number` and `hash` of each line that is not blank."""
    line = pl.col("line")
    table = texts.str.split("\n").to_frame("line").with_row_index("row")
    table = table.with_columns(number=pl.int_ranges(line.list.len(), dtype=pl.UInt32))
    table = table.explode("line", "number").with_columns(line.str.strip_chars())
    return table.filter(line != "").select("row", "number", hash=line.hash(0))


def hashes(texts: pl.Series) -> pl.Series:
    """Each document's distinct line hashes, as uint64 end to end."""
    lines = _lines(texts).unique(["row", "hash"], keep="first", maintain_order=True)
    ends = np.cumsum(np.bincount(lines["row"].to_numpy(), minlength=len(texts)))
    each = np.split(lines["hash"].to_numpy(), ends[:-1])
    return pl.Series([part.tobytes() for part in each], dtype=pl.Binary)


def _groups(sites: pl.Series, datasets: pl.Series) -> np.ndarray:
    """A hash of each document's site, or of its data set if it has no address."""
    return sites.fill_null("/" + datasets).hash(1).to_numpy()


def recurring(measurements: Measurements, least: int) -> pl.DataFrame:
    """The lines that `least` documents of one group have, sorted by their hashes."""
    sizes: Counter[int] = Counter()
    for _, part in measurements.scan(["source_file", "site", "line_hashes"]):
        names = {file: measurements.datasets[file] for file in part["source_file"].unique()}
        groups = _groups(part["site"], part["source_file"].replace_strict(names))
        sizes.update(groups.tolist())
        lines = np.frombuffer(b"".join(part["line_hashes"]), np.uint64)
        seen = np.empty(len(lines), SIGHTING)
        seen["group"] = np.repeat(groups, part["line_hashes"].bin.size().to_numpy() // 8)
        seen["line"] = lines ^ seen["group"]
        buckets = (seen["line"] >> np.uint64(56)).astype(np.uint8)
        ends = np.cumsum(np.bincount(buckets, minlength=BUCKETS))
        for bucket, rows in enumerate(np.split(seen[buckets.argsort(kind="stable")], ends[:-1])):
            if len(rows):
                with (measurements.scratch / f"{bucket:03}").open("ab") as file:
                    file.write(rows.tobytes())
    schema = {"line": pl.UInt64, "documents": pl.Int64, "share": pl.Float64}
    found = [pl.DataFrame(schema=schema)]
    for path in sorted(measurements.scratch.glob("[0-9]*")):
        seen = np.fromfile(path, SIGHTING)
        lines, first, counts = np.unique(seen["line"], return_index=True, return_counts=True)
        often = counts >= least
        of_all = [sizes[group] for group in seen["group"][first[often]].tolist()]
        columns = [lines[often], counts[often], counts[often] / of_all]
        found.append(pl.DataFrame(dict(zip(schema, columns, strict=True)), schema))
    return pl.concat(found)


def shares_by_line(
    documents: pl.DataFrame, fitted: pl.DataFrame, least: int
) -> Iterator[dict[int, float]]:
    """For each document, its recurring lines' numbers from 0, with their shares."""
    lines = _lines(documents["text"])
    groups = _groups(documents["site"], documents["dataset"])[lines["row"].to_numpy()]
    lines = lines.with_columns(line=pl.Series(lines["hash"].to_numpy() ^ groups))
    found = lines.join(fitted.filter(pl.col("documents") >= least), on="line")
    by_row = found.group_by("row").agg("number", "share")
    every = documents.select(row=pl.int_range(pl.len(), dtype=pl.UInt32))
    for _, numbers, shares in every.join(by_row, "row", "left", maintain_order="left").iter_rows():
        yield dict(zip(numbers or [], shares or [], strict=True))
