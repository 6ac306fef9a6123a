"""Readers of PDF, DOCX and EPUB files. The parsers are imported and run in a child process."""

from importlib import import_module
from typing import Any, ClassVar

from corpus_assets.core.reader import Problem, ReaderInput, Records, unreadable
from corpus_assets.engine.guard import FailedError, TooSlowError, guarded
from corpus_assets.readers.formats import RawFormat
from corpus_assets.readers.office import limits
from corpus_assets.readers.office.results import Converted, RefusedError, too_large
from corpus_assets.readers.office.signatures import require_kind
from corpus_assets.readers.streams import InputFile


class _Document(RawFormat):
    whole_file: ClassVar = True
    columns: ClassVar = ("title",)
    # The module that parses the format.
    kind: ClassVar[str]

    def records(self, file: ReaderInput) -> Records:
        try:
            text, title = self.converted(self.content(file))
        except RefusedError as error:
            yield 1, error.problem
        else:
            yield 1, {"title": title, file.text_field: text}

    def fields(self, file: InputFile) -> list[str]:
        return [file.text_field, "title"]

    def content(self, file: ReaderInput) -> bytes:
        with file.open_bytes() as stream:
            data = stream.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise too_large(f"the file is over {limits.in_mib(limits.FILE_BYTES)}. Split it.")
        require_kind(data, self.kind)
        return data

    def converted(self, data: bytes) -> Converted:
        return self.parsed("convert", data, limits.SECONDS)

    def parsed(self, function: str, data: bytes, seconds: float) -> Any:
        try:
            result = guarded(_in_child, self.kind, function, data, seconds=seconds)
        except TooSlowError:
            result = Problem("too_slow", f"it was not read within {seconds:g} seconds of CPU time")
        except FailedError as error:
            result = unreadable(f"the file is damaged: {str(error)[:200]}")
        if isinstance(result, Problem):
            raise RefusedError(result)
        return result


def _in_child(kind: str, function: str, data: bytes) -> Any:
    work = getattr(import_module(f"{__name__}.{kind}"), function)
    try:
        with limits.bounded_memory():
            return work(data)
    except RefusedError as error:
        return error.problem
    except MemoryError:
        return Problem("too_large", f"it needs over {limits.in_mib(limits.MEMORY_BYTES)} of memory")


class Pdf(_Document):
    extensions: ClassVar = (".pdf",)
    kind: ClassVar = "pdf"
    version: ClassVar = 2

    def converted(self, data: bytes) -> Converted:
        pages = self.parsed("page_count", data, limits.SECONDS)
        return self.parsed("convert", data, limits.SECONDS + pages * limits.SECONDS_A_PAGE)


class Docx(_Document):
    extensions: ClassVar = (".docx",)
    kind: ClassVar = "docx"
    version: ClassVar = 2


class Epub(_Document):
    extensions: ClassVar = (".epub",)
    kind: ClassVar = "epub"
    version: ClassVar = 2
