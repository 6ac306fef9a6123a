"""Decodes a web page. What a page says of its charset is believed only if the bytes agree."""

import codecs
import re
from collections.abc import Iterator

import webencodings
from resiliparse.parse.encoding import detect_encoding

from corpus_assets.core.reader import Problem, unreadable

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_IN_HEADER = re.compile(r"(?i)charset\s*=\s*[\"']?\s*([\w:.-]+)")
_IN_PAGE = re.compile(
    rb"(?i)<!--.{0,2000}?-->"
    rb"|<(?:meta[^<>]{0,500}?charset|\?xml[^<>]{0,100}?encoding)\s*=\s*[\"']?\s*([\w:.-]+)",
    re.DOTALL,
)
# Browsers look at the first 1,024 bytes, but many pages put their scripts first.
_DECLARATION_REACH = 16_384
# Python's codecs of these names lack characters that browsers have.
_WIDER = {
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "big5": "cp950",
    "big5hkscs": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "iso8859-1": "cp1252",
}
_MULTI_BYTE = ("gb18030", "cp950", "cp932", "cp949", "euc_jp")
# The detector sometimes confuses two of those when it has fewer bytes outside ASCII than this.
_ENOUGH_TO_OVERRULE = 100
# Up to this share of the characters outside ASCII may be bad. A wrong codec spoils far more.
_MAX_BAD_SHARE = 0.02
# Other scripts read as Western European give long runs of accented letters and signs.
_GARBLED = re.compile("[\x80-\x9f\xa1-\xffŒœŠšŸŽžƒˆ˜†‡‰‹›€™\ufffd]{4,}")
_KANA = re.compile("[ぁ-ん]")


def _as_browsers_do(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    bad = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and bad[0] == 0x80:
        return "€", error.start + 1
    if error.encoding == "cp950" and (rare := bad.decode("big5hkscs", "ignore")) > "\x7f":
        return rare, error.start + 2
    return "\ufffd", error.end


codecs.register_error("corpus_assets.html", _as_browsers_do)


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    try:
        known = encoding and encoding.name != "replacement"
        name = codecs.lookup(encoding.codec_info.name if known else label).name
        # Python also has codecs that are not charsets, such as "hex". This refuses them.
        b"a".decode(name, "replace")
    except (LookupError, UnicodeError):
        return None
    return _WIDER.get(name, name)


def _declared(body: bytes, content_type: str | None) -> Iterator[str]:
    if (found := _IN_HEADER.search(content_type or "")) and (codec := _codec(found[1])):
        yield codec
    for label in _IN_PAGE.findall(body, 0, _DECLARATION_REACH):
        if label and (codec := _codec(label.decode())):
            yield codec


def _outside_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _is_garbled(text: str, at_least: int) -> bool:
    runs = [run for run in _GARBLED.findall(text) if len(set(run)) > 2 or "\ufffd" in run]
    return sum(map(len, runs)) > max(at_least, _outside_ascii(text) / 2)


def _read(body: bytes, codec: str, strays: int = 0) -> str | None:
    """The text, or None if it is not of this codec. `strays` more bytes than usual may be bad."""
    if codec.startswith(("utf-16", "utf-32")) and b"\0" not in body:
        return None
    try:
        # An incremental decoder holds back a last character that was cut.
        text = codecs.getincrementaldecoder(codec)("corpus_assets.html").decode(body)
    except UnicodeError:
        return None
    if "\ufffd" in text:
        bad = text.count("\ufffd") - body.count("\ufffd".encode())
        good = _outside_ascii(text) - bad
        # One lost byte can spoil two characters.
        if bad > strays + good * _MAX_BAD_SHARE + 2 * (good > 3 * bad):
            return None
    is_single_byte = codec not in _MULTI_BYTE and not codec.startswith("utf")
    return None if is_single_byte and _is_garbled(text, 3) else text


def _candidates(body: bytes, stated: list[str]) -> Iterator[str]:
    """The codecs to try on a page that is not UTF-8, the likeliest first."""
    # The detector is reliable for Chinese, Japanese and Korean, but not among the alphabets.
    detected = detect_encoding(body, html5_compatible=False)
    guess = _codec(detected or "cp1252")
    if guess in ("euc_jp", "cp932") and not _KANA.search(body.decode(guess, "ignore")):
        guess = None
    high = _outside_ascii(body.decode("latin-1"))
    if guess in _MULTI_BYTE and high >= _ENOUGH_TO_OVERRULE:
        yield guess
    # Any bytes are valid in a single-byte charset, and servers name one by default.
    yield from (codec for codec in stated if codec in _MULTI_BYTE and guess != "cp1252")
    if guess in _MULTI_BYTE:
        yield guess
    yield from stated
    # Browsers end with this one. In Western European text few letters have an accent.
    if guess == "cp1252" and high < len(body) * 0.1:
        yield guess


def decoded(body: bytes, content_type: str | None, fallback: str) -> str | Problem:
    """`content_type` is the HTTP header, and `fallback` the charset of a page that names none."""
    for mark, codec in _MARKS.items():
        if body.startswith(mark):
            body = body.removeprefix(mark)
            if (text := _read(body, codec)) is not None:
                return text
    # Other charsets are hardly ever valid UTF-8, and a page saved again keeps its old declaration.
    text = _read(body, "utf-8")
    if text is not None and not text.isascii():
        if (body.count(b"\xc3") > 50 or "\ufffd" in text) and _is_garbled(text, 100):
            return unreadable("the page was garbled before it was saved, so no `encoding` fits it")
        return text
    stated = [*_declared(body, content_type), _codec(fallback) or "utf-8"]
    for codec in stated if body.isascii() else _candidates(body, stated):
        if (text := _read(body, codec)) is not None:
            return text
    if (text := _read(body, "utf-8", 1 + len(body) // 1000)) and "\ufffd" * 3 not in text:
        return text
    names = " or ".join(dict.fromkeys(stated))
    return unreadable(
        f"the page is garbled when read as {names}; name its charset in the source's `encoding`"
    )
