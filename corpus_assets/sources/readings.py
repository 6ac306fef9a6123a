"""Groups a recipe's files into readings, and checks that they have the columns it names."""

from collections.abc import Iterator
from itertools import groupby

from corpus_assets.errors import suggest
from corpus_assets.recipe.model import Recipe, StageEntry
from corpus_assets.recipe.partitions import Partition, Scope
from corpus_assets.recipe.places import Place
from corpus_assets.recipe.source import FromColumn, fields_in
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.fields import Wanted
from corpus_assets.sources.files import ARCHIVE
from corpus_assets.sources.frames import column_names
from corpus_assets.sources.hubs import HubFile
from corpus_assets.sources.industry_corpus import SUFFIXES
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.stages.rules import COMPUTED, SCORES, STATISTICS
from corpus_assets.text.hashes import hash_of

# Kept wherever a source has them, so that bounding one later reads no source again.
ALWAYS_CARRIED = ["industry_type", "quality_bucket", *SCORES, *STATISTICS]

FEW_FILES = 32
SMALL_BYTES = 2**18
GROUP_BYTES = 8 * 2**20
GROUP_FILES = 512
PEEK_FILES = 200
PEEK_RECORDS = (10, 10_000)


def plan_readings(recipe: Recipe, files: list[SourceFile]) -> list[Reading]:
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
        needed = sorted({name for each in partitions for name in _stage_columns(recipe, each)})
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
        shares = file.format == "text" or (len(files) > FEW_FILES and file.size < SMALL_BYTES)
        if not shares or size >= GROUP_BYTES or hash_of(file.reached) % GROUP_FILES == 0:
            yield group
            group, size = [], 0
    if group:
        yield group


def _stage_columns(recipe: Recipe, partition: Partition) -> list[str]:
    stages = (stage for entry in recipe.stages for stage in entry.within(partition).values())
    return [name for stage in stages for name in stage.source_columns()]


def check_columns(recipe: Recipe, files: list[SourceFile]) -> None:
    """Refuses a column that none of the files it is meant for has."""
    for entry, source in enumerate(recipe.sources):
        mine = [file for file in files if file.entry == entry]
        places: dict[str, Place] = dict.fromkeys(source.columns, ("columns",))
        places |= dict.fromkeys(fields_in(source.text) or [source.text], ("text",))
        places |= {name: ("where", name) for name in source.where}
        places |= {source.id: ("id",)} if source.id else {}
        for key, route in (("category", source.category), ("language", source.language)):
            if isinstance(route, FromColumn):
                places[route.column] = (key,)
        for name, place in places.items():
            # Tables first: of very many files, only some are looked into.
            tables = [file for file in mine if file.format != "text"] if place != ("text",) else []
            if (present := _lacking(name, tables or mine, recipe)) is not None:
                fix = " Name the text's column with `text:`." if place == ("text",) else ""
                problem = f"`{mine[0].label}` has no column `{name}`. {suggest(name, present)}{fix}"
                raise recipe.places.error(("sources", entry, *place), problem)
    for index, stage in enumerate(recipe.stages):
        users: dict[str, list[Scope]] = {}
        for scope, settings in stage.by_scope.items():
            for name, required in settings.source_columns().items():
                users.setdefault(name, []).extend([scope] if required else [])
        for name, scopes in users.items():
            feeding = [file for file in files if any(_is_in(file, s, stage) for s in scopes)]
            if (present := _lacking(name, feeding, recipe)) is not None:
                fix = suggest(name, [*COMPUTED, *present])
                if name in SCORES:
                    fix = "It is never computed: remove its bound, or set `on_null: keep`."
                within = (place for place in recipe.places.lines if place[:2] == ("stages", index))
                place = next((place for place in within if place[-1] == name), ("stages", index))
                raise recipe.places.error(
                    place, f"`{name}` is neither a statistic nor a column of the sources. {fix}"
                )


def _is_in(file: SourceFile, scope: Scope, entry: StageEntry) -> bool:
    return file.feeds(scope.partition) and entry.scope_of(scope.partition, file.dataset) == scope


def check_datasets(recipe: Recipe, files: list[SourceFile]) -> None:
    """Refuses a stage that selects a data set which no source has."""
    known = dict.fromkeys(file.dataset for file in files)
    known |= {each.dataset or ARCHIVE: None for each in recipe.sources if each.internet_archive}
    for index, entry in enumerate(recipe.stages):
        for name in (name for name in entry.datasets if name not in known):
            within = (place for place in recipe.places.lines if place[:2] == ("stages", index))
            place = next((place for place in within if place[-1] == "dataset"), ("stages", index))
            raise recipe.places.error(
                place, f"no source has the data set `{name}`. {suggest(name, known)}"
            )


def _lacking(name: str, files: list[SourceFile], recipe: Recipe) -> list[str] | None:
    """The columns that the files do have, if they can be read and none has this one."""
    if any(file.harvested or name.lower() in file.fields for file in files):
        return None  # the archive's items have whatever fields their libraries gave them
    if any(isinstance(file.path, HubFile) for file in files):
        return None  # looking would fetch shards that the sample may not need
    present = dict.fromkeys(field for file in files[:1] for field in file.fields)
    spread = files[:: len(files) // PEEK_FILES + 1]
    spread = list(dict.fromkeys([*{file.entry: file for file in files}.values(), *spread]))
    for within in PEEK_RECORDS:
        for file in spread[: PEEK_FILES * 10 // within + 10]:
            source = recipe.sources[file.entry]
            names = column_names(
                file.path, file.format, source.encoding, Wanted.of(source, []), within
            )
            present |= dict.fromkeys(
                [*(names or []), *["quality_bucket"] * bool(file.quality_bucket)]
            )
            if name.lower() in (each.strip().lower() for each in present):
                return None
    return list(present) or None
