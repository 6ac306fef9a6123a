"""Writes the forms of one text alike: traditional as simplified, and wide marks as narrow."""

from functools import cache

import opencc
import polars as pl

# Besides what OpenCC and NFKC do. Simplified text has both 著 and 着 where traditional has 著.
ALIKE = dict(zip("著「」『』“”‘’。、【】", '着""""""\'\'.,[]', strict=True))


@cache
def _table() -> dict[str, str]:
    """Character by character, so that a text is folded the same wherever it is cut."""
    han = [chr(point) for point in range(0x3400, 0xA000)]
    simplified = han
    # Taiwan's variants too. Twice, since a few results are traditional forms themselves.
    for standard in ("tw2s", "t2s"):
        simplified = opencc.OpenCC(standard).convert("\n".join(simplified)).split("\n")
    return {old: new for old, new in zip(han, simplified, strict=True) if old != new} | ALIKE


def folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.replace_many(_table())
