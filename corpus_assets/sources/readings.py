"""Groups a recipe's files into readings, each of which is one task."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby

from corpus_assets.core.columns import REWRITTEN, SCORES, STATISTICS
from corpus_assets.core.partitions import Partition
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.industry_corpus import SUFFIXES
from corpus_assets.sources.settings import FromColumn
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.sources.source_list import SourceList
from corpus_assets.text.hashes import hash_of

# Kept wherever a source has them, so that bounding one later reads no source again.
ALWAYS_CARRIED = ["industry_type", "quality_bucket", *REWRITTEN, *SCORES, *STATISTICS]

FEW_FILES = 32
SMALL_BYTES = 2**18
GROUP_BYTES = 8 * 2**20
GROUP_FILES = 512


def plan_readings(
    recipe: SourceList,
    files: list[SourceFile],
    columns_for: Callable[[Partition], list[str]],
    earlier: list[list[int]],
) -> list[Reading]:
    """`columns_for` gives the source's own columns that a partition's stages decide by. `earlier`
    has the `grouping` of the last build. Readings come in the order of their first files."""
    spellings = {name: slug for name, slug in SUFFIXES.items() if slug in recipe.categories}
    spellings |= {category.name.lower(): slug for slug, category in recipe.categories.items()}
    spellings |= {slug.lower(): slug for slug in recipe.categories}
    readings = []
    for _, alike in groupby(_regrouped(recipe, files, earlier), lambda group: _kind(group[0])):
        groups = list(alike)
        first = groups[0][0]
        source = recipe.sources[first.entry].model_copy(update=first.implied)
        source = source.for_reader(first.reader)
        partitions = list(filter(first.feeds, recipe.partitions))
        needed = sorted({name for each in partitions for name in columns_for(each)})
        carry = list(dict.fromkeys(ALWAYS_CARRIED + needed + source.columns))
        routed = spellings if isinstance(source.category, FromColumn) else {}
        topics = recipe.categories if source.category == "auto" else {}
        readings += [Reading(group, source, partitions, routed, carry, topics) for group in groups]
    return readings


def grouping(readings: list[Reading]) -> list[list[int]]:
    return [[hash_of(file.reached) for file in reading.files] for reading in readings]


def _kind(file: SourceFile) -> tuple:
    routes = file.category, file.language, file.quality_bucket
    return file.entry, file.dataset, file.format, file.corpus, *routes


def _regrouped(
    recipe: SourceList, files: list[SourceFile], earlier: list[list[int]]
) -> list[list[SourceFile]]:
    """Files stay in the groups that they were read in, and new files form new groups. So adding
    files has no other file read again. No export depends on the groups."""
    numbers = {each: number for number, group in enumerate(earlier) for each in group}
    # A sample is drawn group by group, so its groups must follow from the files alone.
    sampled = [source.sample is not None or bool(source.overrides) for source in recipe.sources]
    kept: dict[tuple, list[SourceFile]] = defaultdict(list)
    new = []
    for file in files:
        if sampled[file.entry] or (number := numbers.get(hash_of(file.reached))) is None:
            new.append(file)
        else:
            kept[number, _kind(file)].append(file)
    made = [group for _, alike in groupby(new, _kind) for group in _groups(list(alike))]
    places = {id(file): place for place, file in enumerate(files)}
    return sorted([*kept.values(), *made], key=lambda group: places[id(group[0])])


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
