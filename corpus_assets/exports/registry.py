"""Every export format, under the name that recipes use."""

from corpus_assets.exports.base import Export
from corpus_assets.exports.ms_swift import MsSwift
from corpus_assets.exports.parquet import Parquet
from corpus_assets.exports.raw_text import RawText

EXPORTS: dict[str, type[Export]] = {export.kind: export for export in (RawText, MsSwift, Parquet)}
