"""Every stage, under the name that recipes use."""

from corpus_assets.stages.base import Stage
from corpus_assets.stages.dedup import Dedup
from corpus_assets.stages.judge import Judge
from corpus_assets.stages.rules import Rules
from corpus_assets.stages.truncate import Truncate

STAGES: dict[str, type[Stage]] = {stage.kind: stage for stage in (Rules, Truncate, Judge, Dedup)}
