"""Takes out the attributes that Markdown has no use for. They are half of the parser's work."""

import numpy as np

from corpus_assets.readers.html.markup import (
    end_of_comment,
    find,
    is_letter,
    read_attribute,
    read_name,
    step,
)
from corpus_assets.readers.html.phrases import finder
from corpus_assets.readers.html.tags import code_of

# Code and formulas are known by many attributes, so a text with any sign of them is left whole.
_SIGNS = (
    "<pre",
    "<code",
    "<xmp",
    "<plaintext",
    "<![cdata[",
    "math",
    "-tex=",
    "-latex=",
    "-formula=",
)
_signs_in = finder(*_SIGNS, *map(str.upper, _SIGNS), *map(str.title, _SIGNS))
# What `markdown_of` reads in any other text.
_READ = tuple(map(code_of, ("style", "start", "reversed", "value", "role", "colspan", "rowspan")))
_READ_IN_IMAGES = tuple(map(code_of, ("alt", "src", "class", "eeimg")))
_IMAGE = code_of("img")
_SPACE, _LESS, _GREATER, _BANG = b" <>!"


@step
def _move(data: np.ndarray, start: int, end: int, size: int) -> int:
    for offset in range(np.uintp(end - start)):
        data[np.uintp(size) + offset] = data[np.uintp(start) + offset]
    return size + end - start


@step
def _strip(data: np.ndarray) -> int:
    """Moves what stays to the start of `data`, and gives its size."""
    at = moved = size = int(np.intp(0))
    while True:
        at = find(data, at, _LESS) + 1
        if at >= len(data):
            return _move(data, moved, len(data), size)
        if data[at] == _BANG:
            at = end_of_comment(data, at - 1)
        elif is_letter(data[at]):
            tag, at = read_name(data, at)
            while at < len(data) and data[at] != _GREATER:
                start = at
                code, _, at = read_attribute(data, at)
                is_read = code in _READ or (tag == _IMAGE and code in _READ_IN_IMAGES)
                if code and not is_read and data[start - 1] <= _SPACE:
                    size, moved = _move(data, moved, start, size), at


def without_unread_attributes(html: bytes) -> bytes:
    if _signs_in(html):
        return html
    data = np.frombuffer(html, np.uint8).copy()
    return data[: _strip(data)].tobytes()
