"""Reads JSON Lines and JSON. Either is often saved under the other's extension."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

from pydantic_core import from_json

from corpus_assets.core.reader import BrokenFileError, Problem, Records, unreadable
from corpus_assets.readers import streams
from corpus_assets.readers.chats import CHAT_COLUMNS, is_turn
from corpus_assets.readers.streams import undecodable

HALF = re.compile(r"\\u[dD][89a-fA-F]")
# The group matches half of a surrogate pair that stands alone.
ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})", re.I)
BETWEEN_VALUES = re.compile(r"[\s,]*")
# An object with one of these keys is a document, whatever lists it has besides.
OWN_TEXT = {"text", "content", "body", "question", "instruction", "prompt", "正文", "内容", "问题"}


def json_records(
    open_text: Callable[[], TextIO], text_fields: Sequence[str], by_lines: bool, after_line: int = 0
) -> Records:
    with open_text() as stream:
        yield from _by_lines(stream, after_line) if by_lines else _by_values(stream, text_fields)


def has_lines(open_text: Callable[[], TextIO], named_so: bool) -> bool:
    with open_text() as stream:
        head = stream.read(2**20).lstrip()
    if re.match(r"\[\s*(\{|\]\s*$)", head):
        return _has_chat_lines(head)
    first = list(islice((line for line in head.split("\n") if line.strip()), 3))
    # The first line may have been cut, at either end.
    if _one_a_line(first[1:]) and not head.startswith("[") and first[0].rstrip()[-1:] != "[":
        return True
    if not head.startswith("{"):
        return named_so
    return not first[0].rstrip().endswith(("{", "[")) and (named_so or _one_a_line(first[:2]))


def _one_a_line(first: list[str]) -> bool:
    return len(first) == 2 and first[0].rstrip().endswith("}") and first[1].startswith("{")


def _has_chat_lines(head: str) -> bool:
    """Whether each line is a chat, as a bare array of its turns."""
    first, _, rest = head.partition("\n")
    try:
        return rest.lstrip().startswith("[") and is_turn(from_json(first)[0])
    except (ValueError, TypeError, IndexError):
        return False


def _record(value: Any) -> dict[str, Any] | Problem:
    if isinstance(value, list) and value and is_turn(value[0]):
        return {"messages": value}
    return value if isinstance(value, dict) else unreadable("not a JSON object")


def _by_lines(stream: TextIO, after_line: int) -> Records:
    for number, line in islice(enumerate(streams.lines(stream), 1), after_line, None):
        if line is None:
            yield number, streams.too_large()
        elif not line.isspace():
            try:
                # Files joined with `cat` have a byte-order mark at each joint.
                yield number, _record(from_json(line.lstrip("\ufeff"), cache_strings="keys"))
            except (ValueError, TypeError) as error:
                yield number, undecodable(line, stream) or _leniently(line.lstrip("\ufeff"), error)


def _leniently(line: str, error: Exception) -> dict[str, Any] | Problem:
    """A tab in a string, or half an emoji, is not JSON, but costs no record."""
    try:
        return _record(json.loads(_without_halves(line), strict=False))
    except (ValueError, RecursionError):
        return unreadable("not JSON: " + re.sub(r"line \d+ ", "", str(error)))


def _without_halves(source: str) -> str:
    return ESCAPE.sub(lambda match: "\ufffd" if match[1] else match[0], source)


def _by_values(stream: TextIO, text_fields: Sequence[str]) -> Records:
    names = {field.split(".")[0].lower() for field in text_fields}
    turns = []
    for line, value, in_array, problem in _values(stream):
        if problem:
            yield line, problem
        elif "messages" in names and in_array and is_turn(value) and not _has(value, names):
            turns.append(value)  # the file is one chat, saved as an array of its turns
        else:
            yield from ((line, _record(item)) for item in _unwrapped(value, names, in_array))
    if turns:
        yield 1, {"messages": turns}


def _has(value: dict[str, Any], names: set[str]) -> int:
    return len(names & set(map(str.lower, value)))


def _unwrapped(value: Any, names: set[str], in_array: bool) -> list[Any]:
    """The records in {"data": [...]}; or the value itself, if it is a record that has a list."""
    if not isinstance(value, dict) or _has(value, names) == len(names):
        return [value]
    if len(lists := list(_lists_in(value))) != 1:
        return [value]
    key, items = lists[0]
    if _has(items[0], names) > _has(value, names):
        return items
    is_chat = key.lower() in CHAT_COLUMNS and is_turn(items[0])
    return [value] if in_array or is_chat or _has(value, names | OWN_TEXT) else items


def _lists_in(value: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """The object's lists of objects. If it has none, those of the objects inside it."""
    own = [(k, v) for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    yield from own
    for inner in [] if own else value.values():
        yield from _lists_in(inner) if isinstance(inner, dict) else []


def _values(stream: TextIO) -> Iterator[tuple[int, Any, bool, Problem | None]]:
    """Streams an array's items, or a run of values. ijson would, but it knows no lines or NaN."""
    decode = json.JSONDecoder(strict=False).raw_decode
    buffer, at, line, in_array = "", 0, 1, False
    while True:
        start = BETWEEN_VALUES.match(buffer, at).end()  # type: ignore[union-attr]
        line, at = line + buffer.count("\n", at, start), start
        if buffer.startswith("]" if in_array else "[", at):
            in_array, at = not in_array, at + 1
            continue
        try:
            value, end = decode(buffer, at)
        except json.JSONDecodeError as error:
            here = line + buffer.count("\n", at, error.pos)
            # A value that runs past the buffer's end fails there, or in a string left open.
            unfinished = error.pos > len(buffer) - 16 or error.msg.startswith("Unterminated")
            if unfinished and len(buffer) - at > streams.longest_record():
                raise BrokenFileError(f"line {line}: {streams.too_large().cause}") from None
            if unfinished and (more := stream.read(max(2**20, len(buffer) - at))):
                buffer, at = buffer[at:] + more, 0
                continue
            if at == len(buffer) and not in_array:
                return
            cause = "the array is not closed" if at == len(buffer) else error.msg
            raise BrokenFileError(f"line {here}: not JSON: {cause}") from None
        if HALF.search(buffer, at, end):
            value = decode(_without_halves(buffer[at:end]))[0]
        yield line, value, in_array, undecodable(buffer[at:end], stream)
        line, at = line + buffer.count("\n", at, end), end
