"""Lists of domains for `where`, which may have millions of entries. They are held as hashes."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import file_checksum
from corpus_assets.core.places import shown
from corpus_assets.readers.framing import BROKEN
from corpus_assets.readers.streams import open_text, undecodable
from corpus_assets.text.hosts import host_of, path_of

BLOCK_CHARS = 2**22
# A hosts file has an address before the domain, and an ad blocker's list has `||` and `^`.
ENTRY = r'^\s*(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+)?"?(?:\|\||\*?\.)?([^\s,;"^]+)'
COMMENT = r"^\s*(?:[#!;\[]|@@|$)|##"
PLAIN = r"^[a-z0-9][a-z0-9._-]*[a-z0-9]$"
MOST_LABELS, MOST_FOLDERS = 127, 10


def is_listed(urls: pl.Series, lists: list[Path]) -> pl.Series:
    """Whether each address is of a listed domain, of one below it, or below a listed path."""
    url = pl.col("url")
    table = urls.to_frame("url").select(host=host_of(url), path=path_of(url)).with_row_index("row")
    table = table.drop_nulls("host")
    names = _names(table.with_columns(_in_ascii(table["host"])))
    rows, hashes = names["row"].to_numpy(), names["host"].hash(0).to_numpy()
    found = np.zeros(len(urls), np.bool_)
    for path in lists:
        if len(listed := _hashes(path, file_checksum(path))):
            nearest = listed[np.searchsorted(listed, hashes).clip(max=len(listed) - 1)]
            found[rows[nearest == hashes]] = True
    return pl.Series(found)


def _names(addresses: pl.DataFrame) -> pl.DataFrame:
    """Each row's entries that would list it: the domains above its host, and its path's starts."""
    host, rest = pl.col("host"), pl.col("rest")
    found: list[pl.DataFrame] = []
    above = addresses.select("row", "host")
    while len(above) and len(found) < MOST_LABELS:
        found.append(above)
        above = above.with_columns(host.str.splitn(".", 2).struct[1].alias("host")).drop_nulls()
    below = addresses.select("row", host.str.strip_prefix("www."), rest=pl.col("path").str.slice(1))
    for _ in range(MOST_FOLDERS):
        folders = rest.str.splitn("/", 2).struct
        below = below.filter(rest != "").with_columns(host + "/" + folders[0], rest=folders[1])
        found.append(below.drop("rest"))
    return pl.concat(found)


@lru_cache(maxsize=32)
def _hashes(path: Path, checksum: str) -> np.ndarray:
    """Sorted. `checksum` is here so that an edited list is read again."""
    parts, lines, domains = [np.zeros(0, np.uint64)], 0, 0
    try:
        with open_text(path, "utf-8") as stream:
            while block := stream.read(BLOCK_CHARS) + stream.readline():
                if problem := undecodable(block, stream):
                    raise UnicodeError(problem.cause.partition(".")[0])
                entries = _entries(block)
                lines += len(entries)
                domains += int(entries.str.contains(".", literal=True).sum())
                parts.append(entries.hash(0).to_numpy())
    except BROKEN as error:
        raise CorpusError(f"Cannot read the list of domains {shown(path)}: {error}.") from None
    if lines > 100 and domains < lines / 2:
        raise CorpusError(f"The lines of {shown(path)} do not start with domains. Give one a line.")
    return np.sort(np.concatenate(parts))


def _entries(block: str) -> pl.Series:
    line = pl.col("line")
    lines = pl.Series("line", [block]).str.split("\n").explode().to_frame()
    # Most lines are just a domain, and taking the others apart is many times slower.
    lines = lines.select(line.str.strip_prefix("0.0.0.0 "))
    plain, lines = lines.filter(line.str.contains(PLAIN)), lines.filter(~line.str.contains(PLAIN))
    # A table of sites may number its rows.
    entry = line.str.replace(r"^\d+[,;\t]", "").str.extract(ENTRY)
    table = lines.filter(~line.str.contains(COMMENT)).select(entry)
    table = table.select(host=host_of(line), path=path_of(line)).drop_nulls()
    host = pl.lit(_in_ascii(table["host"]))
    host = pl.when(pl.col("path") == "").then(host).otherwise(host.str.strip_prefix("www."))
    return plain["line"].append(table.select(host + pl.col("path")).to_series())


def _in_ascii(hosts: pl.Series) -> pl.Series:
    """A domain in other letters has a second spelling, such as `xn--fiqs8s`."""
    spellings = {}
    for host in hosts.filter(hosts.str.contains(r"[^\x00-\x7f]")).unique():
        with suppress(UnicodeError):
            spellings[host] = host.encode("idna").decode()
    return hosts.replace(spellings) if spellings else hosts
