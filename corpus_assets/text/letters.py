"""Counts letters by script, and tells whose the Han characters in a text are."""

import polars as pl
import regex

# One Han character says about as much as this many Latin letters. Chinese technical text is often
# mostly Latin by count, which makes statistical detectors call it English.
HAN_WEIGHT = 4

HAN, KANA, HANGUL = r"\p{Han}", r"[\p{Hiragana}\p{Katakana}]", r"\p{Hangul}"
# The letters of every other script, with the vowel marks of Hindi, Thai and the like.
ALPHABETS = (
    r"[[\p{L}\p{M}]--[\p{Latin}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo}"
    r"\p{Common}\p{Inherited}]]"
)
_HAN_RUN = regex.compile(f"{HAN}+")

# Japanese and Korean attach their endings to Han words. Chinese borrows の as an ornament.
_WITH_ENDING = {
    "japanese": regex.compile(r"(?<!\p{Han})(\p{Han}++)(?!の\P{Hiragana})\p{Hiragana}"),
    "korean": regex.compile(r"(?<!\p{Han})(\p{Han}++)\p{Hangul}"),
}


def count(text: pl.Expr, script: str, shortest: int = 1) -> pl.Expr:
    """The number of a script's letters that stand in runs of at least `shortest`."""
    # Removing whole runs takes far fewer matches than counting each letter.
    without = text.str.replace_all(f"{script}{{{shortest},}}", "")
    return (text.str.len_chars() - without.str.len_chars()).cast(pl.Int64)


def owner_of_han(text: str, han: int, kana: int, hangul: int) -> str:
    """`chinese`, `japanese` or `korean`, given the text's counts of each script."""
    if hangul > han and hangul > kana:
        return "korean"
    if kana > han or (kana * 4 > han and not _is_simplified(text, han)):
        return "japanese"
    for name, letters in (("japanese", kana), ("korean", hangul)):
        if letters and 3 * sum(map(len, _WITH_ENDING[name].findall(text))) >= han:
            return name
    return "chinese"


def _is_simplified(text: str, han: int) -> bool:
    """Whether over a tenth of the Han characters are missing from Japan's character set."""
    return "".join(_HAN_RUN.findall(text)).encode("cp932", "replace").count(b"?") * 10 > han
