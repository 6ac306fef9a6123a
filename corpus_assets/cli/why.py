"""`corpus why`: what became of a document, and why."""

from pathlib import Path

from corpus_assets.cli.display import printable
from corpus_assets.errors import CorpusError
from corpus_assets.explain.built import latest_shards, staged_shards
from corpus_assets.explain.why import account, find
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.steps.base import Site
from corpus_assets.store.manifest import Manifest


def run(recipe: Path, id: str | None, text: str | None, most: int) -> int:
    if (id is None) == (text is None) or text == "":
        raise CorpusError("Give either a document's id or key, or --text with a phrase from it.")
    loaded = load_recipe(recipe)
    mixture = loaded if isinstance(loaded, Mixture) else None
    if mixture:
        # A component's own export may be older than what the mixture was built from.
        sites = [
            Site(each) for each in {c.recipe.output: c.recipe for c in mixture.components}.values()
        ]
        built = [(site, staged_shards(site)) for site in sites]
    else:
        built = [(site := Site(loaded), latest_shards(site))]
    found = [
        (site, shards, *place)
        for site, shards in built
        for place in find(site.store, shards, id, text)
    ]
    if not found:
        what = f"has the id or key `{id}`" if id else "holds that phrase"
        raise CorpusError(
            f"No record of the latest build {what}. A sample may have passed it over."
        )
    for site, shards, shard, key in found[:most]:
        lines = list(account(site, shards, shard, key, exported=not mixture))
        lines += _in_mixture(mixture, site, key) if mixture else []
        print(*(printable(line).replace("\n", " ") for line in lines), "", sep="\n")
    if len(found) > most:
        print(f"And {len(found) - most:,} more documents. --most shows more.")
    return 0


def _in_mixture(mixture: Mixture, site: Site, key: int) -> list[str]:
    # Keys are unique only within a recipe.
    names = [each.name for each in mixture.components if each.recipe.output == site.recipe.output]
    store = Site(mixture).store
    ledger = store.read_record("manifests/ledger/corpus", Manifest)
    tables = [
        store.read_table(file).filter(key=f"{key:016x}")
        for file in (ledger.files if ledger else [])
    ]
    return [
        f"  in {mixture.name}, as {row['component']}: "
        + (
            row["reason"]
            or ("held out" if row["split"] == "validation" else f"trained on {row['times']}×")
        )
        for table in tables
        for row in table.iter_rows(named=True)
        if row["component"] in names
    ]
