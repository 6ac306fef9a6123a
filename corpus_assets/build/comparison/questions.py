"""Reads an evaluation file: texts to score, or a benchmark's questions with their right answers."""

import csv
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from corpus_assets.core.columns import carried
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.places import shown
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import column_names, read_frames, without_problems
from corpus_assets.readers.framing import BROKEN
from corpus_assets.readers.registry import is_table
from corpus_assets.stages.decontaminate.files import ItemFile
from corpus_assets.stages.decontaminate.items import LETTERS, QUESTIONS, without_header
from corpus_assets.training.settings import Evaluation

ANSWERS = ("answer", "solution", "答案", "response", "output", "target")
LISTS = ("choices", "options")
# A question, or None; the text to score; and the question's choices in a row, if it has any.
Item = tuple[str | None, str, str]


def items_of(evaluation: Evaluation) -> Iterator[Item]:
    for path, _, label, format in evaluation.matches():
        file = ItemFile(path, "", label, format, evaluation.encoding, (), "")
        found = column_names(path, format, file.encoding, Wanted("text", (), ()), 30) or []
        names = {name.strip().lower(): name for name in found}
        asks = evaluation.question or evaluation.answer
        if not asks and (evaluation.text or "text" in names or not is_table(format) or not names):
            yield from ((None, text, "") for text, *_ in _rows(file, evaluation.text or "text", []))
        else:
            yield from _answered(file, evaluation, names)


def _fault(path: Path, problem: str) -> CorpusError:
    problem = problem.replace("the source's", "its")
    return CorpusError(f"Cannot score on {shown(path)}: {problem}")


def _rows(file: ItemFile, first: str, rest: list[str]) -> Iterator[tuple]:
    wanted = Wanted(first, (), tuple(rest))
    frames = read_frames(file.path, file.label, file.format, file.encoding, wanted)
    for frame in without_problems(frames, partial(_fault, file.path)):
        yield from frame.select("text", *map(carried, rest)).iter_rows()


def _answered(file: ItemFile, evaluation: Evaluation, names: dict[str, str]) -> Iterator[Item]:
    def column(given: str | None, usual: tuple[str, ...]) -> str | None:
        if given and given.lower() not in names:
            raise _fault(file.path, f"it has no column `{given}`. {suggest(given, names)}")
        return next(
            (names[name] for name in ([given.lower()] if given else usual) if name in names), None
        )

    question = column(evaluation.question, sum(QUESTIONS, ()))
    if not (question and (answer := column(evaluation.answer, ANSWERS))):
        yield from _as_mmlu(file, names)
        return
    others = [names[name] for name in (*LETTERS, *LISTS) if name in names]
    for asked, right, *cells in _rows(file, question, [answer, *others]):
        choices = cells
        if len(cells) == 1:
            with suppress(json.JSONDecodeError, TypeError):
                choices = list(json.loads(cells[0]))
        yield _item(asked, right or "", choices)


def _as_mmlu(file: ItemFile, names: dict[str, str]) -> Iterator[Item]:
    """A table without a header: the question, the choices, and the right one's letter."""
    rows = None
    if file.format in ("csv", "tsv"):
        with suppress(*BROKEN, csv.Error, CorpusError):
            if shaped := without_header(file):
                numbers = tuple(str(n + 1) for n in range(len(shaped[0][2]) + 2))
                rows = without_header(replace(file, columns=numbers))
    if not rows or not all(cells[-1].strip().lower() in LETTERS for _, _, cells in rows):
        listed = ", ".join(f"`{name[:30]}`" for name in list(names.values())[:12])
        raise _fault(
            file.path,
            f"it has {listed}, and no `text`, or `question` and `answer`. In a comparison's "
            "recipe, name its columns with those keys.",
        )
    yield from (_item(question, cells[-1], cells[:-1]) for _, question, cells in rows)


def _item(question: str, answer: str, choices: list) -> Item:
    """A letter, or a number from 0, stands for that choice."""
    key = answer.strip().lower()
    index = LETTERS.index(key) if key in LETTERS else int(key) if key.isdecimal() else len(choices)
    if index < len(choices) and choices[index] is not None:
        answer = str(choices[index])
    lettered = (f"{letter} {each}" for letter, each in zip(LETTERS, choices, strict=False) if each)
    return question, answer, " ".join(lettered)
