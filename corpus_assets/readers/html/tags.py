"""What the scanner knows about each tag, as bits."""

from functools import cache
from itertools import count

import numpy as np

BLOCK = 1
VOID = 2  # It has no content and no closing tag.
RAW = 4  # Its content is not markup.
SILENT = 8  # Its content is not counted as text.
IGNORED = 16  # Pages open and close these anywhere.
CODE = 32
LINK = 64
HEADING = 128
PROSE = 256  # A paragraph or a list, which is a piece of a text and does not hold a whole one.
ITEM = 512  # It ends when the next of its kind begins.
CELL = 1024
ROW = 2048
TABLE = 4096
FORMULA = 8192
P = 16384
META = 32768  # It has no content either, but is listed for its attributes.

_TAGS = {
    BLOCK: "div section article main header footer nav aside figure figcaption caption address "
    "center fieldset details summary dialog menu hgroup",
    BLOCK | HEADING: "h1 h2 h3 h4 h5 h6",
    BLOCK | PROSE: "blockquote ul ol dl",
    BLOCK | PROSE | P: "p",
    BLOCK | PROSE | CODE: "pre",
    BLOCK | PROSE | ITEM: "li dt dd",
    BLOCK | CELL: "td th",
    BLOCK | ROW: "tr",
    BLOCK | TABLE: "table",
    VOID: "br hr img input area base col embed source track wbr param frame",
    META: "meta link",
    RAW | SILENT: "script style title iframe noembed noframes textarea",
    SILENT: "svg select template video audio canvas datalist xml",
    SILENT | FORMULA: "math",
    IGNORED: "html head body tbody thead tfoot option",
    CODE: "code",
    LINK: "a",
}


@cache
def code_of(name: str) -> int:
    """The number that the scanner makes of a name: its last eight letters, as bytes."""
    return int.from_bytes(name.encode()[-8:], "big")


_KINDS = {code_of(name): kind for kind, names in _TAGS.items() for name in names.split()}
# A table in which each tag has a place of its own, at its code modulo SLOTS.
SLOTS = next(size for size in count(1) if len({code % size for code in _KINDS}) == len(_KINDS))
CODES = np.zeros(SLOTS, np.int64)
CODES[[code % SLOTS for code in _KINDS]] = list(_KINDS)
KINDS = np.array([_KINDS.get(code, 0) for code in CODES.tolist()])
