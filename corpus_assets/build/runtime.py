"""What steps run with: the workers, the judges' session, and somewhere to report progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from corpus_assets.engine import Engine, engine_named
from corpus_assets.store.exchange import Spread
from corpus_assets.store.manifest import Shard

if TYPE_CHECKING:
    from corpus_assets.llm.session import JudgeSession


@dataclass(frozen=True)
class Runtime:
    engine: Engine
    judges: "JudgeSession"
    say: Callable[[str], None] = lambda _: None
    # Is given each step's `Progress` when the step begins, and may read it from then on.
    watch: Callable[[Any], None] = lambda _: None
    # A step calls this with its finished tasks and its number of tasks.
    progress: Callable[[int, int], None] = lambda *_: None

    def spreading(
        self, shards: Iterable[Shard], share: tuple[float, float] | None = None
    ) -> Spread:
        """Runs native tasks whose work is in proportion to these shards. `share` is the part of the
        step that they make up, from and to, for its progress."""
        size = sum(shard.texts.size for shard in shards)

        def spread(work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
            for done, result in enumerate(self.engine.map(work, list(tasks), size, True), 1):
                if share:
                    self.progress(int(100 * np.interp(done, [0, len(tasks)], share)), 100)
                yield result

        return spread


@contextmanager
def started(
    engine: str, workers: int | None, say: Callable[[str], None], watch: Callable[[Any], None]
) -> Iterator[Runtime]:
    from corpus_assets.llm.session import JudgeSession

    with closing(engine_named(engine, workers)) as running, JudgeSession(say) as judges:
        yield Runtime(running, judges, say, watch)
