"""The scanner's steps within one tag or one run of text. They work on UTF-8 bytes."""

from typing import Any

import numpy as np
from numba import njit, types

from corpus_assets.readers.html.tags import code_of

_NAMING = tuple(code_of(name) for name in ("class", "role", "itemprop"))
_ID, _ROLE, _MAIN = code_of("id"), code_of("role"), code_of("main")
_ITEMTYPE = code_of("itemtype")
_STYLE, _HREF, _NBSP = code_of("style"), code_of("href"), code_of("nbsp")
_HIDING = code_of("lay:none"), code_of("y:hidden")
_HIDDEN = np.frombuffer(b"displaynone", np.uint8)
_ROLE_MAIN = np.frombuffer(b"rolemain", np.uint8)
_CDATA = np.frombuffer(b"<![CDATA[", np.uint8)
_SPACE, _BAR, _LESS, _GREATER, _SLASH, _EQUALS, _SEMICOLON, _AMPERSAND = b" |<>/=;&"
# The C library's search for a byte compares many at once, and scripts are long.
_memchr: Any = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
_IN_NAME = np.array([byte > _SPACE and byte not in b">/=" for byte in range(256)])
_QUOTES = tuple(b"\"'")
_STOPS = tuple(b".,!?;")
_MAY_END_A_CLAUSE = np.isin(np.arange(256), [*_STOPS, 0xE3, 0xEF])
# Brackets and colons are in classes that only set a style, such as "lg:mt-[--nav-height]".
_STYLING = tuple(b"[:")

# A step makes no arrays, so numba need not count references to them, which is slow.
step = njit(cache=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]


@njit(inline="always")
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@njit(inline="always")
def _with_letter(code: int, byte: int) -> int:
    return (code & 0xFFFFFFFFFFFFFF) << 8 | (byte | 32) & 127


@step
def find(data: np.ndarray, at: int, byte: int) -> int:
    if at >= len(data):
        return len(data)
    start = np.intp(data.ctypes.data)
    found = _memchr(start + at, byte, len(data) - at)
    return found - start if found else len(data)


@step
def read_name(data: np.ndarray, at: int) -> tuple[int, int]:
    """The code of the tag's or attribute's name that starts here, and where it ends."""
    code = 0
    while at < len(data) and _IN_NAME[data[np.uintp(at)]]:
        code = _with_letter(code, data[np.uintp(at)])
        at += 1
    return code, at


@step
def _write_words(value: np.ndarray, names: np.ndarray, size: int) -> int:
    """Writes `mainNav top-2` as `| main nav | top `."""
    start, previous, skipping = size, _SPACE, False
    for byte in value:
        # Most bytes are small letters within a word.
        if 97 <= byte <= 122 and is_letter(previous) and not skipping:
            names[np.uintp(size - 1)], names[np.uintp(size)] = byte, _SPACE
            size += 1
        elif byte <= _SPACE:
            start, skipping = size, False
        elif byte in _STYLING:
            size, skipping = start, True
        elif is_letter(byte) and not skipping:
            if size == start:
                names[size], names[size + 1] = _BAR, _SPACE
                size += 2
            elif is_letter(previous) and previous < 97:
                size -= 1
            names[size], names[size + 1] = byte | 32, _SPACE
            size += 2
        previous = byte
    return size


@step
def _hides(style: np.ndarray) -> bool:
    code = 0
    for byte in style:
        if byte > _SPACE:
            code = _with_letter(code, byte)
            if code in _HIDING:
                return True
    return False


@step
def _is_main(role: np.ndarray) -> bool:
    code = 0
    for byte in role:
        if is_letter(byte):
            code = _with_letter(code, byte)
    return code == _MAIN


@step
def read_attribute(data: np.ndarray, at: int) -> tuple[int, int, int]:
    """The code of its name, or 0 if it has no value, and where the value starts and ends."""
    end = len(data)
    code, after = read_name(data, at)
    at = max(after, at + 1)
    while at < end and data[at] <= _SPACE:
        at += 1
    if at == end or data[at] != _EQUALS:
        return 0, at, at
    at += 1
    while at < end and data[at] <= _SPACE:
        at += 1
    start = at
    if at < end and data[at] in _QUOTES:
        return code, start, min(find(data, at + 1, data[at]) + 1, end)
    while at < end and data[at] > _SPACE and data[at] != _GREATER:
        at += 1
    return code, start, at


@step
def read_attributes(
    data: np.ndarray, at: int, names: np.ndarray, size: int
) -> tuple[int, int, int, bool]:
    """Adds the element's names to `names`, with its id last.

    Gives the tag's end, where the id starts, the size of the names, and if the element links.
    """
    end, links = len(data), False
    id_start = id_end = at
    while at < end and data[at] != _GREATER:
        code, start, at = read_attribute(data, at)
        links = links or code == _HREF
        if code == _ID:
            id_start, id_end = start, at
        elif code == _ROLE and _is_main(data[start:at]):
            size = _write_words(_ROLE_MAIN, names, size)
        elif code in _NAMING:
            size = _write_words(data[start:at], names, size)
        elif code == _ITEMTYPE:
            size = _write_words(data[start + len("'https:") : at], names, size)
        elif code == _STYLE and _hides(data[start:at]):
            size = _write_words(_HIDDEN, names, size)
    with_id = _write_words(data[id_start:id_end], names, size) if id_end > id_start else size
    return min(at + 1, end), size, with_id, links


@step
def end_of_raw_text(data: np.ndarray, at: int, code: int) -> int:
    at = find(data, at, _LESS)
    while at + 2 < len(data):
        if data[at + 1] == _SLASH and read_name(data[: at + 12], at + 2)[0] == code:
            return at
        at = find(data, at + 1, _LESS)
    return len(data)


@step
def end_of_comment(data: np.ndarray, at: int) -> int:
    """Also ends a doctype or a processing instruction, which need no dashes."""
    dashed = at + 3 < len(data) and data[at + 2] == data[at + 3] == 45
    place = find(data, at + 2, _GREATER)
    while dashed and place < len(data) and not data[place - 1] == data[place - 2] == 45:
        place = find(data, place + 1, _GREATER)
    return min(place + 1, len(data))


@step
def end_of_cdata(data: np.ndarray, at: int) -> int:
    """Where the `]]>` is that ends the CDATA section here. 0 if no whole section starts here."""
    for place in range(len(_CDATA)):
        if at + place >= len(data) or data[at + place] != _CDATA[place]:
            return 0
    for place in range(at + len(_CDATA), len(data) - 2):
        if data[place] == data[place + 1] == 93 and data[place + 2] == _GREATER:
            return place
        # Stopping at the next section keeps the time linear.
        if data[place] == _LESS and data[place + 1] == 33 and data[place + 2] == 91:
            break
    return 0


@step
def read_text(data: np.ndarray, at: int, text: np.ndarray, size: int) -> tuple[int, int, bool]:
    """Adds to `text` up to the next tag. Gives that place, the size, and if a clause ended."""
    start, end, clause = at, len(data), False
    in_word = size > 0 and text[size - 1] != _SPACE
    while at < end:
        # An unsigned index spares numba the check for negative ones.
        byte = data[np.uintp(at)]
        if byte == _LESS and at != start:
            break
        at += 1
        if byte == _AMPERSAND and at + 4 < end and read_name(data[: at + 4], at)[0] == _NBSP:
            byte, at = _SPACE, at + 4 + (data[at + 4] == _SEMICOLON)
        # Without a branch, since the processor cannot guess where words end.
        text[np.uintp(size)] = max(byte, _SPACE)
        size += in_word | (byte > _SPACE)
        in_word = byte > _SPACE
        if not _MAY_END_A_CLAUSE[byte]:
            continue
        if byte in _STOPS:
            clause = clause or at == end or data[at] <= _SPACE or data[at] == _LESS
        elif byte == 0xE3 and at + 1 < end:  # 、 and 。
            clause = clause or (data[at] == 0x80 and data[at + 1] in (0x81, 0x82))
        elif byte == 0xEF and at + 1 < end:  # ！ ， ； and ？
            clause = clause or (data[at] == 0xBC and data[at + 1] in (0x81, 0x8C, 0x9B, 0x9F))
    return at, size, clause
