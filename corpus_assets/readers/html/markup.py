"""The scanner's steps within one tag or one run of text. They work on UTF-8 bytes."""

import numpy as np
from numba import njit

from corpus_assets.readers.html.tags import code_of

_NAMING = tuple(code_of(name) for name in ("class", "role", "itemprop"))
_ID, _ROLE, _MAIN = code_of("id"), code_of("role"), code_of("main")
_ITEMTYPE = code_of("itemtype")
_STYLE, _HREF, _NBSP = code_of("style"), code_of("href"), code_of("nbsp")
_HIDING = code_of("lay:none"), code_of("y:hidden")
_HIDDEN = np.frombuffer(b"| displaynone ", np.uint8)
_ROLE_MAIN = np.frombuffer(b"| rolemain ", np.uint8)
_CDATA = np.frombuffer(b"<![CDATA[", np.uint8)
_SPACE, _BAR, _LESS, _GREATER, _SLASH, _EQUALS, _SEMICOLON, _AMPERSAND = b" |<>/=;&"
_STRIDE = np.uintp(32)
_QUOTES = tuple(b"\"'")
_STOPS = tuple(b".,!?;")
# Brackets and colons are in classes that only set a style, such as "lg:mt-[--nav-height]".
_STYLING = tuple(b"[:")


@njit(inline="always")
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@njit(inline="always")
def _with_letter(code: int, byte: int) -> int:
    return (code & 0xFFFFFFFFFFFFFF) << 8 | (byte | 32) & 127


@njit(inline="always")
def _find(data: np.ndarray, at: int, byte: int) -> int:
    # An unsigned index spares numba the check for negative ones.
    start, end = np.uintp(at), np.uintp(len(data))
    # Scripts are long. A loop without an exit lets the processor compare many bytes at once.
    while start + _STRIDE <= end:
        found = False
        for offset in range(_STRIDE):
            found |= data[start + offset] == byte
        if found:
            break
        start += _STRIDE
    for place in range(start, end):
        if data[place] == byte:
            return int(np.intp(place))
    return len(data)


@njit(inline="always")
def read_name(data: np.ndarray, at: int) -> tuple[int, int]:
    """The code of the tag's or attribute's name that starts here, and where it ends."""
    code = 0
    while at < len(data) and data[at] > _SPACE and data[at] not in (_GREATER, _SLASH, _EQUALS):
        code = _with_letter(code, data[at])
        at += 1
    return code, at


@njit(cache=True)
def _write_words(value: np.ndarray, names: np.ndarray, size: int) -> int:
    """Writes `mainNav top-2` as `| main nav | top `."""
    start, previous, skipping = size, _SPACE, False
    for byte in value:
        if byte <= _SPACE:
            start, skipping = size, False
        elif byte in _STYLING:
            size, skipping = start, True
        elif is_letter(byte) and not skipping:
            if size == start:
                names[size], names[size + 1] = _BAR, _SPACE
                size += 2
            elif is_letter(previous) and (byte >= 97 or previous < 97):
                size -= 1
            names[size], names[size + 1] = byte | 32, _SPACE
            size += 2
        previous = byte
    return size


@njit(cache=True)
def _hides(style: np.ndarray) -> bool:
    code = 0
    for byte in style:
        if byte > _SPACE:
            code = _with_letter(code, byte)
            if code in _HIDING:
                return True
    return False


@njit(cache=True)
def _is_main(role: np.ndarray) -> bool:
    code = 0
    for byte in role:
        if is_letter(byte):
            code = _with_letter(code, byte)
    return code == _MAIN


@njit(cache=True)
def read_attributes(
    data: np.ndarray, at: int, names: np.ndarray, size: int
) -> tuple[int, int, int, bool]:
    """Adds the element's names to `names`, with its id last.

    Gives the tag's end, where the id starts, the size of the names, and if the element links.
    """
    end, links = len(data), False
    id_start = id_end = at
    while at < end and data[at] != _GREATER:
        code, after = read_name(data, at)
        at = max(after, at + 1)
        while at < end and data[at] <= _SPACE:
            at += 1
        if at == end or data[at] != _EQUALS:
            continue
        at += 1
        while at < end and data[at] <= _SPACE:
            at += 1
        start = at
        if at < end and data[at] in _QUOTES:
            at = min(_find(data, at + 1, data[at]) + 1, end)
        else:
            while at < end and data[at] > _SPACE and data[at] != _GREATER:
                at += 1
        links = links or code == _HREF
        if code == _ID:
            id_start, id_end = start, at
        elif code == _ROLE and _is_main(data[start:at]):
            names[size : size + len(_ROLE_MAIN)] = _ROLE_MAIN
            size += len(_ROLE_MAIN)
        elif code in _NAMING:
            size = _write_words(data[start:at], names, size)
        elif code == _ITEMTYPE:
            size = _write_words(data[start + len("'https:") : at], names, size)
        elif code == _STYLE and _hides(data[start:at]):
            names[size : size + len(_HIDDEN)] = _HIDDEN
            size += len(_HIDDEN)
    with_id = _write_words(data[id_start:id_end], names, size) if id_end > id_start else size
    return min(at + 1, end), size, with_id, links


@njit(cache=True)
def end_of_raw_text(data: np.ndarray, at: int, code: int) -> int:
    at = _find(data, at, _LESS)
    while at + 2 < len(data):
        if data[at + 1] == _SLASH and read_name(data[: at + 12], at + 2)[0] == code:
            return at
        at = _find(data, at + 1, _LESS)
    return len(data)


@njit(cache=True)
def end_of_comment(data: np.ndarray, at: int) -> int:
    """Also ends a doctype or a processing instruction, which need no dashes."""
    dashed = at + 3 < len(data) and data[at + 2] == data[at + 3] == 45
    for place in range(at + 2, len(data)):
        if data[place] == _GREATER and (not dashed or data[place - 1] == data[place - 2] == 45):
            return place + 1
    return len(data)


@njit(cache=True)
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


@njit(cache=True)
def read_text(data: np.ndarray, at: int, text: np.ndarray, size: int) -> tuple[int, int, bool]:
    """Adds to `text` up to the next tag. Gives that place, the size, and if a clause ended."""
    start, end, clause = at, len(data), False
    while at < end and (data[at] != _LESS or at == start):
        byte = data[at]
        at += 1
        if byte == _AMPERSAND and at + 4 < end and read_name(data[: at + 4], at)[0] == _NBSP:
            byte, at = _SPACE, at + 4 + (data[at + 4] == _SEMICOLON)
        if byte > _SPACE:
            text[size] = byte
            size += 1
        elif size and text[size - 1] != _SPACE:
            text[size] = _SPACE
            size += 1
        if byte in _STOPS:
            clause = clause or at == end or data[at] <= _SPACE or data[at] == _LESS
        elif byte == 0xE3 and at + 1 < end:  # 、 and 。
            clause = clause or (data[at] == 0x80 and data[at + 1] in (0x81, 0x82))
        elif byte == 0xEF and at + 1 < end:  # ！ ， ； and ？
            clause = clause or (data[at] == 0xBC and data[at + 1] in (0x81, 0x8C, 0x9B, 0x9F))
    return at, size, clause
