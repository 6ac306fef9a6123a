"""Finds a recipe's source files, and the partitions that each can feed."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from corpus_assets.core.categories import GENERAL
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import language_spellings
from corpus_assets.core.partitions import dataset_name
from corpus_assets.core.places import name_as_text, shown
from corpus_assets.core.reader import Readable
from corpus_assets.readers.archives import Member, is_archive, members
from corpus_assets.readers.formats import BESIDE_ARROW
from corpus_assets.readers.labels import labels_beside
from corpus_assets.readers.patterns import Match, Pattern, to_nothing
from corpus_assets.readers.registry import extensions, format_of, is_table
from corpus_assets.readers.streams import DAMAGED
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.archive import Harvest
from corpus_assets.sources.corpora import HELD_OUT, Corpus, as_tagged, corpus_named
from corpus_assets.sources.handed import handed_files
from corpus_assets.sources.hubs import HubFile
from corpus_assets.sources.metadata import MetadataError, with_metadata
from corpus_assets.sources.remote import remote_matches, remote_pattern
from corpus_assets.sources.settings import FromColumn, Metadata, Source
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.sources.source_list import SourceList
from corpus_assets.store.s3 import Stat

ARCHIVE = "Internet Archive"  # the data set of a harvest that is given no other


@dataclass(frozen=True)
class Found:
    files: list[SourceFile]  # in source order
    notes: list[str]  # what was passed over
    # Folders, as the recipe reaches them: the links and mount points that lead to something, and
    # the empty ones.
    volumes: list[str]
    empty: list[str]


def find_files(recipe: SourceList) -> Found:
    meanings = _meanings(recipe)
    patterns = {
        entry: remote_pattern(source, meanings)
        if source.is_remote
        else Pattern.parse(source.path or "", recipe.folder, meanings)
        for entry, source in enumerate(recipe.sources)
        if not (source.internet_archive or source.recipe)
    }
    roots = _shown_roots([pattern.fixed for pattern in patterns.values()])
    files: dict[str, SourceFile] = {}
    notes: list[str] = []
    for entry, source in enumerate(recipe.sources):
        if source.internet_archive:
            found = _harvested(recipe, entry, Harvest(recipe.output, source.internet_archive))
        elif source.recipe:
            found = handed_files(recipe, entry)
        else:
            found = _matched(recipe, entry, patterns[entry], roots[patterns[entry].fixed], notes)
        if source.metadata:
            found = _described(recipe, entry, found, source.metadata, notes)
        mine = {_real(file.path): file for file in found}
        for path in mine.keys() & files.keys():
            del files[path]
        files |= mine
    in_use = {file.entry for file in files.values()}
    for entry in sorted(patterns.keys() - in_use):
        words = "has no effect: later entries match all its files, and a file is read only once."
        notes.append(recipe.places.message(("sources", entry), words))
    volumes: set[str] = set()
    empty: set[str] = set()
    for entry, pattern in patterns.items():
        volumes.update(_reached(recipe, entry, pattern, pattern.volumes))
        empty.update(_reached(recipe, entry, pattern, pattern.empty))
    return Found(list(files.values()), notes, sorted(volumes), sorted(empty))


def _reached(recipe: SourceList, entry: int, pattern: Pattern, paths: set[Path]) -> dict[str, Path]:
    """Those of the paths that the source does not exclude, as the recipe reaches them."""
    top = recipe.folder / pattern.fixed
    matches = (Match(path, path.relative_to(top).as_posix(), {}) for path in sorted(paths))
    wanted = (each for each in matches if not _excluded(each, pattern, recipe.sources[entry]))
    return {name_as_text(pattern.fixed / match.below): match.path for match in wanted}


def _real(path: Readable) -> str:
    return str(path.resolve() if isinstance(path, Path) else path)


def _matched(
    recipe: SourceList, entry: int, pattern: Pattern, root: PurePosixPath, notes: list[str]
) -> list[SourceFile]:
    source = recipe.sources[entry]
    table = source.metadata and source.metadata.path.resolve()
    files, unknown, place = [], [], ("sources", entry, "path")
    if corpus := corpus_named(recipe, source, pattern):
        matches = corpus.matches
    elif source.is_remote:
        matches = remote_matches(recipe, source, pattern)
    else:
        matches = pattern.matches(recipe.folder, avoid=recipe.output)
    for link in _reached(recipe, entry, pattern, pattern.dangling).values():
        raise recipe.places.error(place, f"{to_nothing(link)} Or remove the link, or `exclude` it.")
    matches = list(_unpacked(matches, pattern, source))
    labels = labels_beside(recipe.path)
    has_arrow = any(match.below.endswith(".arrow") for match in matches)
    for match in matches:
        if industry_corpus.is_description(match.path) or (
            has_arrow and match.path.name in BESIDE_ARROW
        ):
            continue
        # A wildcard beside the recipe must not turn the browser's labels into documents.
        if match.path.name == labels.name != pattern.parts[-1] and _real(match.path) == _real(
            labels
        ):
            continue
        if table and match.path.name == table.name and _real(match.path) == str(table):
            continue
        if not (format := source.format or format_of(match.path)):
            unknown.append(match.below)
        elif file := _file(recipe, entry, pattern, match, format, root, corpus):
            files.append(file)
    passed_over = [
        f"Skipped {_some(names)}: {why}."
        for names, why in [
            (sorted(pattern.unlisted), "not among the recipe's `categories` and `languages`"),
            (unknown, f"of no known format. Set `format`, or use {', '.join(extensions())}"),
        ]
        if names
    ]
    if not files:
        advice = " ".join(passed_over)
        if not (advice or source.is_remote):
            advice = _what_is_there(recipe.folder / pattern.fixed, source)
        raise recipe.places.error(place, f"`{source.path}` matches no file. {advice}")
    notes += [recipe.places.message(place, note) for note in passed_over]
    wanted = as_tagged(files, source)
    if len(wanted) < len(files) or (corpus and corpus.holds_out):
        notes.append(recipe.places.message(place, HELD_OUT))
    return wanted


def _unpacked(matches: list[Match], pattern: Pattern, source: Source) -> Iterator[Match]:
    """Those that are not excluded, with each archive's files in its place."""
    for match in (each for each in matches if not _excluded(each, pattern, source)):
        if not is_archive(match.path):
            yield match
            continue
        try:
            inside = members(match.path, source.encoding)
        except DAMAGED as error:
            raise CorpusError(
                f"Cannot read {shown(match.path)}: {error}. Mend it, or `exclude` it."
            ) from None
        found = (Match(each, f"{match.below}/{each.inner}", match.spelt) for each in inside)
        yield from (each for each in found if not _excluded(each, pattern, source))


def _described(
    recipe: SourceList, entry: int, files: list[SourceFile], metadata: Metadata, notes: list[str]
) -> list[SourceFile]:
    place = ("sources", entry, "metadata")
    if other := next((file for file in files if is_table(file.format)), None):
        raise recipe.places.error(
            place, f"describes whole-file documents, and `{other.below}` is {other.format}."
        )
    try:
        files, without = with_metadata(files, metadata)
    except MetadataError as error:
        raise recipe.places.error(place, f"{shown(metadata.path)}: {error}") from None
    if without:
        notes.append(recipe.places.message(place, f"has no row for {_some(without)}."))
    return files


def _harvested(recipe: SourceList, entry: int, harvest: Harvest) -> list[SourceFile]:
    """No files, until the `harvest` step has searched."""
    source = recipe.sources[entry]
    category, language = _routes(recipe, entry, source.category, source.language)
    files = []
    for identifier in harvest.identifiers() or []:
        record = harvest.record(identifier) or {"problem": "the archive has not answered"}
        name = f"internet_archive/{identifier}"
        file = SourceFile(
            path=harvest.text_path(identifier),
            reached=name,
            label=name,
            below=identifier,
            entry=entry,
            format="text",
            dataset=dataset_name(source.dataset or ARCHIVE),
            category=category,
            language=language,
            quality_bucket=None,
            size=record.get("size", 0),
            changed=(0, 0),
            fields=record.get("fields", {}),
            harvested=True,
            problem=record.get("problem"),
        )
        files.append(file)
    return files


def _routes(
    recipe: SourceList,
    entry: int,
    category: str | FromColumn | None,
    language: str | FromColumn | None,
) -> tuple[str | None, str | None]:
    """A file's category and language, or None for what each document tells of itself."""
    category = category or GENERAL
    language = language or (recipe.languages[0] if len(recipe.languages) == 1 else "auto")
    if not _listed(GENERAL if category == "auto" else category, recipe.categories):
        raise recipe.places.error(
            ("sources", entry),
            "has no fixed `category`. Give it one, or add `general` to `categories`.",
        )
    return (
        None if isinstance(category, FromColumn) or category == "auto" else category,
        None if isinstance(language, FromColumn) or language == "auto" else language,
    )


def _meanings(recipe: SourceList) -> dict[str, dict[str, str]]:
    categories = industry_corpus.SUFFIXES | {slug.lower(): slug for slug in recipe.categories}
    return {
        "category": {k: slug for k, slug in categories.items() if slug in recipe.categories},
        "language": {
            k: name for k, name in language_spellings().items() if name in recipe.languages
        },
    }


def _shown_roots(roots: list[PurePosixPath]) -> dict[PurePosixPath, PurePosixPath]:
    """An absolute folder is shown by its last names: as few as tell it from the others."""
    shown_as = {root: root for root in roots if not root.is_absolute()}
    # A folder inside another goes by the outer one's name.
    absolute = [root for root in roots if root.is_absolute()]
    outer = {root for root in absolute if not any(other in root.parents for other in absolute)}
    for length in range(1, 64):
        tails = {root: PurePosixPath(*root.parts[1:][-length:]) for root in outer}
        heads = [tail.parts[:1] for tail in tails.values()]
        taken = {root.parts[:1] for root in shown_as}
        if len(set(tails.values())) == len(tails) and taken.isdisjoint(heads):
            break
    for root in absolute:
        top = next(each for each in outer if root.is_relative_to(each))
        shown_as[root] = tails[top] / root.relative_to(top)
    return shown_as


def _excluded(match: Match, pattern: Pattern, source: Source) -> bool:
    """A pattern may name a file or a folder: by name, below the fixed folder, or in full."""
    if not source.exclude:
        return False
    below = PurePosixPath(match.below)
    paths = [below, *below.parents[:-1]]
    names = [str(name) for path in paths for name in (path.name, path, pattern.fixed / path)]
    rules = [str(PurePosixPath(rule)).removeprefix("**/") for rule in source.exclude]
    return any(
        name == rule or fnmatch(name, rule) or fnmatch(name, f"*/{rule}")
        for name in names
        for rule in rules
    )


def _file(
    recipe: SourceList,
    entry: int,
    pattern: Pattern,
    match: Match,
    format: str,
    root: PurePosixPath,
    corpus: Corpus | None,
) -> SourceFile | None:
    implied = corpus.implied if corpus else {}
    source = recipe.sources[entry].model_copy(update=implied) if implied else recipe.sources[entry]
    known = industry_corpus.locate(match.path)
    in_path = {name: pattern.meaning(name, spelling) for name, spelling in match.spelt.items()}
    told = {"category": known.category, "language": known.language} if known else {}
    category = source.category or (told | in_path).get("category")
    language = source.language or (told | in_path).get("language")
    if known and not (_listed(category, recipe.categories) and _listed(language, recipe.languages)):
        pattern.unlisted.add(f"{known.dataset}/{known.language}")
        return None
    category, language = _routes(recipe, entry, category, language)
    dataset = source.dataset or (known.dataset if known else str(root.joinpath(*pattern.parts)))
    if isinstance(match.path, HubFile) and not source.dataset:
        dataset = f"{match.path.hub}:{match.path.dataset}"
    for name, spelling in match.spelt.items():
        if name == "category" or source.dataset:
            dataset = dataset.replace(f"{{{name}}}", spelling)
    stat = match.path.stat()
    return SourceFile(
        path=match.path,
        reached=name_as_text(pattern.fixed / match.below),
        label=name_as_text(root / match.below),
        below=name_as_text(match.below),
        entry=entry,
        format=format,
        dataset=name_as_text(dataset_name(dataset)),
        category=category,
        language=language,
        quality_bucket=known.quality_bucket if known else None,
        size=match.path.size if isinstance(match.path, Member) else stat.st_size,
        implied=implied,
        corpus=corpus.name if corpus else None,
        changed=(0, stat.tag) if isinstance(stat, Stat) else (stat.st_mtime_ns, stat.st_ctime_ns),
    )


def _listed(value: str | FromColumn | None, among: list[str] | dict) -> bool:
    return isinstance(value, FromColumn) or value == "auto" or value in among


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(f"`{name_as_text(name)}`" for name in names[:5]) + more


def _what_is_there(folder: Path, source: Source) -> str:
    nearest = next(each for each in (folder, *folder.parents) if each.is_dir())
    names = sorted(path.name for path in nearest.glob("[!.]*"))
    holds = f"holds {_some(names)}" if names else "is empty"
    excluded = " See also `exclude`." if source.exclude else ""
    return f"Paths start at the recipe's folder, and {shown(nearest)}/ {holds}.{excluded}"
