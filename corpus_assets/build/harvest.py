"""The `harvest` step: fetches the recipe's Internet Archive sources."""

from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.sources.archive import Harvest
from corpus_assets.store.manifest import Manifest

MOST_UNANSWERED = 0.01


class HarvestStep(CorpusStep):
    def __init__(self, workspace: Workspace) -> None:
        description = "The OCR text and metadata of what the Internet Archive's search finds."
        checks = {"fetched": "The archive answered for at least 99% of the items."}
        super().__init__(workspace, "harvest", description, {}, checks)
        searches = filter(None, (source.internet_archive for source in workspace.recipe.sources))
        self.harvests = [Harvest(workspace.recipe.output, search) for search in searches]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        present = [
            (file.reached, file.size) for file in self.workspace.found.files if file.harvested
        ]
        return {
            "its search": cache_key([harvest.listing.name for harvest in self.harvests]),
            "its downloads": cache_key(present),
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        unanswered = [cause for each in self.harvests for cause in each.fetch(runtime.progress)]
        self.workspace.look_again()
        files = [file for file in self.workspace.found.files if file.harvested]
        fetched = sum(file.problem is None for file in files)
        reasons = {"not_available": len(files) - fetched}
        counts = Counts(
            rows_in=len(files), rows_out=fetched, reasons=reasons, pending=len(unanswered)
        )
        message = f"{len(unanswered):,} of {len(files):,} items got no answer."
        if unanswered:
            message += f" The first: {unanswered[0]}. Build again to ask for just those."
        passed = len(unanswered) <= MOST_UNANSWERED * len(files)
        return Manifest(
            made_from=self.made_from(inputs),  # the downloads are this step's own result
            counts=counts,
            checks=[Check(name="fetched", passed=passed, blocking=True, message=message)],
        )
