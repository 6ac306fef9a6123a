"""An Internet Archive source: its downloads in the store, and the files that they make."""

import json
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import pyarrow as pa

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key
from corpus_assets.sources.settings import InternetArchive
from corpus_assets.store.paths import AnyPath, read_whole, stat_of, write_whole

# The client is imported only to fetch, since every command would otherwise import `requests`.
if TYPE_CHECKING:
    from corpus_assets.sources.archive_client import Client

# So many items in a row without an answer mean that the archive is away.
MOST_UNANSWERED = 5
LONGEST_FIELD = 2000


@dataclass(frozen=True)
class Harvest:
    """Items are kept by identifier, so another search fetches only what is new."""

    output: AnyPath
    search: InternetArchive

    @property
    def folder(self) -> AnyPath:
        return self.output / "store" / "downloads" / "internet_archive"

    @property
    def listing(self) -> AnyPath:
        named = self.search.model_dump(exclude={"requests_per_second", "retries"})
        return self.folder / "searches" / f"{cache_key(named)}.json"

    def record_path(self, identifier: str) -> AnyPath:
        return self.folder / "items" / f"{quote(identifier, safe='')}.json"

    def text_path(self, identifier: str) -> AnyPath:
        return self.folder / "items" / f"{quote(identifier, safe='')}.txt.zst"

    def identifiers(self) -> list[str] | None:
        return _read(self.listing)

    def record(self, identifier: str) -> dict[str, Any] | None:
        """`fields`, and either the text's `size` or the `problem`. None if it has to be fetched."""
        record, text = _read(self.record_path(identifier)), stat_of(self.text_path(identifier))
        intact = not record or "size" not in record or (text and text.st_size == record["size"])
        return record if intact else None

    def fetch(self, progress: Callable[[int, int], None]) -> list[str]:
        """Fetches what is missing, and returns why some items got no answer."""
        from corpus_assets.sources.archive_client import Client, NotAvailableError, UnansweredError

        unanswered: list[str] = []
        with closing(Client(self.search)) as client:
            try:
                identifiers = self.identifiers() or self._search(client)
            except NotAvailableError as error:
                raise CorpusError(f"Cannot search {self.search.url}: {error}.") from None
            in_a_row = 0
            for done, identifier in enumerate(identifiers):
                progress(done, len(identifiers))
                if self.record(identifier):
                    continue
                record: dict[str, Any] = {"fields": {}}
                try:
                    self._fetch_item(client, identifier, record)
                except NotAvailableError as error:
                    record["problem"] = str(error)
                except UnansweredError as error:
                    unanswered.append(str(error))
                    if (in_a_row := in_a_row + 1) >= MOST_UNANSWERED:
                        raise CorpusError(
                            f"{error}. Build again later; downloads are kept."
                        ) from None
                    continue
                in_a_row = 0
                write_whole(self.record_path(identifier), json.dumps(record).encode())
        return unanswered

    def _search(self, client: "Client") -> list[str]:
        found: dict[str, None] = {}
        for page in client.pages():
            found |= dict.fromkeys(page)
            if self.search.limit and len(found) >= self.search.limit:
                break
        if not found:
            raise CorpusError("The Internet Archive has no text for these subjects and years.")
        identifiers = sorted(list(found)[: self.search.limit])
        write_whole(self.listing, json.dumps(identifiers).encode())
        return identifiers

    def _fetch_item(self, client: "Client", identifier: str, record: dict[str, Any]) -> None:
        from corpus_assets.sources.archive_client import NotAvailableError

        item = client.item(identifier)
        record["fields"] = _fields(item.get("metadata", {}))
        texts = [file for file in item.get("files", []) if file.get("format") == "DjVuTXT"]
        if not texts:
            raise NotAvailableError("the item has no OCR text")
        texts.sort(key=lambda file: file["name"])
        volumes = [client.download(identifier, file["name"], file.get("md5")) for file in texts]
        content = pa.compress(b"\n\n".join(volumes), "zstd")
        write_whole(self.text_path(identifier), content)
        record["size"] = content.size


def _read(path: AnyPath) -> Any:
    try:
        return json.loads(read_whole(path))
    except (FileNotFoundError, ValueError):
        return None


def _fields(metadata: dict[str, Any]) -> dict[str, str | None]:
    values = {name: each if isinstance(each, list) else [each] for name, each in metadata.items()}
    fields = {
        name.lower(): "; ".join(map(str, each))[:LONGEST_FIELD] for name, each in values.items()
    }
    # Dates come as `1911`, `c1911` and `[1911?]`. Of a range, the latest year counts.
    years = re.findall(r"(?<!\d)[12]\d{3}(?!\d)", f"{fields.get('year')} {fields.get('date')}")
    return {**fields, "year": max(years, default=None)}
