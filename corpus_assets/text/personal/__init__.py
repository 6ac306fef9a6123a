"""Masks e-mail addresses, phone numbers, public IP addresses and Chinese identity numbers.

Digits alone prove little, so a number is masked only if its form is distinctive, or if a cue such
as 电话 or `DNS` comes just before it. Every pattern has a bounded length, which keeps the time
linear.
"""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import date
from functools import cache, partial
from itertools import compress, groupby
from operator import itemgetter
from typing import Literal

import polars as pl

from corpus_assets.text import protected
from corpus_assets.text.personal.cues import LEAD, Span
from corpus_assets.text.personal.emails import AT, CUE, disguised_emails, emails
from corpus_assets.text.personal.ips import IP_CUE, ipv4, ipv6
from corpus_assets.text.personal.phones import PHONE_CUE, phones

Kind = Literal["email", "id_number", "ip", "phone"]
PLACEHOLDERS: dict[Kind, str] = {
    "email": "[EMAIL]",
    "id_number": "[ID]",
    "ip": "[IP]",
    "phone": "[PHONE]",
}
KINDS = tuple(PLACEHOLDERS)
# A line is searched up to this many times, since masking one detail can expose one that touched it.
PASSES = 4
REACH = 300  # how far from a match an identifier or a formula that holds it may start
OPERAND = re.compile(
    r"(?:[\w)}] ?(?:[*%^<>]|[=!<>]=|&=?)| [-+/]|\b(?i:seed|mod|max|size|limit)\w* ?[=:(]) ?\Z"
)

# Maps wide characters, dashes and spaces to ASCII, one for one, so that positions do not shift.
PLAIN = {chr(point + 0xFEE0): chr(point) for point in range(0x21, 0x7F) if chr(point) not in ",;!?"}
PLAIN |= dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
PLAIN |= dict.fromkeys("\t\u00a0\u2009\u202f\u3000", " ")

IDENTITY = re.compile(
    r"[1-8](?<![0-9].)(?<![0-9]\..)[0-9]{5}[ -]?(?:19|20)[0-9]{2} ?[0-9]{4}[ -]?[0-9]{3}[0-9Xx]"
    r"(?![0-9])"
)

Finder = tuple[Kind, str, Callable[[str], Iterator[Span]]]


def _identity_numbers(text: str) -> Iterator[Span]:
    for match in IDENTITY.finditer(text):
        number = re.sub("[ -]", "", match[0]).upper()
        try:
            date.fromisoformat(number[6:14])
        except ValueError:
            continue
        # ISO 7064 MOD 11-2, as GB 11643 has it.
        total = sum(int(digit) << (17 - place) for place, digit in enumerate(number[:17]))
        if "10X98765432"[total % 11] == number[17]:
            yield match.span()


DIGIT = "[0-9０-９]"
# Each finder has a gate: a rough pattern that polars tests first, several times faster. Where two
# matches overlap, the one that starts first is masked.
FINDERS: list[Finder] = [
    ("email", f"＠|{AT}", emails),
    ("email", CUE, disguised_emails),
    ("id_number", rf"{DIGIT}{{6}}[^0-9]?{DIGIT}{{4}}", _identity_numbers),
    ("ip", rf"{DIGIT}(?:[.．]{DIGIT}+){{3}}", ipv4),
    ("ip", "[:：][0-9A-Fa-f０-９Ａ-Ｆａ-ｆ]{1,4}[:：]", ipv6),
    (
        "phone",
        rf"{DIGIT}(?:[-.()．（）－\u2010-\u2015\u2212\p{{Zs}}\t]{{0,3}}{DIGIT}){{6}}",
        phones,
    ),
]


def masked(texts: pl.Series) -> pl.Series:
    """The texts with a placeholder for each personal detail. Nulls stay null."""
    return redacted(texts, KINDS)["text"].fill_null(texts.cast(pl.String)).alias(texts.name)


def redacted(texts: pl.Series, kinds: Collection[Kind]) -> pl.DataFrame:
    """`text`, which is null where nothing was masked, and the number of masks of each kind."""
    edited: list[str | None] = [None] * len(texts)
    counts = {kind: [0] * len(texts) for kind in KINDS}
    finders = [finder for finder in FINDERS if finder[0] in kinds]
    gates = {str(at): pl.col("text").str.contains(each[1]) for at, each in enumerate(finders)}
    may_hold = pl.col("text").str.contains("|".join(gate for _, gate, _ in finders))
    # Python sees only the lines that pass a gate. No match spans two lines, but its cue may.
    table = texts.cast(pl.String).to_frame("text").with_row_index("row").filter(may_hold)
    table = table.with_columns(pl.col("text").str.split("\n")).explode("text")
    filled = pl.when(pl.col("text").str.contains(r"\S")).then("text")
    above = filled.forward_fill(limit=1).shift().over("row").fill_null("")
    table = table.with_columns(line=pl.int_range(pl.len()).over("row"), above=above).filter(
        may_hold
    )
    table = table.with_columns(
        above=pl.col("above").str.strip_chars_end().str.tail(LEAD).str.replace_many(PLAIN),
        plain=pl.col("text").str.replace_many(PLAIN),
        **gates,
    )
    for row, group in groupby(table.iter_rows(), itemgetter(0)):
        lines: list[str] = []
        in_code = cache(partial(_lines_of_code, texts, row))
        for _, line, number, before, plain, *passed in group:
            cue = PHONE_CUE.search(before) or IP_CUE.search(before)
            cue_above = f"{cue[0]} " if cue and not re.search(r"\d|@", cue[0]) else ""
            line, found = _masked_line(
                cue_above + line,
                cue_above + plain,
                list(compress(finders, passed)),
                partial(_is_among, in_code, number),
            )
            for kind in found:
                counts[kind][row] += 1
            if found:
                lines = lines or texts[row].split("\n")
                lines[number] = line.removeprefix(cue_above)
        edited[row] = "\n".join(lines) or None
    schema = {"text": pl.String} | dict.fromkeys(KINDS, pl.Int64)
    return pl.DataFrame([edited, *counts.values()], schema, orient="col")


def redacted_column(values: pl.Series, name: str, kinds: Collection[Kind]) -> pl.DataFrame:
    """Like `redacted`, for a source's column. Its name is put before each value, as in
    `phone: ...`, to give a bare number its cue."""
    cue = re.sub(r"[\W\d_]+", " ", name) + ": "
    table = redacted(cue + values, kinds)
    return table.with_columns(pl.col("text").str.strip_prefix(cue))


def _lines_of_code(texts: pl.Series, row: int) -> set[int]:
    blocks = protected.Protected(text := texts[row], ["table", "figures", "indented"])
    return {n - 1 for first, last, _ in blocks.line_numbers(text) for n in range(first, last + 1)}


def _is_among(lines: Callable[[], set[int]], number: int) -> bool:
    return number in lines()


def _is_protected(
    plain: str, start: int, end: int, kind: Kind, in_code: Callable[[], bool]
) -> bool:
    """Code holds real details too, so there only an operand of arithmetic is left alone."""
    low = max(0, start - REACH)
    around = plain[low : end + REACH]
    if any(low + a <= start and end <= low + b for a, b, _ in protected.identifiers(around)):
        return True
    if kind != "phone" or PHONE_CUE.search(plain[max(0, start - LEAD) : start]):
        return False
    spans = [each for each in protected.inline(around) if each.start <= start - low < each.end]
    if any(each.kind == "formula" for each in spans):
        return True
    is_operand = OPERAND.search(plain[max(0, start - 40) : start])
    return bool(is_operand) and (bool(spans) or in_code())


def _masked_line(
    line: str, plain: str, finders: list[Finder], in_code: Callable[[], bool]
) -> tuple[str, list[Kind]]:
    kinds: list[Kind] = []
    for _ in range(PASSES):
        found = [(start, -end, kind) for kind, _, find in finders for start, end in find(plain)]
        found = [f for f in found if not _is_protected(plain, f[0], -f[1], f[2], in_code)]
        if not found:
            break
        kept, done = [], 0
        for start, minus_end, kind in sorted(found):
            if start >= done:
                kept.append((done, start, PLACEHOLDERS[kind]))
                kinds.append(kind)
            done = max(done, -minus_end)
        line, plain = (
            "".join(each[start:end] + mask for start, end, mask in kept) + each[done:]
            for each in (line, plain)
        )
    return line, kinds
