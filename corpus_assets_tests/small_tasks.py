"""Makes a small corpus take the many tasks and passes that a large one does."""

from corpus_assets.build import batches, sorting
from corpus_assets.stages.dedup import checks, groups, paragraphs
from corpus_assets.store import exchange


def in_small_tasks(monkeypatch, rows=40, slice_bytes=30_000):
    for module, name, value in [
        (batches, "BATCH_ROWS", rows),
        (batches, "SHARD_ROWS", 1),
        (groups, "GROUP_ROWS", rows),
        (groups, "SORTED_BYTES", 1000 * rows),
        (groups, "JOINED_ROWS", 3 * rows),
        (checks, "CHECKED_ROWS", 2 * rows),
        (paragraphs, "COMPARED_CHARS", slice_bytes),
        (sorting, "SLICE_BYTES", slice_bytes),
        (sorting, "TASK_BYTES", slice_bytes),
        (exchange, "ON_DISK", (3, slice_bytes // 3)),
        (exchange, "ON_S3", (3, slice_bytes // 3)),
    ]:
        monkeypatch.setattr(module, name, value)
