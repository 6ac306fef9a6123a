"""Undoes the ways in which a page or a test set may escape or typeset an item."""

import html
import re

import polars as pl

ESCAPED = r"&(?:#\d+|#[xX][0-9a-fA-F]+|[a-zA-Z]+);|\\u[0-9a-fA-F]{4}"
# Commands that stand for a symbol or a style. Symbols do not count, so these must not either.
COMMANDS = (
    "[dtc]?frac|left|right|[bB]igg?|displaystyle|text(?:bf|it|rm)?|math(?:rm|bf|it|bb)|operatorname"
    "|boxed|q?quad|[lc]?dots|cdot|times|div|pm|[lg]eq?(?:slant)?|[lg]t|neq?|sqrt|circ|infty|approx"
)
MARKUP = (
    rf"\\+(?:{COMMANDS})(?-u:\b)|\\+[nrt]"
    r"|</?(?:p|br|b|i|u|em|strong|span|div|li|ul|ol|su[bp]|code|pre|td|tr)(?: [a-z]+=[^<>]*| ?/)?>"
)
# A page may have lost its backslashes, so the commonest commands go from the reduced text too.
BARE_COMMANDS = "frac|sqrt|cdots?|ldots|left|right"


def plainly(texts: pl.Series) -> pl.Series:
    texts = texts.fill_null("")
    if len(rows := texts.str.contains(ESCAPED).arg_true()):
        texts = texts.clone().scatter(rows, [_unescaped(text) for text in texts.gather(rows)])
    return texts.str.replace_all(MARKUP, " ")


def _unescaped(text: str) -> str:
    # Halves of surrogate pairs are left as they are spelt.
    text = re.sub(r"\\+u(?![dD][89a-fA-F])([0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)), text)
    return html.unescape(html.unescape(text))
