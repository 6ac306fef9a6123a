"""How much of a text is OCR noise."""

import polars as pl

from corpus_assets.stages.clean_book.lines import Lines

SAMPLE_LINES = 300
SAMPLE_CHARS = 40_000

# Rows of tables, LaTeX, tidy equations and scripts without spaces never count as noise.
SOUND_LINE = (
    r"^\|.*\|$|^\+[-=+]+$|\\[a-z]{3,}[{_^ (]|^\$.*\$$|</?t[dr]>|[\p{Han}\p{Hiragana}\p{Thai}]{4}"
    r"|^[\w\s.,;'′()\[\]{}+\-−–*/^×÷·√∫∑∂∞±<>≤≥²³½!|]+"
    r"(?: = [\w\s.,;'′()\[\]{}+\-−–*/^×÷·√∫∑∂∞±²³½!|]+)+$"
)
WORD = r"(?:\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}+|[\p{Lo}\p{M}]+)"
TERM = (
    r"[(\[]*(?:\d+(?:[.,:]\d+)*[A-Za-z\p{Greek}]{0,2}|[A-Za-z\p{Greek}]{1,3}\d?)['′]*\p{No}*[)\]]*"
)
FORMULA = r"(?:[A-Z][a-z]?[\d₀-₉]*)+"
SOUND_WORD = (
    rf"""^["'“‘(\[_*$£.±+\-−]{{0,3}}(?:{WORD}(?:(?:[-'’—./]|--){WORD})*"""
    rf"|{TERM}(?:[-+−–*/=^_×·(]{TERM})*|[\d.,·]+\p{{No}}?|{FORMULA}\d{FORMULA}?)"
    r"""["'”’)\]_*.,;:!?%°′″\-—¹²³]{0,4}$"""
)
UNSPEAKABLE = (
    r"(?i)[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]{4,}$|[il]{5}|[aeiou]{5}|q[b-df-hj-np-tv-z]"
)
# Dot leaders, ruled lines and lone symbols count as neither noise nor sound text.
NEUTRAL = r"^(?:[\p{L}\d+\-−=×<>|&*/.,;:!?—–]|[-=_.*·—]+)$"


def artefact_share(lines: Lines) -> float:
    """The share of characters, in a sample of lines, that belong to no word, number or formula."""
    left = lines.left()
    if not len(left):
        return 0.0
    places = left[:: len(left) // SAMPLE_LINES + 1]
    texts = lines.text.gather(places).str.head(max(SAMPLE_CHARS // len(places), 200))
    sound = texts.str.contains(SOUND_LINE) | pl.Series(lines.code[places])
    words = texts.filter(~sound).str.split(" ").explode().drop_nulls()
    words = words.filter(~words.str.contains(NEUTRAL))
    noise = words.filter(~words.str.contains(SOUND_WORD) | words.str.contains(UNSPEAKABLE))
    total = _chars(words) + _chars(texts.filter(sound))
    return _chars(noise) / total if total else 0.0


def _chars(texts: pl.Series) -> int:
    return int(texts.str.len_chars().sum())
