"""A source that names another recipe. Its files are the tables which that recipe hands over."""

from collections.abc import Collection

from pydantic import BaseModel

from corpus_assets.core.partitions import dataset_name
from corpus_assets.sources.settings import FromColumn
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.sources.source_list import SourceList
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest


class Handed(BaseModel):
    """What is known of one of those tables."""

    name: str
    category: str
    language: str
    columns: list[str]


def handover_name(upstream: str) -> str:
    return f"from_{upstream}"


def handed_dataset(recipe: SourceList, entry: int) -> str:
    return dataset_name(recipe.sources[entry].dataset or recipe.upstream[entry].own_name)


def handed_files(recipe: SourceList, entry: int) -> list[SourceFile]:
    """No files, until the step that hands them over has run."""
    source, corpus = recipe.sources[entry], recipe.upstream[entry].own_name
    name = f"manifests/{handover_name(corpus)}/corpus"
    manifest = Store(recipe.output, masks=False).read_json(name, Manifest) or Manifest()
    files = []
    for file, details in zip(manifest.files, manifest.details, strict=True):
        handed = Handed.model_validate(details)
        category = source.category or _route("category", handed.category, recipe.categories)
        language = source.language or _route("language", handed.language, recipe.languages)
        columns = source.columns or handed.columns
        files.append(
            SourceFile(
                path=recipe.output / file.path,
                reached=f"{corpus}/{handed.name}",
                label=f"{corpus}/{handed.name}",
                below=handed.name,
                entry=entry,
                format="parquet",
                dataset=handed_dataset(recipe, entry),
                category=_fixed(category),
                language=_fixed(language),
                quality_bucket=None,
                size=file.size,
                changed=(0, file.checksum),
                implied={"category": category, "language": language, "columns": columns},
                corpus=corpus,
            )
        )
    return files


def _route(column: str, value: str, listed: Collection[str]) -> str | FromColumn:
    """A partition that the recipe lacks is read by its column, and so ends in the ledger."""
    return value if value in listed else FromColumn(column=column)


def _fixed(route: str | FromColumn) -> str | None:
    return None if isinstance(route, FromColumn) or route == "auto" else route
