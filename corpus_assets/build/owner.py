"""Which recipe an output belongs to, so that a copy of a recipe cannot replace its corpus."""

import filecmp
import json
import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import name_as_text, shown
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.files import Store
from corpus_assets.store.paths import read_whole

OWNER = "owner"


class Owner(BaseModel):
    name: str
    recipe: str | None = None
    # The recipe's path from a local output, which stays the same when a whole project is moved.
    from_output: str | None = None
    # Each source or component: as the recipe spells it, and with its path resolved.
    spelt: list[str] = []
    resolved: list[str] = []

    @classmethod
    def of(cls, recipe: Recipe) -> "Owner":
        spelt, resolved = [], []
        for each in _with_components(recipe):
            for source in each.sources:
                named = source.recipe and os.path.relpath(source.recipe, each.folder)
                origin = source.hub_dataset or source.internet_archive or named or ""
                spelt.append(f"{origin}{source.path}")
                is_local = source.path and not source.is_remote
                path = is_local and (each.folder / Path(str(source.path)).expanduser()).resolve()
                resolved.append(
                    str(path or (source.recipe and source.recipe.resolve()) or spelt[-1])
                )
        output = recipe.output
        from_output = os.path.relpath(recipe.path, output) if isinstance(output, Path) else None
        return cls(
            name=recipe.own_name,
            recipe=name_as_text(recipe.path),
            from_output=from_output and name_as_text(from_output),
            spelt=sorted(map(name_as_text, spelt)),
            resolved=sorted(map(name_as_text, resolved)),
        )

    def is_continued_by(self, new: "Owner", to_write: bool) -> bool:
        same_name, related = self.name == new.name, not {*self.spelt}.isdisjoint(new.spelt)
        if self.recipe is None:  # a store of release 0.1.0 knows only the name
            return same_name
        if self.recipe == new.recipe or (self.from_output and self.from_output == new.from_output):
            return same_name or related
        if Path(self.recipe).exists():
            differs = to_write and not filecmp.cmp(self.recipe, str(new.recipe), shallow=False)
            return same_name and self.resolved == new.resolved and not differs
        return same_name and related  # it has moved, or this is another machine


def _with_components(recipe: Recipe) -> list[Recipe]:
    return [each.recipe for each in recipe.components] if isinstance(recipe, Mixture) else [recipe]


def _owner_of(store: Store) -> Owner | None:
    if owner := store.read_json(OWNER, Owner):
        return owner
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, LookupError):
        return Owner(name=json.loads(read_whole(store.output / "export/dataset_info.json"))["name"])
    return None


def require_owner(store: Store, recipe: Recipe, to_write: bool = True) -> None:
    """A copy with other stages may look at the store, as `corpus diff` does, but not change it."""
    if (owner := _owner_of(store)) and not owner.is_continued_by(Owner.of(recipe), to_write):
        whose = f" ({shown(Path(owner.recipe))})" if owner.recipe else ""
        raise CorpusError(
            f"{shown(store.output)} belongs to the recipe `{owner.name}`{whose}. Give "
            f"{shown(recipe.path)} an `output` of its own. Or, to take the folder over and replace "
            f"that corpus, run: corpus build {shown(recipe.path)} --take-over"
        )


def claim(store: Store, recipe: Recipe) -> None:
    if store.read_json(OWNER, Owner) != (owner := Owner.of(recipe)):
        store.write_json(OWNER, owner)
