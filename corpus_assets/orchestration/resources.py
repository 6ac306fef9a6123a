"""The resources that assets and update jobs use. A code location or the launchpad can set them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, Self

import dagster as dg
from dagster_aws.s3 import S3Resource
from pydantic import Field, PrivateAttr, ValidationError

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.stage import Stage
from corpus_assets.core.traits import Trait
from corpus_assets.llm.settings import LlmSettings
from corpus_assets.orchestration.abandoned import process_tags
from corpus_assets.orchestration.session import Load, Session, opened
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.store import s3


class VllmResource(dg.ConfigurableResource):
    """The LLM stages' server. A setting that is given here replaces the recipe's. Without a `url`
    in either, a run starts a server at its first document without a verdict, and stops it."""

    url: str | None = Field(
        default=None,
        description="A running server, such as http://vllm:8000/v1, or several with commas between",
    )
    model: str | None = Field(default=None, description="Another model gives other verdicts")
    gpus: int | None = Field(default=None, description="For a server that the run starts")
    gpu_memory: float | None = Field(
        default=None, description="The share of each GPU that it may take"
    )
    concurrency: int | None = Field(default=None, description="Requests at once, for each server")

    def __init__(self, url: str | list[str] | None = None, **settings: Any) -> None:
        # Dagster's configuration has no type for a string or a list.
        given = {} if url is None else {"url": ",".join(url) if isinstance(url, list) else url}
        super().__init__(**given, **settings)

    def applied_to(self, recipe: Recipe) -> Recipe:
        given = {name: getattr(self, name) for name in VllmResource.model_fields}
        if not (given := {name: value for name, value in given.items() if value is not None}):
            return recipe
        try:
            settings = LlmSettings(**given).model_dump(include=set(given))
        except ValidationError as error:
            fault = error.errors()[0]
            raise CorpusError(f"The resource `vllm`, `{fault['loc'][0]}`: {fault['msg']}") from None

        def changed(stage: Stage) -> Stage:
            asks = isinstance(stage, LlmSettings) and Trait.ASKS_LLM in stage.traits
            return stage.model_copy(update=settings) if asks else stage

        if isinstance(recipe, Comparison):
            arms = [replace(arm, recipe=self.applied_to(arm.recipe)) for arm in recipe.arms]
            return replace(recipe, arms=arms)
        if isinstance(recipe, Mixture):
            parts = [replace(c, recipe=self.applied_to(c.recipe)) for c in recipe.components]
            return replace(recipe, components=parts)
        stages = [
            replace(
                e, base=changed(e.base), by_scope={k: changed(s) for k, s in e.by_scope.items()}
            )
            for e in recipe.stages
        ]
        upstream = {entry: self.applied_to(each) for entry, each in recipe.upstream.items()}
        return replace(recipe, stages=stages, upstream=upstream)


class _LazyS3(S3Resource):
    """Sources and outputs on S3. What is not set here comes from the environment."""

    def get_object_to_set_on_execution_context(self) -> Self:
        # Making a client looks for keys, on the network too, which a local recipe must not do.
        return self


@contextmanager
def configured(load: Load, resources: Any) -> Iterator[Recipe]:
    """Loads the recipe, with the settings of the resources `vllm` and `s3` in force."""
    given = DEFAULTS | resources.original_resource_dict
    fields = S3Resource.model_fields.items()
    settings = {n: v for n, field in fields if (v := getattr(given["s3"], n)) != field.default}
    with s3.connected_as(settings):
        yield given["vllm"].applied_to(load())


class Runner(dg.ConfigurableResource):
    """Runs shard tasks on this machine's cores or on Ray. A run's steps share its workers."""

    workers: int | None = Field(default=None, description="By default one for each core, up to 16")
    _stack: ExitStack = PrivateAttr(default_factory=ExitStack)
    _sessions: dict[Load, Session] = PrivateAttr(default_factory=dict)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if context.instance and context.run:
            context.instance.add_run_tags(context.run.run_id, process_tags(context.run.run_id))
        try:
            with self._stack:
                yield self
        finally:
            self._sessions.clear()

    def session(self, context: dg.OpExecutionContext, load: Load, whole: bool) -> Session:
        """With `whole`, the run builds all that is out of date, and keeps other builds out."""
        if load not in self._sessions:
            recipe = self._stack.enter_context(configured(load, context.resources))
            self._sessions[load] = self._stack.enter_context(
                opened(context, recipe, self.workers, whole)
            )
        return self._sessions[load]


DEFAULTS: dict[str, Any] = {"runner": Runner(), "vllm": VllmResource(), "s3": _LazyS3()}
