"""Finds e-mail addresses, also as Markdown, HTML and links escape them."""

import re
from collections.abc import Iterator

from corpus_assets.text.personal.cues import Span

AT = r"(?:@|%(?:25)?40|&#0{0,3}64;|&#[xX]0{0,3}40;|&commat;|\\u0040)"
DOT = r"(?:\\?\.|&#0{0,3}46;|%2[Ee])"
DOMAIN = re.compile(
    rf"\\?{AT}((?:[A-Za-z0-9](?:[A-Za-z0-9-]|\\-){{0,62}}+{DOT}){{1,8}})([A-Za-z]{{2,24}})"
)
# These two read backwards from the `@`. Authors of a paper share a domain: {ann, bob}@example.org.
LOCAL = re.compile(r"(?:[A-Za-z0-9À-ÖØ-öø-ɏ%]|[_+-]\\?|[.']\\?(?=[A-Za-z0-9_])){1,64}")
SEVERAL = re.compile(r"\}\\?(?:[\w.+ \\-]{1,40}+[,;|]){1,20}[\w.+ \\-]{1,40}+\{\\?", re.A)
# Files and systemd's units look like addresses: logo@2x.png, getty@tty1.service.
EXTENSIONS = {"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "css", "mjs"}
EXTENSIONS |= {"service", "socket", "timer", "target", "mount", "slice"}
USUAL_ENDING = re.compile(
    "[a-z]{2}|com|org|net|edu|gov|mil|int|info|biz|name|pro|dev|app|xyz|top|vip|tech|email", re.I
)
# `@` multiplies matrices: y = W@x.flatten().
ASSIGNS = re.compile(r"(?:\S [-+*/]?= |\breturn |\w\()[^\"'<]{0,60}\Z")
# After a cue, an address may be spelt so that crawlers miss it: 邮箱：li#example。com.
CUE = "邮箱|郵箱|邮件|[Ee]-?[Mm]ail"
DISGUISED = re.compile(
    rf"(?:{CUE})(?:地址)?[ :为是]{{1,4}}([\w.+-]{{1,64}}+ ?(?:[@#]|[\[(]at[\])]) ?"
    r"(?:[\w-]{1,63}+[.。]){1,4}(?:com|cn|net|org|edu)\b)",
    re.A,
)


def disguised_emails(text: str) -> Iterator[Span]:
    return (match.span(1) for match in DISGUISED.finditer(text))


def emails(text: str) -> Iterator[Span]:
    for domain in DOMAIN.finditer(text):
        at, end, ending = domain.start(), domain.end(), domain[2]
        backwards = text[max(0, at - 400) : at][::-1]
        if not (local := SEVERAL.match(backwards) or LOCAL.match(backwards)):
            continue
        start, labels = at - local.end(), domain[1].split(".")[:-1]
        # A page may lose the space before the next sentence.
        if len(labels) > 1 and ending.istitle() and labels[-1] in ("com", "org", "net", "cn"):
            end, ending = domain.end(1) - 1, labels[-1]
        if ending.lower() not in EXTENSIONS and not _is_product(text, start, end, ending, labels):
            yield start, end


def _is_product(text: str, start: int, end: int, ending: str, labels: list[str]) -> bool:
    is_called = text[end : end + 1] == "(" or text[end : end + 1] == "_"
    in_code = ASSIGNS.search(text[max(0, start - 80) : start])
    if USUAL_ENDING.fullmatch(ending):
        return len(ending) == 2 and bool(in_code) and (is_called or labels in (["np"], ["self"]))
    return is_called or bool(in_code) or labels[:1] == ["self"] or text[start + 1] == "@"
