"""What a stage or an export may know besides its documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus_assets.core.categories import BUILT_IN, GENERAL, Category

# The recipe's `start_token` and `end_token`. None is the tokenizer's own, and "" is no token.
Framing = tuple[str | None, str | None]
USUAL_FRAMING: Framing = (None, None)


@dataclass(frozen=True)
class Context:
    folder: Path  # the recipe's
    store: Any  # a local path or an `S3Path`
    seed: int
    tokenizer: str  # the name in the recipe; empty if it has none

    # A stage gets the language and category of its partition. An export gets these defaults.
    language: str = ""
    category: Category = BUILT_IN[GENERAL]
    # The names that any source lists under `columns`.
    carried: tuple[str, ...] = ()
    # Whether personal details have to be masked in whatever is shown beside the corpus.
    masks: bool = False
    framing: Framing = USUAL_FRAMING
    # Whether shards go to other machines, which may reach nothing but the store.
    on_cluster: bool = False
    # For a stage with `Trait.JUDGES`: the `JudgeSession`.
    judges: Any = None
    # For an export with `reports_figures`: each step's counts.
    figures: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
