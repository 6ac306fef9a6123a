"""Large source files on a real S3 server, and on Ray."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus_assets.build import parts
from corpus_assets.readers import parquet_batches
from corpus_assets.store.s3 import S3Path
from corpus_assets_tests.project import english
from corpus_assets_tests.services.test_ray import cluster  # noqa: F401 - a fixture

TEXTS = [english(n) for n in range(1000)]


def as_parquet(columns, rows_in_a_group):
    pq.write_table(
        pa.table(columns), buffer := io.BytesIO(), rows_in_a_group, write_statistics=False
    )
    return buffer.getvalue()


@pytest.fixture
def fetched(monkeypatch):
    """The size of each answer with a part of a source file."""
    sizes, read = [], S3Path.read_bytes

    def noted(path, **options):
        content = read(path, **options)
        sizes.extend([len(content)] * path.key.startswith("raw/"))
        return content

    monkeypatch.setattr(S3Path, "read_bytes", noted)
    return sizes


@pytest.mark.parametrize("rows_in_a_group", [100, 1000])
def test_only_the_columns_in_use_are_fetched(project, s3, fetched, monkeypatch, rows_in_a_group):
    monkeypatch.setattr(parquet_batches, "BUFFER_BYTES", 2**17)
    pages = [english(-n, 600) for n in range(len(TEXTS))]
    meta = [{"_id": f"id-{n}", "html": page} for n, page in enumerate(pages)]
    s3.write(
        "raw/a.parquet", as_parquet({"html": pages, "text": TEXTS, "meta": meta}, rows_in_a_group)
    )
    project.recipe(sources=[f"{s3.url}/raw"]).build()
    assert project.texts == TEXTS and project.ledger["id"][-1] == "id-999"
    # Arrow fetches 64 KiB to find the footer, each time that the file is opened.
    needed = len(as_parquet({"text": TEXTS}, rows_in_a_group))
    assert needed < sum(fetched) < 1.1 * needed + 4 * 2**16


def test_small_row_groups_come_in_one_request(project, s3, fetched):
    s3.write("raw/a.parquet", as_parquet({"text": TEXTS, "id": range(len(TEXTS))}, 10))
    assert project.recipe(sources=[f"{s3.url}/raw"]).build().texts == TEXTS
    assert len(fetched) <= 5


@pytest.mark.usefixtures("s3", "cluster")  # in this order, so that the nodes get the keys
def test_a_large_file_is_many_tasks_on_ray(project, s3, monkeypatch):
    lines = [json.dumps({"text": text}) for text in TEXTS]
    lines[500:500] = ["", "{cut"]
    s3.write("raw/a.jsonl", "\n".join(lines).encode())
    s3.write("raw/b.parquet", as_parquet({"text": TEXTS}, 100))
    local = project.recipe(sources=[f"{s3.url}/raw"]).build().exported_bytes()
    monkeypatch.setattr(parts, "SPAN_BYTES", 100_000)
    project.recipe(sources=[f"{s3.url}/raw"], engine="ray", output=f"{s3.url}/corpus").build()
    assert s3.read_all("corpus/export") == local | {"_SUCCESS": b""}
    files = [shard.first_file for shard in project.manifest("documents").shards]
    assert len(set(files)) == 2 and all(files.count(name) >= 4 for name in files)
