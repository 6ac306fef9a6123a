"""What a mixture measures of each document besides its tokens: its digest, and its pieces."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import polars as pl

from corpus_assets.core.columns import DERIVED_FROM, Column, Columns, carried
from corpus_assets.core.context import Context
from corpus_assets.core.export import Export
from corpus_assets.core.stage import Stage
from corpus_assets.exports.splitting import Splitting
from corpus_assets.models.tokenizer import Tokenizer, TokenizerName
from corpus_assets.text.ancestry import hashes_in
from corpus_assets.text.hashes import hashes_of

# The splitting's number, the piece's first character, its length, and its tokens.
PIECE = np.dtype([(name, "<i4") for name in ("splitting", "start", "chars", "tokens")])


def splittings(exports: Mapping[str, Export]) -> list[Splitting]:
    """One export for each distinct way of splitting documents, to stand for all that share it."""
    return list({e.splitting: e for e in exports.values() if isinstance(e, Splitting)}.values())


def splitting_of(export: Export, exports: Mapping[str, Export]) -> int | None:
    ways = [each.splitting for each in splittings(exports)]
    return ways.index(export.splitting) if isinstance(export, Splitting) else None


def _framed_lengths(pieces: list[str], tokenizer: Tokenizer) -> list[int]:
    return [len(ids) + tokenizer.frame_tokens for ids in tokenizer.encode(pieces)]


class Pieces(Stage):
    ignores: ClassVar = ("category", "seed")
    version: ClassVar = 3
    reads: ClassVar = ("text", "pages", "tokens", "text_hash", carried(DERIVED_FROM))
    columns: ClassVar[Columns] = {
        "text_digest": Column(pl.Binary, "SHA-1 of the normalised text", nullable=True),
        "ancestry": Column(
            pl.List(pl.UInt64), "Hashes of its text and of all that it was made from"
        ),
        "pieces": Column(pl.Binary, "Each piece's place and tokens, for each way of splitting"),
    }

    ways: list[Splitting]

    def describe(self) -> str:
        return "Each document's digest, and its pieces in the formats that split long ones."

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.text.normalise import digests, normal_forms

        tokenizer, found = TokenizerName.of(context), []
        for text, pages, tokens in (
            documents.select("text", "pages", "tokens").iter_rows() if self.ways else []
        ):
            rows = []
            for number, way in enumerate(self.ways):
                pieces = list(way.pieces_of(text, context.language, pages, tokenizer)) or [""]
                whole = pieces == [text]
                counts = [tokens] if whole else _framed_lengths(pieces, tokenizer.load())
                start = 0
                for piece, count in zip(pieces, counts, strict=True):
                    start = text.index(piece, start)  # past a page marker, if one was there
                    rows.append((number, start, len(piece), count))
                    start += len(piece)
            found.append(np.array(rows, PIECE).tobytes())
        pieces_column = pl.Series(found or [b""] * len(documents), dtype=pl.Binary)
        earlier = pl.Series(
            map(hashes_in, documents[carried(DERIVED_FROM)]), dtype=pl.List(pl.UInt64)
        )
        return documents.select(
            text_digest=digests(normal_forms(documents["text"])),
            ancestry=pl.concat_list("text_hash", hashes_of(documents["text"]), earlier),
            pieces=pieces_column,
        )
