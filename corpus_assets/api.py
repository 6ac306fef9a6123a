"""What another package needs to add a stage, a reader or an export. See docs/python.md."""

from corpus_assets.core.columns import AUDIT, EDITED, Column, carried
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import CorpusStage, Fit, Measurements
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.export import Export, Rows
from corpus_assets.core.keys import Affects
from corpus_assets.core.reader import BrokenFileError, Reader, ReaderInput, Records, unreadable
from corpus_assets.core.settings import RecipePath
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import decisions, measured_rows
from corpus_assets.core.traits import Trait

__all__ = [
    "AUDIT",
    "EDITED",
    "WHOLE_CONTEXT",
    "Affects",
    "BrokenFileError",
    "Check",
    "Column",
    "Context",
    "CorpusError",
    "CorpusStage",
    "Counts",
    "Export",
    "Fit",
    "Measurements",
    "Reader",
    "ReaderInput",
    "RecipePath",
    "Records",
    "Rows",
    "Stage",
    "Trait",
    "carried",
    "decisions",
    "measured_rows",
    "unreadable",
]
