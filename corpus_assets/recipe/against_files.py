"""Checks a recipe against its source files: the columns and data sets that it names."""

from corpus_assets.core.columns import COMPUTED, SCORES
from corpus_assets.core.errors import suggest
from corpus_assets.core.partitions import Scope, dataset_name
from corpus_assets.core.places import Place
from corpus_assets.readers.frames import column_names
from corpus_assets.readers.registry import is_table
from corpus_assets.readers.templates import fields_in
from corpus_assets.readers.web import PAGE_COLUMNS
from corpus_assets.recipe.model import Recipe, StageEntry, columns_given_by
from corpus_assets.sources.files import ARCHIVE
from corpus_assets.sources.handed import handed_dataset
from corpus_assets.sources.hubs import HubFile
from corpus_assets.sources.settings import FromColumn
from corpus_assets.sources.source_file import SourceFile

HANDED_COLUMNS = ("id", "text", "category", "language")
PEEK_FILES = 200
PEEK_RECORDS = (10, 10_000)


def check_columns(recipe: Recipe, files: list[SourceFile]) -> None:
    """Refuses a recipe that names a column which none of the relevant source files has."""
    for entry, source in enumerate(recipe.sources):
        handed = [entry] if source.recipe else []
        mine = [file for file in files if file.entry == entry and not handed]
        places: dict[str, Place] = dict.fromkeys(source.columns, ("columns",))
        places |= dict.fromkeys(fields_in(source.text) or [source.text], ("text",))
        places |= {name: ("where", name) for name in source.where}
        if source.id and any(is_table(file.format) for file in mine):
            places[source.id] = ("id",)
        for key, route in (("category", source.category), ("language", source.language)):
            if isinstance(route, FromColumn):
                places[route.column] = (key,)
        for name, place in places.items():
            # Only some of the files are opened when there are many, so prefer the tables.
            tables = [file for file in mine if is_table(file.format)] if place != ("text",) else []
            if (present := _lacking(name, tables or mine, recipe, handed)) is not None:
                fix = " Name the text's column with `text:`." if place == ("text",) else ""
                label = recipe.upstream[entry].name if handed else mine[0].label
                problem = f"`{label}` has no column `{name}`. {suggest(name, present)}{fix}"
                raise recipe.places.error(("sources", entry, *place), problem)
    for index, stage in enumerate(recipe.stages):
        users: dict[str, list[Scope]] = {}
        for scope, settings in stage.by_scope.items():
            for name, required in settings.source_columns().items():
                users.setdefault(name, []).extend([scope] if required else [])
        given = recipe.given_before[index]
        for name, scopes in users.items():
            feeding = [file for file in files if any(_is_in(file, s, stage) for s in scopes)]
            feeding = [file for file in feeding if file.entry not in recipe.upstream]
            handed = list(recipe.upstream) if scopes else []
            if (
                name not in given
                and (present := _lacking(name, feeding, recipe, handed)) is not None
            ):
                fix = suggest(name, [*COMPUTED, *(n for n in given if "." not in n), *present])
                if measured := [each for each in given if each.endswith(f".{name}")]:
                    fix = f"For what an earlier stage measured, write `{measured[-1]}`."
                elif name in columns_given_by(recipe.stages[index:]):
                    fix = "A later stage adds it. Put that one first."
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
    archives = (each.dataset or ARCHIVE for each in recipe.sources if each.internet_archive)
    known |= dict.fromkeys(map(dataset_name, archives))
    known |= dict.fromkeys(handed_dataset(recipe, entry) for entry in recipe.upstream)
    for index, entry in enumerate(recipe.stages):
        for name in (name for name in entry.datasets if name not in known):
            within = (place for place in recipe.places.lines if place[:2] == ("stages", index))
            place = next((place for place in within if place[-1] == "dataset"), ("stages", index))
            raise recipe.places.error(
                place, f"no source has the data set `{name}`. {suggest(name, known)}"
            )


def _lacking(
    name: str, files: list[SourceFile], recipe: Recipe, handed: list[int]
) -> list[str] | None:
    """If no file has the column `name`, returns the columns that the files do have. Returns None if
    one has it, or if that cannot be told. `handed` are sources that name a recipe. The recipe says
    what they have, since their files may be out of date."""
    listed = [
        n for entry in handed for n in [*HANDED_COLUMNS, *recipe.upstream[entry].column_names]
    ]
    if name.lower() in map(str.lower, [*listed, *PAGE_COLUMNS] if handed else []):
        return None
    if any(file.harvested or name.lower() in file.fields for file in files):
        return None  # the archive's items have whatever fields their libraries gave them
    if any(isinstance(file.path, HubFile) for file in files):
        return None  # looking would fetch shards that the sample may not need
    present = dict.fromkeys([*listed, *(field for file in files[:1] for field in file.fields)])
    spread = files[:: len(files) // PEEK_FILES + 1]
    spread = list(dict.fromkeys([*{file.entry: file for file in files}.values(), *spread]))
    for within in PEEK_RECORDS:
        for file in spread[: PEEK_FILES * 10 // within + 10]:
            source = recipe.sources[file.entry]
            names = column_names(file.path, file.format, source.encoding, source.wanted(), within)
            present |= dict.fromkeys(
                [*(names or []), *["quality_bucket"] * bool(file.quality_bucket)]
            )
            present |= dict.fromkeys(PAGE_COLUMNS if source.html else ())
            if name.lower() in (each.strip().lower() for each in present):
                return None
    return list(present) or None
