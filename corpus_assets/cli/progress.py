"""Progress bars for a terminal. Other output gets a line for each pass instead."""

from collections.abc import Collection, Iterator

from rich import progress
from rich.text import Text

from corpus_assets.build.driver import Progress
from corpus_assets.cli import display
from corpus_assets.core.partitions import Partition


class _Verdicts(progress.ProgressColumn):
    """Counts new verdicts, to show progress during the minutes that judging one shard can take."""

    def __init__(self, bars: "Bars") -> None:
        super().__init__()
        self.bars = bars

    def render(self, task: progress.Task) -> Text:
        verdicts = self.bars.judges.verdicts if self.bars.judges else 0
        return Text(f"{verdicts:,} new verdicts" if verdicts and task.fields["shards"] else "")


class Bars(Progress):
    def __init__(self) -> None:
        super().__init__(lambda message: self._console.print(display.printable(message)))
        self._console = display.console(stderr=True)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            _Verdicts(self),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
            refresh_per_second=4,
        )
        self._shards = self._bars.add_task("", visible=False, shards=True)
        self._partition: Partition | None = None

    def __enter__(self) -> "Bars":
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    def track(
        self, partitions: Collection[Partition | None], title: str
    ) -> Iterator[Partition | None]:
        if self._bars.disable:
            yield from super().track(partitions, title)
            return
        task = self._bars.add_task(title, total=len(partitions), shards=False)
        for self._partition in partitions:
            yield self._partition
            self._bars.advance(task)

    def shards(self, step: str, done: int, total: int) -> None:
        title = f"{step} {self._partition or ''}"
        self._bars.reset(self._shards, description=title, total=total, completed=done, visible=True)
