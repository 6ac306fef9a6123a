"""Every stage, under the name that recipes use."""

from corpus_assets.stages.anachronisms import Anachronisms
from corpus_assets.stages.base import Stage
from corpus_assets.stages.clean_book import CleanBook
from corpus_assets.stages.clean_markdown import CleanMarkdown
from corpus_assets.stages.decontaminate import Decontaminate
from corpus_assets.stages.dedup import Dedup
from corpus_assets.stages.distilled_judge import DistilledJudge
from corpus_assets.stages.judge import Judge
from corpus_assets.stages.language_id import LanguageId
from corpus_assets.stages.log_prior import LogPrior
from corpus_assets.stages.ocr_quality import OcrQuality
from corpus_assets.stages.own import Edit, Filter
from corpus_assets.stages.redact import Redact
from corpus_assets.stages.rules import Rules
from corpus_assets.stages.split import Split
from corpus_assets.stages.strip_footers import StripFooters
from corpus_assets.stages.truncate import Truncate

_ALL: list[type[Stage]] = [
    *(Rules, Truncate, Judge, Dedup, Split, Filter, Edit),
    *(OcrQuality, CleanBook, LogPrior, StripFooters, Anachronisms, CleanMarkdown),
    *(Decontaminate, Redact, LanguageId),
]
STAGES = {stage.kind: stage for stage in _ALL}


def shaped(stage: type[Stage], settings: object) -> type[Stage]:
    """The class for these settings, where one of them changes the stage's shape."""
    distils = isinstance(settings, dict) and settings.get("distill", False) is not False
    return DistilledJudge if stage is Judge and distils else stage
