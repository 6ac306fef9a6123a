"""Finds the files of the word vectors: in this machine's cache, in the store, or on the hub."""

import shutil
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from corpus_assets.core.errors import CorpusError
from corpus_assets.store.paths import AnyPath, stat_of, write_whole
from corpus_assets.store.s3 import S3Path

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"


def fetched(name: str, store: AnyPath | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    # Try the local cache first, or every start would ask the hub for a newer version.
    with suppress(FileNotFoundError):
        return Path(hf_hub_download(MODEL, name, local_files_only=True))
    if store is not None and stat_of(copy := _copy_in(store, name)):
        return _downloaded(copy) if isinstance(copy, S3Path) else copy
    try:
        return Path(hf_hub_download(MODEL, name))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise CorpusError(
            f"Cannot download the word vectors of `{MODEL}`: {cause}\nSet HF_ENDPOINT to a mirror, "
            "or HF_HOME to a cache that has the model. To do without the topic test, give the "
            "judge `topic: false`."
        ) from error


def share(store: AnyPath) -> None:
    """Copies the files to the store, for a cluster's nodes, which may not reach the hub."""
    for name in (TOKENIZER, WEIGHTS):
        if stat_of(copy := _copy_in(store, name)):
            continue
        if isinstance(copy, S3Path):
            copy.copy_from(fetched(name))
        else:
            write_whole(copy, pa.memory_map(str(fetched(name))).read_buffer())


def _copy_in(store: AnyPath, name: str) -> AnyPath:
    return store / "tokenizers" / f"word_vectors.{name}"


def _downloaded(copy: S3Path) -> Path:
    """One worker of a machine downloads the file, and the others wait for it."""
    from huggingface_hub import cached_assets_path

    path = cached_assets_path("corpus-assets", MODEL) / copy.name
    with FileLock(path.with_name(f"{path.name}.lock")):
        if not path.exists() or path.stat().st_size != copy.stat().st_size:
            with copy.open() as source, path.open("wb") as target:
                shutil.copyfileobj(source, target, 2**24)
    return path
