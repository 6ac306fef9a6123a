"""Tells which language a text is in: by its script, and within a script by CLD2."""

import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl
import pycld2

from corpus_assets.core.languages import LANGUAGES, PRESUMED, language_named
from corpus_assets.text.protected import prose_of

EXCERPT = 4000
PROSE = 20_000  # the start of a text, in which an excerpt's worth of prose is looked for
# One Han character says about as much as this many Latin letters. Chinese technical text is often
# mostly Latin by count, which makes statistical detectors call it English.
HAN_WEIGHT = 4
TECHNICAL = re.compile(r"[`$\\{=]|://")
KANA = r"[\p{Hiragana}\p{Katakana}]"

# A long text is judged on this many excerpts, spread evenly from its start to its end.
SAMPLES, SAMPLE_CHARS = 12, 500
# Detectors only guess on fewer letters than this. A Han character counts as `HAN_WEIGHT` letters.
FEWEST_LETTERS = 40


def detect(texts: pl.Series) -> pl.Series:
    """The name of one of `LANGUAGES`, `other`, or null for a text without letters."""
    found = _detected(texts)
    # Addresses, code and formulas are in Latin letters whatever the language around them.
    doubtful = (found != _written_in("Han")) & texts.str.head(PROSE).str.contains(r"\p{Han}")
    if not len(rows := doubtful.fill_null(False).arg_true()):
        return found
    again = _detected(_prose(texts.gather(rows)))
    return found.scatter(rows, again.fill_null(found.gather(rows)))


def _prose(texts: pl.Series) -> pl.Series:
    return pl.Series(
        [" ".join(prose_of(each).split()) for each in texts.str.head(PROSE)], dtype=pl.String
    )


def _detected(texts: pl.Series) -> pl.Series:
    text = pl.col("text")
    han, latin, kana, letters = (
        text.str.count_matches(pattern) for pattern in (r"\p{Han}", r"\p{Latin}", KANA, r"\p{L}")
    )
    rest = letters.cast(pl.Int64) - han - latin
    found = (
        texts.str.head(EXCERPT)
        .fill_null("")
        .to_frame("text")
        .with_columns(
            script=pl.when(letters == 0)
            .then(None)
            .when((kana * 4 > han) & (kana * 4 > latin) | (rest > han + latin))
            .then(pl.lit("other"))
            .when(han * HAN_WEIGHT >= latin)
            .then(pl.lit("Han"))
            .otherwise(pl.lit("Latin"))
        )
        # CLD2 refuses control characters and non-characters.
        .with_columns(text.str.replace_all(r"\p{C}", " "))
    )
    languages = [script and _language(excerpt, script) for excerpt, script in found.iter_rows()]
    return pl.Series("language", languages, pl.String)


def _language(excerpt: str, script: str) -> str:
    by_han = _written_in("Han")
    if script == "Han":
        return by_han
    found = _by_cld2(excerpt)
    likeliest = next(iter(found), None)
    # CLD2 may answer Chinese for a text that only quotes some Han characters.
    if script == "Latin" and (likeliest in (None, by_han) or found.get(PRESUMED, 0) >= 0.2):
        return PRESUMED
    row = LANGUAGES.get(likeliest or "")
    in_its_script = row and row.script != "Han" and (row.script == "Latin") == (script == "Latin")
    return row.name if row and in_its_script else "other"


def _written_in(script: str) -> str:
    return next(name for name, row in LANGUAGES.items() if row.script == script)


def _by_cld2(excerpt: str) -> dict[str, float]:
    """Up to three languages and their shares, the largest first. Empty if CLD2 is unsure."""
    reliable, _, found = pycld2.detect(excerpt, isPlainText=True)
    if not reliable or found[0][1] == "un":
        return {}
    return {
        language_named(code) or name.lower().replace("_", " "): percent / 100
        for name, code, percent, _ in found
        if code != "un" and percent
    }


def shares(texts: pl.Series, expected: str) -> Iterator[dict[str, float]]:
    """Each text's languages, with their shares of the part that can be identified. Empty if that
    part is too short.

    Chinese, Japanese and Korean are identified by their scripts, and other languages by CLD2.
    """
    text, rest = pl.col("text"), pl.col("rest")
    scripts = {"han": r"\p{Han}", "kana": KANA, "hangul": r"\p{Hangul}"}
    table = pl.DataFrame({"text": [_sample(each or "") for each in texts]}, {"text": pl.String})
    table = table.select(
        **{name: _letters(text, script) for name, script in scripts.items()},
        rest=text.str.replace_all(rf"[{''.join(scripts.values())}\p{{C}}]+", " "),
    ).with_columns(letters=_letters(rest, r"\p{L}"), latin=_letters(rest, r"\p{Latin}"))
    for han, kana, hangul, others, letters, latin in table.iter_rows():
        amounts: dict[str, float] = defaultdict(float)
        if letters >= FEWEST_LETTERS:
            amounts |= {name: share * letters for name, share in _by_cld2(others).items()}
        if sum(amounts.values()) + (han + kana + hangul) * HAN_WEIGHT < FEWEST_LETTERS:
            yield {}
            continue
        if latin * 2 > letters:
            weight = LANGUAGES[expected].latin_weight
            amounts |= {name: amount * weight for name, amount in amounts.items()}
        # Japanese and Korean write with Han characters too.
        owner = "japanese" if kana * 4 > han else "korean" if hangul > han else _written_in("Han")
        for name, count in ((owner, han), ("japanese", kana), ("korean", hangul)):
            amounts[name] += count * HAN_WEIGHT
        total = sum(amounts.values())
        yield {name: amount / total for name, amount in amounts.items() if amount}


def _letters(text: pl.Expr, script: str) -> pl.Expr:
    # Removing whole runs takes far fewer matches than counting each letter.
    return text.str.len_chars() - text.str.replace_all(f"{script}+", "").str.len_chars()


def _sample(text: str) -> str:
    if TECHNICAL.search(text):
        text = prose_of(text)
    if len(text) <= SAMPLES * SAMPLE_CHARS:
        return text
    starts = (n * (len(text) - SAMPLE_CHARS) // (SAMPLES - 1) for n in range(SAMPLES))
    return " ".join(text[start : start + SAMPLE_CHARS] for start in starts)
