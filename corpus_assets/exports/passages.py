"""Passages of the held-out standards, by kind, to measure a model's loss on each."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from corpus_assets.core.context import Context
from corpus_assets.core.export import Export, Rows
from corpus_assets.text.passages import KINDS, passages


class Passages(Export):
    folder: ClassVar = "passages"
    pattern: ClassVar = "*.jsonl"
    shuffled: ClassVar = False
    needs_split: ClassVar = True
    only_validation: ClassVar = True

    def describe(self) -> str:
        return f"Numbered clauses of the validation documents, by kind: {', '.join(KINDS)}."

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, context: Context
    ) -> None:
        with ExitStack() as stack:
            paths = {kind: folder / f"{kind}.jsonl" for kind in KINDS}
            files = {
                k: stack.enter_context(p.open("w", encoding="utf-8")) for k, p in paths.items()
            }
            for frame in validation or []:
                for id, document in frame.iter_rows():
                    for kind, clause, text in passages(document):
                        row = {"id": id, "kind": kind, "clause": clause, "text": text}
                        print(json.dumps(row, ensure_ascii=False), file=files[kind])
