"""Folds variant spellings together: traditional Chinese to simplified, wide marks to narrow."""

from functools import cache

import opencc
import polars as pl

# Replacements that OpenCC and NFKC do not make. 著 is folded to 着 because simplified text has
# both where traditional text has only 著.
ALIKE = dict(zip("著「」『』“”‘’。、【】", '着""""""\'\'.,[]', strict=True))
HAN = "".join(map(chr, range(0x3400, 0xA000)))
# NFKC may combine these with the character before, so a text that has one is normalised as a whole.
# They are marks, and the vowels and finals of Korean and Kirat Rai.
JOINS_THE_LAST = r"^[\p{M}\u1160-\u11ff\U00016d67]"

# PDFs often have these radicals in place of the characters. NFKC folds only the Kangxi ones.
RADICALS = dict(
    zip(
        "⺎⺏⺐⺒⺓⺛⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲",
        "兀尣尢巳幺旡民虎西见角贝车长长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龟亀",
        strict=True,
    )
)


@cache
def _simplified() -> dict[str, str]:
    """A table of single characters, so that a text is folded the same way wherever it is cut."""
    chars = list(HAN)
    # `tw2s` covers Taiwan's variants too. `t2s` follows, as a few results are still traditional.
    for standard in ("tw2s", "t2s"):
        chars = opencc.OpenCC(standard).convert("\n".join(chars)).split("\n")
    return {old: new for old, new in zip(HAN, chars, strict=True) if old != new}


@cache
def han_variants() -> dict[str, str]:
    hong_kong = dict(
        zip(HAN, opencc.OpenCC("hk2s").convert("\n".join(HAN)).split("\n"), strict=True)
    )
    once = {old: new for old, new in hong_kong.items() if old != new}
    once |= _simplified() | RADICALS | {"著": ALIKE["著"]}
    # 麼 becomes 么, which in Taiwan stands for 幺. Both have to end as the same character.
    twice = {old: once.get(new, new) for old, new in once.items()}
    return {old: min(new, twice.get(new, new)) for old, new in twice.items()}


def folded(texts: pl.Series) -> pl.Series:
    """NFKC, and then simplified characters and `ALIKE`."""
    from corpus_assets.text.by_character import replaced

    plain = replaced(texts, _each_folded)
    if len(rows := (plain.is_null() & texts.is_not_null()).arg_true()):
        whole = texts.gather(rows).str.normalize("NFKC")
        plain = plain.scatter(rows, replaced(whole, _each_alike))
    return plain


def _each_folded(characters: pl.Series) -> pl.Series:
    joins = characters.str.normalize("NFKD").str.contains(JOINS_THE_LAST)
    return _each_alike(characters.str.normalize("NFKC")).set(joins, None)


def _each_alike(characters: pl.Series) -> pl.Series:
    table = _to_alike()
    return pl.Series([each.translate(table) for each in characters.to_list()], dtype=pl.String)


@cache
def _to_alike() -> dict[int, str]:
    return str.maketrans(_simplified() | ALIKE)


@cache
def _to_simplified() -> dict[int, str]:
    return str.maketrans(_simplified())


def simplified(text: str) -> str:
    return text.translate(_to_simplified())
