"""Groups a recipe's files into readings, each of which is one task."""

from collections.abc import Callable, Iterator
from itertools import groupby

from corpus_assets.core.columns import SCORES, STATISTICS
from corpus_assets.core.partitions import Partition
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.industry_corpus import SUFFIXES
from corpus_assets.sources.settings import FromColumn
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.sources.source_list import SourceList
from corpus_assets.text.hashes import hash_of

# Kept wherever a source has them, so that bounding one later reads no source again.
ALWAYS_CARRIED = ["industry_type", "quality_bucket", *SCORES, *STATISTICS]

FEW_FILES = 32
SMALL_BYTES = 2**18
GROUP_BYTES = 8 * 2**20
GROUP_FILES = 512


def plan_readings(
    recipe: SourceList, files: list[SourceFile], columns_for: Callable[[Partition], list[str]]
) -> list[Reading]:
    """`columns_for` gives the source's own columns that a partition's stages decide by."""
    spellings = {name: slug for name, slug in SUFFIXES.items() if slug in recipe.categories}
    spellings |= {category.name.lower(): slug for slug, category in recipe.categories.items()}
    spellings |= {slug.lower(): slug for slug in recipe.categories}
    readings = []
    for _, alike in groupby(
        files, lambda f: (f.entry, f.dataset, f.format, f.category, f.language, f.quality_bucket)
    ):
        groups = list(_groups(list(alike)))
        first = groups[0][0]
        source = recipe.sources[first.entry]
        partitions = list(filter(first.feeds, recipe.partitions))
        needed = sorted({name for each in partitions for name in columns_for(each)})
        carry = list(dict.fromkeys(ALWAYS_CARRIED + needed + source.columns))
        routed = spellings if isinstance(source.category, FromColumn) else {}
        topics = recipe.categories if source.category == "auto" else {}
        readings += [Reading(group, source, partitions, routed, carry, topics) for group in groups]
    return readings


def _groups(files: list[SourceFile]) -> Iterator[list[SourceFile]]:
    """Many small files share shards. Names decide most cuts, so a new file moves few."""
    group: list[SourceFile] = []
    size = 0
    for file in files:
        group.append(file)
        size += file.size
        shares = file.reader.whole_file or (len(files) > FEW_FILES and file.size < SMALL_BYTES)
        if not shares or size >= GROUP_BYTES or hash_of(file.reached) % GROUP_FILES == 0:
            yield group
            group, size = [], 0
    if group:
        yield group
