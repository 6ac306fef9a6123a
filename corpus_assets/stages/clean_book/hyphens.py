"""Whether a hyphen at a line end splits a word or belongs to it."""

from collections import Counter

import polars as pl

# The vocabulary of a very long book comes from a sample of about this many bytes.
SAMPLE_BYTES = 1_500_000


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These lists decide for a word that occurs nowhere else in the book.
ENDINGS = _words(
    "ing ings ed er ers est ly ness less ment ments tion tions sion able ably ible ful ish ism ist "
    "ity ive ize ous al ance ence ant ent ate age ure ward wards wise hood ship teen ty ties tieth "
    "ter ters ten tend den dent son sons come fare ever self selves ing ry ary ory or es en ic ical"
)
PREFIXES = _words(
    "a al be com con de dis en ex for fore im in inter mis out over per pre pro re sub super trans "
    "un under up with there where here any some every no not can counter circum to an as at the "
    "her his man car par pas mar bar sup sur ad ab ob"
)
COMPOUND_HEADS = _words(
    "self well half non semi quasi cross ill so twenty thirty forty fifty sixty seventy eighty "
    "ninety one two three four five six seven eight nine high low long short single double cast "
    "wrought anglo"
)
COMPOUND_TAILS = _words(
    "shaped known called made sized coloured colored covered looking fashioned minded iron engine "
    "engines pressure power wheel wheels tight five six seven eight nine third thirds fourths"
)
# Words whose hyphen may be left hanging, as in "two- and three-phase".
SUSPENDING = COMPOUND_HEADS | _words("ten eleven twelve right left over under hot cold")
BEFORE_AND = _words(
    "thous comm dem rem err brig oper multiplic integr radic vi husb isl exp reprim lig garl"
)


def vocabulary(texts: pl.Series, halves: list[str]) -> Counter[str]:
    """Counts of the book's words in lower case, without the halves of split ones."""
    every = int(texts.str.len_bytes().sum()) // SAMPLE_BYTES + 1
    sample = texts.gather_every(every).str.head(SAMPLE_BYTES)
    word = pl.col("word")
    counts = (
        sample.str.split(" ")
        .explode()
        .alias("word")
        .value_counts()
        .group_by(word.str.strip_chars(".,;:!?\"'()[]_*“”‘’").str.to_lowercase())
        .agg(pl.col("count").sum())
    )
    found = Counter(dict(zip(counts["word"].to_list(), counts["count"].to_list(), strict=True)))
    found.subtract(Counter(" ".join(halves[::every]).lower().split()))
    return found


def joint(head: str, tail: str, words: Counter[str]) -> str:
    """What stands between the two halves: nothing, a hyphen, or a hyphen and a space."""
    first, second = head.lower(), tail.lower()
    fused, hyphenated = _count(first + second, words), _count(f"{first}-{second}", words)
    if fused or hyphenated:
        return "-" if hyphenated > fused else ""
    # Only the parts next to the break count in "mother-in-" and "law".
    chained = "-" in first or "-" in second
    first, second = first.rpartition("-")[2], second.partition("-")[0]
    if chained and words[first + second] > 0:
        return ""
    is_word = first in COMPOUND_HEADS or (len(first) > 2 and words[first] > 0)
    if (tail == "and" and first not in BEFORE_AND) or (tail == "or" and first in SUSPENDING):
        return "- "
    if tail[0].isupper() and not head.isupper():
        return "-"
    if len(first) == 1 and first not in "aeiou":
        return "-"
    if chained and {first, second} & {"in", "of", "to", "and", "the", "by"}:
        return "-"
    if second in ENDINGS or (first in PREFIXES and second not in COMPOUND_TAILS):
        return ""
    if first in COMPOUND_HEADS and len(first) > 2 and len(second) > 3:
        return "-"
    if len(first) > 2 and second in COMPOUND_TAILS:
        return "-"
    return "-" if is_word and len(second) > 2 and words[second] > 0 else ""


def lost_hyphen(head: str, tail: str, words: Counter[str]) -> bool:
    """Whether two pieces are one word, although no hyphen says so."""
    first = head.lower()
    return words[first + tail] > 0 and (words[first] <= 0 or words[tail] <= 0 or tail in ENDINGS)


def _count(word: str, words: Counter[str]) -> int:
    other = word[:-1] if word.endswith("s") else f"{word}s"
    return max(words.get(word, 0), 0) + max(words.get(other, 0), 0)
