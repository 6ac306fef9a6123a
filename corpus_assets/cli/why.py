"""`corpus why`: what became of a document, and why."""

from pathlib import Path

from corpus_assets.build.history import latest_shards
from corpus_assets.build.snapshot import Snapshot
from corpus_assets.build.standing import masking_as_built
from corpus_assets.build.workspace import Workspace
from corpus_assets.cli.display import printable
from corpus_assets.core.errors import CorpusError
from corpus_assets.explain.why import account, find, uses_in
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture


def run(recipe: Path, id: str | None, text: str | None, most: int) -> int:
    if (id is None) == (text is None) or (text is not None and not text.strip()):
        raise CorpusError("Give either a document's id or key, or --text with a phrase from it.")
    loaded = load_recipe(recipe)
    mixture = loaded if isinstance(loaded, Mixture) else None
    if mixture:
        # A component's own export may be older than what the mixture was built from.
        workspaces = [
            Workspace.of(each)
            for each in {c.recipe.output: c.recipe for c in mixture.components}.values()
        ]
        built = [(workspace, Snapshot.of(workspace).shards) for workspace in workspaces]
    else:
        built = [(workspace := Workspace.of(loaded), latest_shards(workspace))]
    built = [(masking_as_built(workspace, shards), shards) for workspace, shards in built]
    found = [
        (workspace, shards, *place)
        for workspace, shards in built
        for place in find(workspace.store, shards, id, text)
    ]
    if not found:
        what = f"has the id or key `{id}`" if id else "holds that phrase"
        words = f"No record of the latest build {what}. A sample may have passed it over."
        if any(workspace.store.masks for workspace, _ in built):
            words += " What `redact` masks is not found, so give a masked id's key from the ledger."
        raise CorpusError(words)
    for workspace, shards, shard, key in found[:most]:
        lines = list(account(workspace, shards, shard, key, exported=not mixture))
        lines += [f"  {use}" for use in uses_in(mixture, workspace.recipe, key)] if mixture else []
        print(*(printable(line).replace("\n", " ") for line in lines), "", sep="\n")
    if len(found) > most:
        print(f"And {len(found) - most:,} more documents. --most shows more.")
    return 0
