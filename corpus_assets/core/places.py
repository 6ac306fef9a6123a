"""Reads a recipe's YAML, and reports each fault with the file, the line and the likely fix."""

import os
import re
import typing
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, TypeVar

import webencodings
import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.opposites import negated_key

Place = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


def shown(path: object) -> str:
    """A path as short as the user would type it."""
    return (
        os.path.relpath(path)
        if isinstance(path, Path) and path.is_relative_to(Path.cwd())
        else str(path)
    )


def name_as_text(path: str | PurePath) -> str:
    """A file's name need not be UTF-8, as after unpacking a GBK archive. Such bytes are escaped."""
    return os.fsencode(path).decode(errors="backslashreplace")


@dataclass(frozen=True)
class Places:
    path: Path
    lines: dict[Place, int]
    text: str
    # Set for a recipe that is made from a mixture's component. It pairs a place in that recipe with
    # the place in the mixture's file that messages should name.
    move: tuple[Place, Place] | None = None
    # A command wrote the file from its arguments, so a message names the argument and no line.
    from_arguments: bool = False

    def moved(self, place: Place, to: Place) -> "Places":
        return replace(self, move=(place, to))

    def message(self, place: Place, problem: str) -> str:
        if self.move and place[: len(self.move[0])] == self.move[0]:
            place = self.move[1] + place[len(self.move[0]) :]
        if self.from_arguments:
            argument = place[1] if place[:1] == ("compare",) and place[1:] else place[0]
            return f"{argument}: {problem}"
        known = (place[:length] for length in range(len(place), 0, -1))
        line = next((f", line {self.lines[each]}" for each in known if each in self.lines), "")
        words = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
        return ": ".join(filter(None, [shown(self.path) + line, words.lstrip("."), problem]))

    def error(self, place: Place, problem: str) -> CorpusError:
        return CorpusError(self.message(place, problem))

    def validate(self, model: type[Model], data: Any, place: Place, context: dict) -> Model:
        try:
            return model.model_validate(data, context=context)
        except ValidationError as invalid:
            messages = []
            for fault in invalid.errors():
                # Parts in brackets name a branch of a union or a dict's key, not a place.
                inner = tuple(part for part in fault["loc"] if str(part)[:1] not in "<[")
                messages.append(self.message(place + inner, _problem(fault, model)))
            raise CorpusError("\n".join(messages)) from None


def read_yaml(path: Path) -> tuple[Any, Places]:
    try:
        content = path.read_bytes()
        places = Places(path, {}, webencodings.decode(content, "utf-8")[0])
        _note_lines(yaml.compose(content, yaml.SafeLoader), (), places, set())
        return yaml.safe_load(content), places
    except OSError as error:
        raise CorpusError(
            f"Cannot read the recipe {shown(path)}: {error.strerror}. `corpus init` writes one."
        ) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        raise CorpusError(
            f"{shown(path)}, line {mark.line + 1 if mark else 1}: not valid YAML: {error.problem}. "
            "Indent with plain spaces, and quote a value that starts with `{` or `*`, or that "
            "holds `{` inside braces."
        ) from None
    except yaml.reader.ReaderError as error:
        raise CorpusError(
            f"{shown(path)}: {error.reason} at position {error.position}. Save the recipe as UTF-8."
        ) from None


def _note_lines(node: yaml.Node | None, place: Place, places: Places, seen: set[int]) -> None:
    if id(node) in seen:  # an alias
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            places.lines[(*place, index)] = item.start_mark.line + 1
            _note_lines(item, (*place, index), places, seen)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            here = (*place, str(key.value))
            first = places.lines.get(here)
            places.lines[here] = key.start_mark.line + 1
            if first:
                raise places.error(here, f"is also set on line {first}. Keep one, or merge them.")
            _note_lines(value, here, places, seen)


def _problem(fault: ErrorDetails, model: type[BaseModel]) -> str:
    match fault["type"]:
        case "extra_forbidden":
            return f"unknown key. {_advice(str(fault['loc'][-1]), _keys(model, fault['loc'][:-1]))}"
        case "missing":
            return "is required."
        case "value_error":
            return str(fault["ctx"]["error"])
        case "literal_error":
            choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
            return f"`{fault['input']}` is not known. {suggest(str(fault['input']), choices)}"
        case "model_type" | "dict_type":
            return f"expected keys with values, got {fault['input']!r}."
    return f"{fault['msg'].replace('Input should', 'should')}, not {fault['input']!r}."


def _advice(wrong: str, keys: list[str]) -> str:
    if "not" in keys and (key := negated_key(wrong, keys)) not in (None, "not"):
        if f"not_{key}" in keys:
            return f"Did you mean `not_{key}`?"
        return f"Write `not: {{{key}: …}}`."
    return suggest(wrong, keys)


def _keys(model: type[BaseModel], place: Place) -> list[str]:
    """The keys that are allowed at a place inside a model."""
    for part in place:
        if field := model.model_fields.get(str(part)):
            model = _model_in(field.annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, typing.get_args(annotation))), None)
