"""Every export format, under the name that recipes use."""

from corpus_assets.exports.base import Export
from corpus_assets.exports.ms_swift import MsSwift
from corpus_assets.exports.nanochat import Nanochat
from corpus_assets.exports.parquet import MixtureParquet, Parquet
from corpus_assets.exports.passages import Passages
from corpus_assets.exports.raw_text import RawText
from corpus_assets.exports.text import Text
from corpus_assets.exports.token_files import Bin, Megatron, Nanotron

EXPORTS: dict[str, type[Export]] = {
    export.kind: export
    for export in (RawText, MsSwift, Parquet, Text, Bin, Megatron, Nanotron, Nanochat, Passages)
}
MIXTURE_EXPORTS = EXPORTS | {MixtureParquet.kind: MixtureParquet}
