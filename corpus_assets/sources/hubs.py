"""Data sets on Hugging Face and ModelScope. A file is fetched when it is first opened."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key
from corpus_assets.store.files import Store
from corpus_assets.store.paths import read_whole, stat_of, write_whole
from corpus_assets.store.s3 import Stat

TOKEN_VARIABLES = {"huggingface": "HF_TOKEN", "modelscope": "MODELSCOPE_API_TOKEN"}


@dataclass(frozen=True)
class HubFile:
    hub: str
    dataset: str
    revision: str
    path: str
    listed: Stat

    def __str__(self) -> str:
        return f"{self.hub}:{self.dataset}/{self.path}"

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def stat(self) -> Stat:
        return self.listed

    def open(self, mode: str = "rb") -> BinaryIO:
        """From the client's own cache."""
        local: str | Path
        with _errors(self.hub, str(self)):
            if self.hub == "huggingface":
                from huggingface_hub import hf_hub_download

                local = hf_hub_download(
                    self.dataset, self.path, repo_type="dataset", revision=self.revision
                )
            else:
                from modelscope_hub import HubApi

                # A branch there may move, so the listed checksum is what pins a file.
                local = HubApi().download_file(
                    self.dataset,
                    "dataset",
                    self.path,
                    revision=self.revision,
                    expected_sha256=self.listed.tag or None,
                )
        return Path(local).open("rb")


@contextmanager
def _errors(hub: str, what: str) -> Iterator[None]:
    """Never an OSError, which would be recorded as a file that cannot be read."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the clients' errors have no common base
        raise CorpusError(
            f"Cannot fetch {what} ({type(error).__name__}). Check its name and `revision`, the "
            f"network, and for a private data set {TOKEN_VARIABLES[hub]}."
        ) from None


def hub_files(store: Store, hub: str, dataset: str, revision: str | None) -> list[HubFile]:
    """The first listing is kept, so builds stay on that revision until the recipe names one."""
    path = store.root / f"downloads/listings/{cache_key(hub, dataset, revision)}.json"
    if not stat_of(path):
        with _errors(hub, f"{hub}:{dataset}"):
            listing = (_huggingface if hub == "huggingface" else _modelscope)(dataset, revision)
        store.create()
        write_whole(path, json.dumps(listing).encode())
    pinned, files = json.loads(read_whole(path))
    return [HubFile(hub, dataset, pinned, name, Stat(size, 0, tag)) for name, size, tag in files]


Listing = tuple[str, list[tuple[str, int, str]]]


def _huggingface(dataset: str, revision: str | None) -> Listing:
    from huggingface_hub import HfApi, RepoFile

    commit = HfApi().dataset_info(dataset, revision=revision).sha or ""
    tree = HfApi().list_repo_tree(dataset, recursive=True, revision=commit, repo_type="dataset")
    return commit, [
        (each.path, each.size, each.blob_id) for each in tree if isinstance(each, RepoFile)
    ]


def _modelscope(dataset: str, revision: str | None) -> Listing:
    from modelscope_hub import HubApi

    revision = revision or "master"
    tree = HubApi().list_repo_files(dataset, "dataset", revision=revision)
    return revision, [(each.path, each.size, each.sha256 or "") for each in tree if not each.is_dir]
