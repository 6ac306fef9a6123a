"""Folds variant spellings together: traditional Chinese to simplified, wide marks to narrow."""

from functools import cache

import opencc
import polars as pl

# Replacements that OpenCC and NFKC do not make. 著 is folded to 着 because simplified text has
# both where traditional text has only 著.
ALIKE = dict(zip("著「」『』“”‘’。、【】", '着""""""\'\'.,[]', strict=True))


@cache
def _table() -> dict[str, str]:
    """A table of single characters, so that a text is folded the same way wherever it is cut."""
    han = [chr(point) for point in range(0x3400, 0xA000)]
    simplified = han
    # `tw2s` covers Taiwan's variants too. `t2s` follows, as a few results are still traditional.
    for standard in ("tw2s", "t2s"):
        simplified = opencc.OpenCC(standard).convert("\n".join(simplified)).split("\n")
    return {old: new for old, new in zip(han, simplified, strict=True) if old != new} | ALIKE


def folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.replace_many(_table())
