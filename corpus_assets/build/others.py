"""Measures another corpus's files for a stage that compares with them, once for each content."""

import polars as pl
from pydantic import BaseModel

from corpus_assets.core.corpus_stage import CorpusStage, OtherFiles
from corpus_assets.core.keys import cache_key, code_identity
from corpus_assets.engine.threads import while_open
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File

TABLE_ROWS = 200_000


class Receipt(BaseModel):
    tables: list[File]


def measured(store: Store, stage: CorpusStage, files: OtherFiles) -> list[File]:
    """The tables are found by the files' stamp, or else by their content: touching or copying a
    file has it read again, but not measured."""
    code = code_identity(type(stage))
    by_stamp = f"receipts/{cache_key(code, 'stamp', files.stamp)}"
    if not (receipt := _stored(store, by_stamp)):
        by_content = f"receipts/{cache_key(code, 'content', files.identity())}"
        if not (receipt := _stored(store, by_content)):
            store.write_json(by_content, receipt := _measure(store, stage, files))
        store.write_json(by_stamp, receipt)
    return receipt.tables


def _stored(store: Store, name: str) -> Receipt | None:
    return store.read_intact(name, Receipt, lambda receipt: receipt.tables)


def _measure(store: Store, stage: CorpusStage, files: OtherFiles) -> Receipt:
    tables: list[File] = []
    held: list[pl.DataFrame] = []
    for documents in while_open(files.documents()):
        held.append(stage.measure_others(documents))
        if sum(map(len, held)) >= TABLE_ROWS:
            tables.append(store.write_table(pl.concat(held)))
            held = []
    return Receipt(tables=[*tables, *([store.write_table(pl.concat(held))] if held else [])])
