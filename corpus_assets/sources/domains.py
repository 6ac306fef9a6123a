"""Lists of domains for `where`, which may have millions of entries. They are held as hashes."""

import re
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
# A line of a hosts file has an address, and then any number of names.
HOSTS = r"^\s*(?:0\.0\.0\.0|127\.0\.[01]\.1|::1?)\s+([^#]*)"
# In a table, the entry is the first cell that holds a domain or an IP address.
FROM_CELL = r'^(?:[^#]*?[,;\t])??\s*"?([^\s,;"#]*(?:\.\pL|\.\d+\.\d+\.\d).*)'
# An ad blocker's list has `||` and `^` around the domain.
ENTRY = r'^\s*"?(?:\|\||\*?\.)?([^\s,;"^$]+)'
COMMENT = r"^\s*(?:[#!;\[]|@@|$)"
# An ad blocker's rules that hide part of a page, match a pattern, or hold only on certain sites.
NO_SITE = r"^[^\s#]+#[@?$%]*#|^\|\|\S*(?:\^[^\s$|,;]|[$,]domain=)"
PLAIN = r"^[a-z0-9][a-z0-9._-]*[a-z0-9]$"
# An entry without a dot is of use only if it stands alone, as a top-level domain such as `cn`.
TOP_LEVEL = re.compile(r'(?m)^[ \t]*"?(?:\|\||\*?\.)?[^\W\d][\w-]+["^.]?[ \t\r]*(?:[ \t]#|$)')
# Any line but a comment or a heading such as `[Adblock Plus 2.0]`.
CONTENT = re.compile(r"""(?m)^[ \t]*(?!\[[^"'\n]*\]\s*$)[^\s#!;]""")
MOST_LABELS, MOST_FOLDERS, MOST_PARAMETERS = 127, 10, 10


def is_listed(urls: pl.Series, lists: list[Path]) -> pl.Series:
    """Whether each address is of a listed domain, of one below it, or below a listed path."""
    table = _parts(urls).with_row_index("row").drop_nulls("host")
    names = _names(table.with_columns(_in_ascii(table["host"])))
    rows, hashes = names["row"].to_numpy(), names["host"].hash(0).to_numpy()
    found = np.zeros(len(urls), np.bool_)
    for path in lists:
        if len(listed := _hashes(path, file_checksum(path))):
            nearest = listed[np.searchsorted(listed, hashes).clip(max=len(listed) - 1)]
            found[rows[nearest == hashes]] = True
    return pl.Series(found)


def _parts(urls: pl.Series) -> pl.DataFrame:
    url = pl.col("url")
    query = url.str.extract(r'^[^?#]*\?([^#\s<>"]+)').str.to_lowercase().fill_null("")
    table = urls.cast(pl.String).to_frame("url")
    return table.select(host=host_of(url), path=path_of(url), query=query)


def _names(addresses: pl.DataFrame) -> pl.DataFrame:
    """Each row's entries that would list it: the domains above its host, and the starts of its
    path and of its query."""
    host = pl.col("host")
    found: list[pl.DataFrame] = []
    above = addresses.select("row", "host")
    while len(above) and len(found) < MOST_LABELS:
        found.append(above)
        above = above.with_columns(host.str.splitn(".", 2).struct[1].alias("host")).drop_nulls()
    site = host.str.strip_prefix("www.")
    folders = addresses.select("row", site + "/", rest=pl.col("path").str.slice(1))
    parameters = addresses.select("row", site + pl.col("path") + "?", rest="query")
    found += _starts(folders, "/", MOST_FOLDERS) + _starts(parameters, "&", MOST_PARAMETERS)
    return pl.concat(found)


def _starts(table: pl.DataFrame, separator: str, most: int) -> list[pl.DataFrame]:
    """`host` with the first part of `rest` added, then with the first two, and so on."""
    host, rest = pl.col("host"), pl.col("rest")
    parts, found = rest.str.splitn(separator, 2).struct, []
    for _ in range(most):
        table = table.filter(rest != "").with_columns(host + parts[0], rest=parts[1])
        found.append(table.drop("rest"))
        table = table.with_columns(host + separator)
    return found


@lru_cache(maxsize=32)
def _hashes(path: Path, checksum: str) -> np.ndarray:
    """Sorted. `checksum` is here so that an edited list is read again."""
    parts, lines, domains = [np.zeros(0, np.uint64)], 0, 0
    has_content = is_usable = False
    try:
        with open_text(path, "utf-8") as stream:
            while block := stream.read(BLOCK_CHARS) + stream.readline():
                if problem := undecodable(block, stream):
                    raise UnicodeError(problem.cause.partition(".")[0])
                entries = _entries(block)
                lines += len(entries)
                domains += int(entries.str.contains(".", literal=True).sum())
                has_content = has_content or bool(CONTENT.search(block))
                is_usable = is_usable or bool(domains or TOP_LEVEL.search(block))
                parts.append(entries.hash(0).to_numpy())
    except BROKEN as error:
        raise CorpusError(f"Cannot read the list of domains {shown(path)}: {error}.") from None
    if lines > 100 and domains < lines / 2:
        raise CorpusError(f"Most lines of {shown(path)} hold no domains. Give one a line.")
    if has_content and not is_usable:
        raise CorpusError(
            f"No line of {shown(path)} holds a domain. Give one a line, such as example.com."
        )
    return np.sort(np.concatenate(parts))


def _entries(block: str) -> pl.Series:
    line = pl.col("line")
    lines = pl.Series("line", [block]).str.split("\n").explode().to_frame()
    # Most lines are just a domain, and taking the others apart is many times slower.
    lines = lines.with_columns(bare=line.str.strip_prefix("0.0.0.0 "))
    is_plain = lines["bare"].str.contains(PLAIN)
    plain, others = lines["bare"].filter(is_plain), lines["line"].filter(~is_plain)
    names = others.str.extract(HOSTS)
    others = others.filter(names.is_null() & ~others.str.contains(f"{COMMENT}|{NO_SITE}"))
    others = others.str.extract(FROM_CELL).fill_null(others).str.extract(ENTRY)
    table = _parts(others.append(names.drop_nulls().str.extract_all(r"\S+").explode())).drop_nulls()
    host, query = pl.lit(_in_ascii(table["host"])), pl.col("query")
    below = pl.col("path") + pl.when(query != "").then("?" + query).otherwise(query)
    entry = pl.when(below == "").then(host).otherwise(host.str.strip_prefix("www.") + below)
    return plain.append(table.select(entry).to_series())


def _in_ascii(hosts: pl.Series) -> pl.Series:
    """A domain in other letters has a second spelling, such as `xn--fiqs8s`."""
    spellings = {}
    for host in hosts.filter(hosts.str.contains(r"[^\x00-\x7f]")).unique():
        with suppress(UnicodeError):
            spellings[host] = host.encode("idna").decode()
    return hosts.replace(spellings) if spellings else hosts
