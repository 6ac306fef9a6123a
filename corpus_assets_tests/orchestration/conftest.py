import dagster as dg
import pytest

from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.orchestration.home import dagster_home
from corpus_assets_tests.project import english

TWO = {"sources": ["data/{category}/*"], "categories": ["sports", "gaming"]}
RANGE = "dagster/asset_partition_range_"


class Deployed:
    """A project's definitions, loaded once as a code location is, and the instance beside it."""

    def __init__(self, project, instance):
        self.project, self.instance, self._cursors = project, instance, {}

    def two(self, *stages, **keys):
        self.project.write("data/sports/a.jsonl", [english(1), english(2), ""])
        self.project.write("data/gaming/a.jsonl", [english(3)])
        return self.recipe(*stages, **keys).load()

    def recipe(self, *stages, **keys):
        self.project.recipe(*stages, **TWO | keys)
        return self

    def load(self, **resources):
        self.definitions = build_definitions([self.project.path], resources)
        return self

    def materialize(self, *names, categories=("sports", "gaming"), **options):
        """As the UI does it: one run for a range of partitions."""
        ends = (
            zip(("start", "end"), (categories[0], categories[-1]), strict=True)
            if categories
            else []
        )
        tags = {RANGE + end: f"{category}|english" for end, category in ends}
        return self.definitions.resolve_implicit_global_asset_job_def().execute_in_process(
            asset_selection=[dg.AssetKey(["test", name]) for name in names],
            instance=self.instance,
            tags=tags | options.pop("tags", {}),
            raise_on_error=False,
            **options,
        )

    def update(self, **options):
        job = self.definitions.resolve_job_def("test_update")
        return job.execute_in_process(instance=self.instance, raise_on_error=False, **options)

    def tick(self, name):
        context = dg.build_sensor_context(
            self.instance,
            self._cursors.get(name),
            definitions=self.definitions,
            resources={name: self.definitions.resources[name] for name in ("vllm", "s3")},
        )
        result = self.definitions.resolve_sensor_def(f"test_{name}").evaluate_tick(context)
        self._cursors[name] = result.cursor
        return result

    def metadata(self, *path, category=None):
        partitions = category and [f"{category}|english"]
        wanted = dg.AssetRecordsFilter(dg.AssetKey(["test", *path]), asset_partitions=partitions)
        records = self.instance.fetch_materializations(wanted, limit=1).records
        found = records[0].asset_materialization.metadata if records else {}
        tables = {k: [r.data for r in v.records] for k, v in found.items() if hasattr(v, "records")}
        return {name: each.value for name, each in found.items()} | tables

    def latest(self, asset, check="all_up_to_date"):
        """The evaluation that the check's page opens on."""
        key = dg.AssetCheckKey(dg.AssetKey(["test", asset]), check)
        record = self.instance.event_log_storage.get_latest_asset_check_execution_by_key([key]).get(
            key
        )
        return record and record.status.name != "PLANNED" and record.evaluation

    def results(self, asset, check):
        """Each partition's result, as the lineage view counts them."""
        key = dg.AssetCheckKey(dg.AssetKey(["test", asset]), check)
        infos = self.instance.event_log_storage.get_asset_check_partition_info([key])
        return {
            each.partition_key.partition("|")[0]: each.is_current
            and each.latest_execution_status.name
            for each in infos
        }

    def marked(self):
        names = [step.name for step in self.project.pipeline().steps]
        return [name for name in names if (latest := self.latest(name)) and not latest.passed]


@pytest.fixture
def deployed(project):
    with dg.DagsterInstance.from_config(str(dagster_home(project.folder))) as instance:
        yield Deployed(project, instance)
