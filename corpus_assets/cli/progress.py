"""A progress bar for a terminal. Other output gets a line for each step instead."""

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from corpus_assets.build.partitions import Progress
from corpus_assets.cli import display


class Bar:
    def __init__(self) -> None:
        self._console = display.console(stderr=True)
        self._progress: Progress | None = None
        self._live = Live(console=self._console, transient=True, get_renderable=self._drawn)

    def __enter__(self) -> "Bar":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, message: str) -> None:
        self._console.print(display.printable(message))

    def watch(self, progress: Progress) -> None:
        self._progress = progress
        if not self._console.is_terminal:
            count = len(progress.weights)
            self.say(f"Building {progress.title}" + f" for {count} partitions" * (count > 1))

    def _drawn(self) -> Table:
        table = Table.grid(padding=1)
        if progress := self._progress:
            table.add_row(ProgressBar(1, progress.share, width=30), progress.in_words())
        return table
