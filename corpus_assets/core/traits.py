"""What a stage can declare about itself, as in `traits: ClassVar = Trait.NATIVE | Trait.MASKS`."""

from enum import Flag, auto


class Trait(Flag):
    # It measures in compiled code that releases Python's lock, so threads can run it.
    NATIVE = auto()
    # `measure` is also given the sources' carried columns.
    READS_CARRIED = auto()
    # It returns them too, with a new value for each document, or null to leave it.
    EDITS_CARRIED = auto()
    # It hides personal details, so samples, reports and the ledger have to hide them too.
    MASKS = auto()
    # It runs in the building process, in the `gpu` pool, and is given `context.judges`.
    JUDGES = auto()
    # Its measurements cost money, so `corpus diff --measure` does not make them.
    ASKS_LLM = auto()

    # The rest are for corpus-wide stages.

    # It drops copies, so an edit after it is worth a warning.
    DEDUPLICATES = auto()
    # It holds documents out for validation, and drops none.
    SPLITS = auto()
    # It takes its columns from an earlier stage that has the same, if no edit came between.
    BORROWS = auto()
    # Its fitted table goes into the export.
    EXPORTS_FIT = auto()
