"""Finds a recipe's source files, and the partitions that each can feed."""

import os
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from corpus_assets.recipe.categories import GENERAL
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.partitions import LANGUAGE_SPELLINGS, Partition
from corpus_assets.recipe.places import shown
from corpus_assets.recipe.source import Format, FromColumn, Source
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.patterns import Match, Pattern

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "text",
    ".md": "text",
    ".markdown": "text",
}


def format_of(path: Path) -> Format | None:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return FORMATS.get(plain.suffix.lower())


@dataclass(frozen=True)
class SourceFile:
    path: Path
    reached: str  # the path as the recipe reaches it, which keys are made of
    label: str  # the same for the ledger, never absolute
    below: str
    entry: int
    format: Format
    dataset: str
    # None where each document tells its own.
    category: str | None
    language: str | None
    quality_bucket: str | None
    size: int
    # ctime too: a copy or a download can keep the size and the mtime of what it replaces.
    changed: tuple[int, int]

    def feeds(self, partition: Partition) -> bool:
        category, language = partition
        return self.category in (None, category) and self.language in (None, language)


@dataclass(frozen=True)
class Found:
    files: list[SourceFile]  # in source order
    notes: list[str]  # what was passed over


def find_files(recipe: Recipe) -> Found:
    patterns = [
        Pattern.parse(source.path, recipe.folder, _meanings(recipe)) for source in recipe.sources
    ]
    roots = _shown_roots([pattern.fixed for pattern in patterns])
    files: dict[Path, SourceFile] = {}
    notes = []
    for entry, (source, pattern) in enumerate(zip(recipe.sources, patterns, strict=True)):
        mine, unknown = {}, []
        for match in pattern.matches(recipe.folder, avoid=recipe.output):
            if _excluded(match, pattern, source) or industry_corpus.is_description(match.path):
                continue
            if not (format := source.format or format_of(match.path)):
                unknown.append(match.below)
            elif file := _file(recipe, entry, pattern, match, format, roots[pattern.fixed]):
                mine[match.path.resolve()] = file
        passed_over = [
            f"Skipped {_some(names)}: {why}."
            for names, why in [
                (sorted(pattern.unlisted), "not among the recipe's `categories` and `languages`"),
                (unknown, f"of no known format. Set `format`, or use {', '.join(FORMATS)}"),
            ]
            if names
        ]
        place = ("sources", entry, "path")
        if not mine:
            advice = " ".join(passed_over) or _what_is_there(recipe.folder / pattern.fixed, source)
            raise recipe.places.error(place, f"`{source.path}` matches no file. {advice}")
        notes += [recipe.places.message(place, note) for note in passed_over]
        files = {path: file for path, file in files.items() if path not in mine} | mine
    return Found(list(files.values()), notes)


def _meanings(recipe: Recipe) -> dict[str, dict[str, str]]:
    categories = industry_corpus.SUFFIXES | {slug.lower(): slug for slug in recipe.categories}
    return {
        "category": {k: slug for k, slug in categories.items() if slug in recipe.categories},
        "language": {k: name for k, name in LANGUAGE_SPELLINGS.items() if name in recipe.languages},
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
    recipe: Recipe, entry: int, pattern: Pattern, match: Match, format: Format, root: PurePosixPath
) -> SourceFile | None:
    source = recipe.sources[entry]
    known = industry_corpus.locate(match.path)
    in_path = {name: pattern.meaning(name, spelling) for name, spelling in match.spelt.items()}
    sole_language = recipe.languages[0] if len(recipe.languages) == 1 else "auto"
    category = source.category or in_path.get("category") or (known.category if known else GENERAL)
    language = source.language or in_path.get("language") or (known and known.language)
    language = language or sole_language
    if known and not (_listed(category, recipe.categories) and _listed(language, recipe.languages)):
        pattern.unlisted.add(f"{known.dataset}/{known.language}")
        return None
    if not _listed(category, recipe.categories):
        raise recipe.places.error(
            ("sources", entry), "has no `category`. Give it one, or add `general` to `categories`."
        )
    dataset = source.dataset or (known.dataset if known else str(root.joinpath(*pattern.parts)))
    for name, spelling in match.spelt.items():
        if name == "category" or source.dataset:
            dataset = dataset.replace(f"{{{name}}}", spelling)
    try:
        stat = match.path.stat()
    except FileNotFoundError:
        raise recipe.places.error(
            ("sources", entry, "path"), f"{shown(match.path)} is a link to nothing."
        ) from None
    return SourceFile(
        path=match.path,
        reached=_text(pattern.fixed / match.below),
        label=_text(root / match.below),
        below=_text(match.below),
        entry=entry,
        format=format,
        dataset=_text(dataset),
        category=None if isinstance(category, FromColumn) else category,
        language=None if isinstance(language, FromColumn) or language == "auto" else language,
        quality_bucket=known.quality_bucket if known else None,
        size=stat.st_size,
        changed=(stat.st_mtime_ns, stat.st_ctime_ns),
    )


def _listed(value: str | FromColumn, among: list[str] | dict) -> bool:
    return isinstance(value, FromColumn) or value == "auto" or value in among


def _text(path: str | PurePosixPath) -> str:
    """A file's name need not be UTF-8, as after unpacking a GBK archive."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(f"`{_text(name)}`" for name in names[:5]) + more


def _what_is_there(folder: Path, source: Source) -> str:
    nearest = next(each for each in (folder, *folder.parents) if each.is_dir())
    names = sorted(path.name for path in nearest.glob("[!.]*"))
    holds = f"holds {_some(names)}" if names else "is empty"
    excluded = " See also `exclude`." if source.exclude else ""
    return f"Paths start at the recipe's folder, and {shown(nearest)}/ {holds}.{excluded}"
