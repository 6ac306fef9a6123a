"""What a stage can declare about itself, as in `traits: ClassVar = Trait.NATIVE | Trait.MASKS`."""

from enum import Flag, auto


class Trait(Flag):
    # The stage measures in compiled code that releases Python's lock, so threads can run it.
    NATIVE = auto()
    # `measure` is also given the sources' carried columns.
    READS_CARRIED = auto()
    # `measure` also returns the carried columns, with a new value, or null to keep the old one.
    EDITS_CARRIED = auto()
    # The stage hides personal details, so samples, reports and the ledger have to hide them too.
    MASKS = auto()
    # The stage runs in the build's own process, and is given `context.judges`.
    JUDGES = auto()
    # Measuring costs money, so `corpus diff --measure` uses only this stage's stored results. The
    # stage is in the `gpu` pool.
    ASKS_LLM = auto()
    # The stage runs a model of its own on the GPU, if there is one. It is in the `gpu` pool too.
    USES_GPU = auto()

    # The rest are for corpus-wide stages.

    # The stage drops copies. A recipe that edits text after it gets a warning.
    DEDUPLICATES = auto()
    # The stage holds documents out for validation, and drops none.
    SPLITS = auto()
    # The stage reuses an earlier stage's measurements, if they have the same columns and the text
    # has not been edited since.
    BORROWS = auto()
    # The stage's fitted table is published in `export/`.
    EXPORTS_FIT = auto()
