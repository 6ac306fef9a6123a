"""Hides details that are broken over lines. `redact` does not see them, but a cleaner may join the
lines first, and the text as it was read would then give away what the result masks."""

import re

import polars as pl

from corpus_assets.text.personal import masked
from corpus_assets.text.personal.cues import LEAD

HIDDEN = "[…]"
HYPHEN = "[-‐¬\u00ad]"
# After a blank line, a page's number and running head may stand between the halves.
PAGE_END = r"(?:[ \t\r]*\n){2,4}(?:[^\n@]{0,80}\n){0,6}?"
BREAK = rf"{HYPHEN}(?:{PAGE_END}|[ \t\r]*\n)[ \t]*"
LOCAL, DOMAIN = "[A-Za-z0-9._%+-]", "[A-Za-z0-9.-]"
ENDING = rf"{DOMAIN}{{0,80}}\.[A-Za-z]{{2,24}}"
ADDRESS = re.compile(
    rf"(?<!{LOCAL})(?:{LOCAL}{{1,64}}{BREAK}){{0,2}}{LOCAL}{{0,64}}@"
    rf"(?:{DOMAIN}{{0,80}}{BREAK}){{0,2}}"
    rf"(?:{ENDING}|{DOMAIN}{{0,80}}[ \t\r]*\n{ENDING}|(?<=\n)[a-z]{{1,24}})"
)
NUMBER = re.compile(r"(?<!\d)\+?\(?\d(?:[ ().-]{0,2}(?:\r?\n *\(?)?\d){6,19}[Xx]?")
# Rough patterns that polars tests first.
NEAR_ADDRESS = (
    rf"@{DOMAIN}*[‐¬\u00ad]?[ \t\r]*\n|{HYPHEN}[ \t\r]*\n(?:[^\n]*\n){{0,9}}[ \t]*{LOCAL}*@"
)
NEAR_NUMBER = r"[0-9][ ().-]{0,2}\r?\n *\(?[0-9]"


def without_broken(texts: pl.Series) -> pl.Series:
    """The texts with `HIDDEN` for each such detail."""
    for gate, hide in ((NEAR_ADDRESS, _without_addresses), (NEAR_NUMBER, _without_numbers)):
        if len(rows := texts.str.contains(gate).fill_null(False).arg_true()):
            hidden = pl.Series(hide(texts.gather(rows).to_list()), dtype=pl.String)
            texts = texts.clone().scatter(rows, hidden)
    return texts


def _without_addresses(texts: list[str]) -> list[str]:
    return [ADDRESS.sub(lambda m: HIDDEN if "\n" in m[0] else m[0], text) for text in texts]


def _without_numbers(texts: list[str]) -> list[str]:
    """Most figures on two lines are a table's, so one is hidden only if joining them masks more."""
    found = [(n, m) for n, text in enumerate(texts) for m in NUMBER.finditer(text) if "\n" in m[0]]
    apart = pl.Series(
        [m.string[max(0, m.start() - LEAD) : m.end() + LEAD] for _, m in found], dtype=pl.String
    )
    joined = apart.str.replace_all(r"-\r?\n *", "-").str.replace_all(r" *\r?\n *", " ")
    digits = [masked(each).str.count_matches("[0-9]") for each in (apart, joined)]
    for (n, match), masks_more in reversed(list(zip(found, digits[1] < digits[0], strict=True))):
        if masks_more:
            texts[n] = texts[n][: match.start()] + HIDDEN + texts[n][match.end() :]
    return texts
