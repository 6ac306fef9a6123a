"""What steps run with: the workers, the judges' session, and somewhere to report progress."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus_assets.engine import Engine, engine_named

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


@contextmanager
def started(
    engine: str, workers: int | None, say: Callable[[str], None], watch: Callable[[Any], None]
) -> Iterator[Runtime]:
    from corpus_assets.llm.session import JudgeSession

    with closing(engine_named(engine, workers)) as running, JudgeSession(say) as judges:
        yield Runtime(running, judges, say, watch)
