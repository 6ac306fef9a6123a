"""Parts a reading of large files into several, which can run at once and on different machines."""

from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from corpus_assets.engine import Engine
from corpus_assets.readers import cutting
from corpus_assets.readers.exported import require_as_tagged
from corpus_assets.readers.formats import Parquet
from corpus_assets.readers.spans import Span
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.store.s3 import S3Path

SPAN_BYTES = 60 * 2**20  # a little under two shards, so that no small third one is left over
# Text in Parquet is often this many times as large as its file.
PACKED = 3
# A span's documents are divided among its partitions, so with many of them it has to be larger.
FEW_PARTITIONS = 4
# This many tasks keep any cluster busy. Cutting further would only cost more counting.
ENOUGH_TASKS = 1024


class Cutter:
    """The cuts depend on the files alone, so the shards are the same for any number of workers."""

    def __init__(self, engine: Engine, readings: list[Reading]) -> None:
        self._engine = engine
        self._least = max(SPAN_BYTES, sum(each.size for each in readings) // ENOUGH_TASKS)
        self._spans: dict[tuple[int, str], list[Span]] = {}

    def is_large(self, reading: Reading) -> bool:
        return any(self._is_large(reading, file) for file in reading.files)

    def parts(self, readings: list[Reading]) -> list[list[Reading]]:
        """For each reading, the parts that give its documents in the same order."""
        alone = {
            (file.entry, file.reached): replace(each, files=[file])
            for each in readings
            for file in each.files
            if self._is_large(each, file)
        }
        self._cut({name: each for name, each in alone.items() if name not in self._spans})
        return [self._parts(each) if self.is_large(each) else [each] for each in readings]

    def _parts(self, reading: Reading) -> list[Reading]:
        def spans_of(file: SourceFile) -> list[Span]:
            return self._spans.get((file.entry, file.reached), [])

        parts = []
        for is_cut, files in groupby(reading.files, lambda file: len(spans_of(file)) > 1):
            if is_cut:
                parts += [replace(reading, files=[f], span=s) for f in files for s in spans_of(f)]
            else:
                parts.append(replace(reading, files=list(files)))
        return parts

    def _span_bytes(self, reading: Reading) -> int:
        return self._least * (1 if len(reading.partitions) <= FEW_PARTITIONS else 2)

    def _is_large(self, reading: Reading, file: SourceFile) -> bool:
        size = file.size * (PACKED if file.reader is Parquet else 1)
        return size > self._span_bytes(reading) and cutting.may_be_cut(file.path, file.reader)

    def _cut(self, readings: dict[tuple[int, str], Reading]) -> None:
        if not readings:
            return
        run = partial(self._engine.map, size=sum(r.size for r in readings.values()), native=True)
        rough = list(run(_spans, [(each, self._span_bytes(each)) for each in readings.values()]))
        uncounted = [
            (reading.files[0], span)
            for reading, spans in zip(readings.values(), rough, strict=True)
            for span in spans
            if span.records is None
        ]
        counted = iter(list(run(_counted, uncounted)))
        for name, spans in zip(readings, rough, strict=True):
            if spans and spans[0].records is None:
                spans = list(islice(counted, len(spans)))
            self._spans[name] = list(cutting.numbered(spans))


def _spans(task: tuple[Reading, int]) -> list[Span]:
    reading, size = task
    (file,) = reading.files
    if file.checksum and isinstance(file.path, Path | S3Path):
        require_as_tagged(file.path, file.checksum)
    return cutting.cut(file.path, file.reader, reading.source.encoding, reading.wanted, size)


def _counted(task: tuple[SourceFile, Span]) -> Span:
    return cutting.counted(task[0].path, task[1])
