"""Tells which language a text is in: by its script, and within a script by CLD2."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl
import regex

from corpus_assets.core.languages import LANGUAGES, PRESUMED
from corpus_assets.text.cld2 import best_guess, languages_in
from corpus_assets.text.letters import ALPHABETS, HAN, HAN_WEIGHT, HANGUL, KANA, count, owner_of_han
from corpus_assets.text.protected import proses_of

EXCERPT = 4000
PROSE = 20_000  # the start of a text, in which an excerpt's worth of prose is looked for
TECHNICAL = r"[`$\\{=]|://"
LATIN, LETTER = r"\p{Latin}", r"\p{L}"
# A single Greek letter is a symbol in a formula. Three in a row are a word.
WORD = 3
# Signs that a text taken for English may have prose in another language beside its code.
FOREIGN = rf"{HAN}|{KANA}|{HANGUL}|{ALPHABETS}{{{WORD}}}"
# English sentences have these words. English terms amid another language come without them.
GRAMMAR = re.compile(r"\b(?:the|of|and|to|in|is|are|was|for|that|with|it|you|this|on|a)\b", re.I)
LATIN_WORD, NOT_LATIN = regex.compile(r"\p{Latin}+"), regex.compile(r"[^\P{L}\p{Latin}]\p{M}*")

# A long text is judged on this many excerpts, spread evenly from its start to its end.
SAMPLES, SAMPLE_CHARS = 12, 500
# Detectors only guess on fewer letters than this. A Han character counts as `HAN_WEIGHT` letters.
FEWEST_LETTERS = 40
_AT_ONCE = 2048


def detect(texts: pl.Series, listed: Sequence[str] = ()) -> pl.Series:
    """The name of one of `LANGUAGES`, `other` if it cannot be told, or null without letters.

    `listed` are a recipe's languages. A text goes to one of them if it is too short to tell, or
    if it is only weakly taken for a close relative.
    """
    found, mixed = _detected(texts, listed)
    # Addresses, code and formulas are in Latin letters whatever the language around them.
    start = texts.str.head(PROSE)
    latin = found.is_in([name for name, row in LANGUAGES.items() if row.script == "Latin"])
    doubtful = (latin | (found == "other")) & start.str.contains(FOREIGN)
    doubtful |= mixed | (found == PRESUMED) & start.str.contains("```", literal=True)
    if not len(rows := doubtful.fill_null(False).arg_true()):
        return found
    prose = [" ".join(each.split()) for each in proses_of(start.gather(rows))]
    again, _ = _detected(pl.Series(prose, dtype=pl.String), listed)
    return found.scatter(rows, again.fill_null(found.gather(rows)))


def _detected(texts: pl.Series, listed: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """Each text's language, and whether it has both English and another in Latin letters."""
    from corpus_assets.text.by_character import counts

    heads = texts.str.head(EXCERPT).fill_null("")
    # CLD2 refuses control characters and non-characters.
    excerpts = heads.str.replace_all(r"\p{C}", " ").to_list()
    of_alphabets, *scripts = counts(heads, [ALPHABETS, HAN, KANA, HANGUL, LATIN, LETTER])
    some = heads.set(pl.Series(of_alphabets, dtype=pl.Int64) < WORD, "")  # the rest need no search
    in_words = pl.select(count(pl.lit(some), ALPHABETS, WORD)).to_series().to_list()
    rows = zip(excerpts, in_words, *scripts, strict=True)
    found: list[tuple[str | None, bool]] = []
    for excerpt, alphabets, han, kana, hangul, latin, has_letters in rows:
        owner = owner_of_han(excerpt, han, kana, hangul)
        eastern = han + {"japanese": kana, "korean": hangul}.get(owner, 0)
        if not has_letters:
            found.append((None, False))
        elif alphabets > eastern and _outweighs_latin(alphabets, latin + eastern, excerpt):
            found.append((_in_other_alphabet(excerpt, listed), False))
        elif eastern and _is_eastern(owner, eastern, latin, excerpt):
            short = owner == "chinese" and han < FEWEST_LETTERS and owner not in listed
            found.append(("japanese" if short and "japanese" in listed else owner, False))
        else:
            found.append(
                _in_latin(excerpt, listed)
                if latin
                else (_in_other_alphabet(excerpt, listed), False)
            )
    answers = pl.DataFrame(found, {"language": pl.String, "mixed": pl.Boolean}, orient="row")
    return answers["language"], answers["mixed"]


def _is_eastern(owner: str, letters: int, latin: int, text: str) -> bool:
    if owner == "chinese":
        return letters * HAN_WEIGHT >= latin
    return _outweighs_latin(2 * letters, latin, text)  # a syllable is worth about two letters


def _outweighs_latin(letters: int, latin: int, text: str) -> bool:
    """Fewer letters are enough where the Latin ones are terms and commands, and no sentences."""
    if letters > latin or letters * 4 < latin:
        return letters > latin
    return len(GRAMMAR.findall(text)) * 8 < len(LATIN_WORD.findall(text)) and not any(
        name != PRESUMED and share > 0.5 for name, share in _of_latin(text).items()
    )


def _of_latin(text: str) -> dict[str, float]:
    return languages_in(NOT_LATIN.sub(" ", text))


def _in_other_alphabet(text: str, listed: Sequence[str]) -> str:
    text = LATIN_WORD.sub(" ", text)
    for name in languages_in(text, listed):
        if name not in ("chinese", "japanese", "korean"):
            return name
    fitting = [name for name in listed if regex.search(rf"\p{{{LANGUAGES[name].script}}}", text)]
    return best_guess(text, fitting) or next(iter(fitting), "other")


def _in_latin(text: str, listed: Sequence[str]) -> tuple[str, bool]:
    found = languages_in(text, listed)
    if any(_script(name) != "Latin" for name in found):  # it may only quote another script
        found = languages_in(NOT_LATIN.sub(" ", text), listed)
    english = found.pop(PRESUMED, 0)
    name, share = next(iter(found.items()), (PRESUMED, 0))
    if share and share >= english * (1 if english < 0.2 else 1.5):
        return name, english >= 0.2
    if english:
        return PRESUMED, share >= 0.1
    fitting = [name for name in listed if _script(name) == "Latin"]
    if fitting in ([], [PRESUMED]):
        return PRESUMED, False
    return best_guess(text, fitting) or (PRESUMED if PRESUMED in fitting else fitting[0]), False


def _script(name: str) -> str:
    return LANGUAGES[name].script if name in LANGUAGES else "Latin"


def shares(texts: pl.Series, expected: str) -> Iterator[dict[str, float]]:
    """Each text's languages, with their shares of the part that can be identified. Empty if that
    part is too short.

    Chinese, Japanese and Korean are identified by their scripts, and other languages by CLD2.
    """
    from corpus_assets.text.by_character import counts

    samples = list(_samples(texts.fill_null("")))
    column = pl.Series(samples, dtype=pl.String)
    eastern = HAN + KANA + HANGUL
    rest = column.str.replace_all(rf"[{eastern}\p{{C}}]+", " ").to_list()
    counted = counts(column, [HAN, KANA, HANGUL, rf"[\p{{L}}\p{{M}}--[{eastern}]]", LATIN])
    for sample, others, han, kana, hangul, letters, latin in zip(
        samples, rest, *counted, strict=True
    ):
        amounts: dict[str, float] = defaultdict(float)
        if letters >= FEWEST_LETTERS:
            amounts |= _amounts(others, latin, letters - latin, expected)
        if sum(amounts.values()) + (han + kana + hangul) * HAN_WEIGHT < FEWEST_LETTERS:
            yield {}
            continue
        owner = owner_of_han(sample, han, kana, hangul)
        # A heading or a name in Japanese may have no kana at all.
        if expected == "japanese" and owner == "chinese" and han < FEWEST_LETTERS:
            owner = expected
        for name, number in ((owner, han), ("japanese", kana), ("korean", hangul)):
            amounts[name] += number * HAN_WEIGHT
        weight = LANGUAGES[expected].latin_weight
        amounts |= {
            name: amount * weight for name, amount in amounts.items() if _script(name) == "Latin"
        }
        total = sum(amounts.values())
        yield {name: amount / total for name, amount in amounts.items() if amount}


def _amounts(text: str, latin: int, alphabets: int, expected: str) -> dict[str, float]:
    """Letters by language. CLD2's shares are of bytes, so each kind of letter is asked apart."""
    parts = [(text, latin + alphabets)]
    if min(latin, alphabets) * 20 > latin + alphabets:
        parts = [(NOT_LATIN.sub(" ", text), latin), (LATIN_WORD.sub(" ", text), alphabets)]
    amounts: dict[str, float] = defaultdict(float)
    for part, letters in parts:
        for name, share in languages_in(part, [expected]).items():
            amounts[name] += share * letters
    return amounts


def _samples(texts: pl.Series) -> Iterator[str]:
    for start in range(0, len(texts), _AT_ONCE):
        part = texts.slice(start, _AT_ONCE)
        technical = part.str.contains(TECHNICAL)
        proses = iter(proses_of(part.filter(technical)))
        for text, is_technical in zip(part, technical, strict=True):
            yield _sample(next(proses) if is_technical else text)


def _sample(text: str) -> str:
    if len(text) <= SAMPLES * SAMPLE_CHARS:
        return text
    starts = (n * (len(text) - SAMPLE_CHARS) // (SAMPLES - 1) for n in range(SAMPLES))
    return " ".join(text[start : start + SAMPLE_CHARS] for start in starts)
