"""Recognises whole files whose lines are not statements: HTML, YAML, INI, Dockerfiles, CSS, and
C that is mostly comments and directives."""

import re
from itertools import islice

_PAGE = re.compile(r"\ufeff?\s*+<(?:!doctype html|html[ >])", re.I)
# Of a file of settings, only the lines that start at the margin are looked at.
_MARGIN = re.compile(r"^(?![#;]|---|\.\.\.|[\]})]|\{\{)\S[^\n]*", re.M)
_KEY = r"""["']?[a-z_$][\w./-]*+["']?:(?: |\r?$)"""
# Each has what a line at the margin looks like, and a sign that no chat or list has.
_SETTINGS = [
    (re.compile(line), re.compile(sign, re.M))
    for line, sign in (
        (rf"- |{_KEY}", rf"^ ++(?:- )?{_KEY}|^[a-z]++_\w++: "),
        (r"\[[^\n]++(?<=[\]\r])$|[\w.\"-]++ ?=|\"\"\"", r"^\[[\w. :\"-]++\]\r?\n[\w.-]++ ?="),
        (r"[A-Z]{3,11} ", r"^FROM [a-z$-]"),
    )
]
_COMMENT = re.compile(r"/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/")
_BRACED = re.compile(r"(?:\{|^\s*+\}[);,]*+)\s*+$|[)\w\"'%],?;\s*+$|^\s*+(?:#\s*+[a-z]{2,7}\b|//)")
_STYLE = re.compile(r"\{\s*+[a-z-]++ ?:[^{}]{1,2000}+\}")
_PACKAGE = re.compile(r"(?:\s++|(?:#|//)[^\n]*+)*+package [\w.:]++(?: [\d.]++)?;")  # Perl, Java
_HEAD = 20_000


def is_page_or_settings(text: str) -> bool:
    if _PAGE.match(text):
        return True
    if not (first := _MARGIN.search(text, 0, _HEAD)) or "```" in text[:_HEAD]:
        return False
    return any(
        line.match(first[0].lstrip("\ufeff"))
        and sign.search(text)
        and all(line.match(each[0]) for each in _MARGIN.finditer(text, first.end()))
        for line, sign in _SETTINGS
    )


def is_braced(text: str) -> bool:
    head = text[:_HEAD]
    if _PACKAGE.match(head):
        return True
    if "```" in head or not ("{" in head or head.startswith("/*")):
        return False
    rest = _COMMENT.sub("", text) if len(text) <= 10 * _HEAD else _COMMENT.sub("", head)
    if 2 * sum(map(len, _STYLE.findall(rest))) > len(rest):
        return True
    lines = [line[:100] + line[100:][-100:] for line in rest.split("\n") if line.strip()]
    # A fifth of the lines may be others. The search ends at the first one too many.
    others = (line for line in lines if not _BRACED.search(line))
    return bool(lines) and next(islice(others, len(lines) // 5, None), None) is None
