"""The base of formats that split long documents, since their trainers discard whatever does not fit
the model's context."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, ClassVar

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt

from corpus_assets.core.columns import Column, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.export import Export
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.text.markers import pages_of
from corpus_assets.text.stops import is_wary


class Splitting(Export):
    version: ClassVar = 2
    reads: ClassVar = {"text": pl.String, "language": pl.String, "pages": pl.String}
    columns: ClassVar[Columns] = {"text": Column(pl.String, "A document, or a piece of a long one")}

    split_long: bool = True
    max_chars: PositiveInt | None = None
    # The limit includes the start and end tokens that the trainer adds to each row.
    max_tokens: Annotated[int, Field(ge=8)] | None = None

    @property
    def needs_tokenizer(self) -> bool:
        return self.split_long and self.max_tokens is not None

    @property
    def splitting(self) -> tuple[int | None, int | None] | None:
        return (self.max_chars, self.max_tokens) if self.split_long else None

    def describe_pieces(self) -> str:
        if not self.split_long:
            return "Documents are whole."
        given = {"characters": self.max_chars, "tokens": self.max_tokens}
        limits = " and ".join(f"{limit:,} {unit}" for unit, limit in given.items() if limit)
        usual = "a length for each language that is usually under 2,048 tokens"
        return f"Long documents are split at paragraph ends, to at most {limits or usual}."

    def pieces(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        if self.needs_tokenizer or documents["pages"].count():
            rows = documents.select("text", "language", "pages").iter_rows()
            found = [
                list(self.pieces_of(text, language, pages, TokenizerName.of(context))) or [""]
                for text, language, pages in rows
            ]
            texts = pl.Series("text", list(chain.from_iterable(found)), pl.String)
            counts = np.array(list(map(len, found)))
        elif self.split_long:
            from corpus_assets.text.breaks import pieces

            limits = {name: self.max_chars or row.piece_chars for name, row in LANGUAGES.items()}
            languages = documents["language"]
            wary = languages.is_in(list(filter(is_wary, LANGUAGES))).to_numpy()
            texts, counts = pieces(
                documents["text"], languages.replace_strict(limits).to_numpy(), wary
            )
        else:
            return documents
        owners = np.repeat(np.arange(len(documents)), counts)
        return documents.drop("text")[owners].with_columns(texts)

    def pieces_of(
        self, text: str, language: str, pages: str | None, named: TokenizerName
    ) -> Iterator[str]:
        from corpus_assets.text.breaks import by_chars
        from corpus_assets.text.pieces import by_tokens

        # The trainer ends each row itself, so a page marker becomes the end of a row.
        texts = [
            page for page in pages_of(text, pages is not None) if pages is None or page.strip()
        ]
        if self.split_long and (self.max_chars or not self.max_tokens):
            limit = self.max_chars or LANGUAGES[language].piece_chars
            texts = [piece for each in texts for piece in by_chars(each, limit, is_wary(language))]
        if not (self.split_long and self.max_tokens):
            yield from texts
            return
        tokenizer = named.load()
        for each in texts:
            yield from by_tokens(
                each,
                self.max_tokens - tokenizer.frame_tokens,
                lambda t: len(tokenizer.encode([t])[0]),
                is_wary(language),
            )
