"""Tells Chinese from English, and both from other languages."""

import polars as pl
import pycld2

EXCERPT = 4000
# One Han character says about as much as this many Latin letters. Chinese technical text is often
# mostly Latin by count, which makes statistical detectors call it English.
HAN_WEIGHT = 4


def detect(texts: pl.Series) -> pl.Series:
    """`chinese`, `english`, `other`, or null for a text without letters."""
    text = pl.col("text")
    han, latin, kana, letters = (
        text.str.count_matches(pattern)
        for pattern in (r"\p{Han}", r"\p{Latin}", r"[\p{Hiragana}\p{Katakana}]", r"\p{L}")
    )
    rest = letters.cast(pl.Int64) - han - latin
    found = (
        texts.str.head(EXCERPT)
        .fill_null("")
        .to_frame("text")
        .with_columns(
            language=pl.when(letters == 0)
            .then(None)
            .when((kana * 4 > han) & (kana * 4 > latin) | (rest > han + latin))
            .then(pl.lit("other"))
            .when(han * HAN_WEIGHT >= latin)
            .then(pl.lit("chinese"))
            .otherwise(pl.lit("english"))
        )
        # CLD2 refuses control characters and non-characters.
        .with_columns(text.str.replace_all(r"\p{C}", " "))
    )
    languages = [
        "other" if language == "english" and _surely_not_english(excerpt) else language
        for excerpt, language in found.iter_rows()
    ]
    return pl.Series("language", languages, pl.String)


def _surely_not_english(excerpt: str) -> bool:
    reliable, _, found = pycld2.detect(excerpt, isPlainText=True)
    shares = {code: percent for _, code, percent, _ in found}
    return reliable and shares.get("en", 0) < 20 and found[0][1] not in ("un", "zh", "zh-Hant")
