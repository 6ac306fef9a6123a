"""Puts the remaining lines together: prose into paragraphs, and all else line by line."""

import re

import numpy as np
import polars as pl

from corpus_assets.stages.clean_book.hyphens import joint, lost_hyphen, vocabulary
from corpus_assets.stages.clean_book.lines import Kind, Lines, Mask, Places, among, shifted

# Lines that are joined to neither neighbour.
SET_APART = (
    r"^(?:#{1,6} |\||>|<[^s]|!\[|\$\$|\\)|^[^A-Za-z]*$|\p{Han}|\|.*\||\.{5}|(?:\. ){4}"
    r"|(?:^| )[\d.,]*\d [\d.,]*\d [\d.,]*\d(?: |$)"
)
COLUMNS = r"[^\s.?!:;\"”)] {3,}\S|\S {5,}\S|\S\t+\S|\S  +[\d.,]*\d(?:  |$)"
FORMULA = r"[=+≡≈≤≥∑∫√×÷]"
WORDY = r"(?:[a-z]{2,},? ){3}[a-z]{2}"
# Lines that are not joined to the one before: items, footnotes and definitions of symbols.
OPENS = r"^(?:[-*+•†‡] |\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})\) |\d{1,3}\. |\[\w{1,3}\]|\S{1,4} ?= )"
DASHED = r"[\p{L}\d](?:--|[-—‐¬\u00ad])$"
HYPHEN = r"\p{L}[-‐¬\u00ad]$"
PART = 50_000
UNPUNCTUATED = r"\p{Ll}$"
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
NARROWEST = 20
WIDEST = 80
FULL = 0.7
# A line this long is already a paragraph.
UNWRAPPED = 140

NOTHING, SPACE, LINE, PARAGRAPH, DASH, SUSPENDED = range(6)
JOINTS = ("", " ", "\n", "\n\n", "-", "- ")


def joined(lines: Lines, reflow: bool) -> tuple[list[pl.Series], int]:
    """The text in parts, and how many hyphenated words were joined."""
    left = lines.left()
    if not len(left):
        return [], 0
    # In the arrays below, entry i describes the break between line i and the next.
    blanks = np.cumsum(lines.after_blank, dtype=np.int32)[left]
    gap = shifted(blanks, 1) > blanks
    joints = np.where(gap, PARAGRAPH, LINE).astype(np.uint8)
    pieces, hyphens = lines.laid_out.gather(left), 0
    if reflow:
        texts = lines.text.gather(left)
        apart = _set_apart(lines, left, texts, pieces)
        flows = _flows(lines, left, texts, gap, apart)
        joints[flows] = SPACE
        dashed = texts.str.contains(DASHED).to_numpy()
        joints[flows & dashed] = NOTHING
        hyphenated = _where(texts, dashed, HYPHEN)
        joints[flows & hyphenated] = SPACE
        split = _split_words(lines, left, texts, gap, apart, hyphenated)
        joints[split] = _hyphen_joints(texts, split)
        hyphens = int((joints[split] == NOTHING).sum())
        # Printed books hyphenate often. If a scan of many pages has hardly any, OCR has lost them.
        if (lines.kind == Kind.running_head).sum() >= 10 and len(split) < 0.025 * flows.sum():
            mended = _lost_hyphens(texts, flows & shifted(lines.lower[left], 1))
            joints[mended] = NOTHING
            hyphens += len(mended)

        runs_on = (joints != LINE) & (joints != PARAGRAPH)
        pieces = texts.zip_with(pl.Series(runs_on | shifted(runs_on, -1)), pieces)
        if len(split):
            pieces = pieces.scatter(split, texts.gather(split).str.head(-1))
    joints[-1] = NOTHING
    # Code keeps all of its blank lines.
    blank = np.diff(lines.number[left]) - 1
    if len(wide := np.flatnonzero((blank > 1) & (np.diff(left) == 1) & _inside(lines.code[left]))):
        more = pl.Series(["\n" * int(count - 1) for count in blank[wide]])
        pieces = pieces.scatter(wide, pieces.gather(wide) + more)
    # Joined in parts, or memory would hold three more copies of a long book.
    between = pl.Series(JOINTS)
    return [
        (pieces.slice(start, PART) + between.gather(joints[start : start + PART])).str.join("")
        for start in range(0, len(left), PART)
    ], hyphens


def _inside(mask: Mask) -> Mask:
    return mask[:-1] & mask[1:]


def _set_apart(lines: Lines, left: Places, texts: pl.Series, laid_out: pl.Series) -> Mask:
    apart = (
        texts.str.contains(SET_APART).to_numpy() | (lines.code | lines.table | lines.set_off)[left]
    )
    formulas = np.flatnonzero(texts.str.contains(FORMULA).to_numpy())
    apart[formulas] |= ~among(texts, formulas, WORDY)
    # One wide space is justified prose. It takes two such lines to make a table.
    spaced = np.flatnonzero((laid_out.str.len_bytes() > texts.str.len_bytes()).to_numpy())
    columns = np.zeros(len(left), np.bool_)
    columns[spaced] = among(laid_out, spaced, COLUMNS)
    columns |= texts.str.contains(r" [\d.,]*\d$").to_numpy()
    return apart | (columns & (shifted(columns, 1) | shifted(columns, -1)))


def _where(texts: pl.Series, wanted: Mask, pattern: str) -> Mask:
    """Whether each line matches. Only the `wanted` lines are tested, and the rest give False."""
    found = np.zeros(len(wanted), np.bool_)
    found[wanted] = among(texts, np.flatnonzero(wanted), pattern)
    return found


def _flows(lines: Lines, left: Places, texts: pl.Series, gap: Mask, apart: Mask) -> Mask:
    """Whether each line stops only because it reached the margin."""
    length, prose, lower = lines.length[left], lines.prose[left], lines.lower[left]
    ended, indented = lines.ended[left], lines.indented[left]
    wrapped = np.where(prose & ~apart & (length < UNWRAPPED), length, 0).astype(np.uint8)
    usual = np.percentile(wrapped[wrapped > 0], 80) if wrapped.any() else WIDEST
    # Columns, footnotes and quotations have margins of their own.
    near = np.maximum.reduce([shifted(wrapped, by) for by in range(-3, 4)])
    width = np.minimum(np.where(indented | (near == 0), usual, near), min(usual * 1.1, WIDEST))
    full = length >= np.maximum(FULL * width, NARROWEST)

    opens = _where(texts, shifted(full, -1), OPENS)
    footnote = (length > WIDEST) & texts.str.head(2).is_in(["* ", "† ", "‡ "]).to_numpy()
    free = full & ~apart & ~shifted(apart | opens, 1) & ~footnote
    free[-1] = False
    next_lower, next_prose = shifted(lower, 1), shifted(prose, 1)

    # Verse starts every line with a capital. So a line that starts with one is joined to the line
    # before only if a line nearby starts in lower case.
    block = np.cumsum(shifted(gap, -1), dtype=np.int32)
    lower_near = np.logical_or.reduce(
        [shifted(lower, by) & (shifted(block, by) == block) for by in (-1, 0, 2, 3)]
    )
    mid_phrase = _where(texts, free & ~next_lower, r" (?:the|of|an?|and|by|to|in|Mrs?\.|Dr\.)$")
    wide = (length >= 60) & ~indented & ~shifted(indented, 1)
    unpunctuated = _where(texts, free & (gap | ~next_lower), UNPUNCTUATED)
    in_prose = lower_near | mid_phrase | (wide & unpunctuated & (usual >= 60) & _pair(gap))
    # After a full stop, only blank lines can tell whether the paragraph goes on.
    has_blanks = gap.sum() * 40 >= len(gap) or len(gap) < 40
    at_margin = length + shifted(texts.str.find(" ", literal=True).fill_null(8).to_numpy(), 1)
    goes_on = ~ended | (
        (at_margin >= 0.88 * width) & has_blanks & (indented | ~shifted(indented, 1))
    )
    shouts = _where(texts, ~prose & ~lower, r"^\P{Ll}{8,}$")
    capital = in_prose & goes_on & (length < UNWRAPPED) & ~shouts & ~shifted(shouts, 1)
    within = ~gap & (capital | (next_lower & ~(ended & (length >= UNWRAPPED))))

    # A sentence also runs over a page break, and over the blank lines that OCR strews about.
    page_break = shifted(left, 1) > left + 1
    unfinished = prose & next_prose & ~ended & ~shifted(indented, 1)
    over = unfinished & np.where(page_break, next_lower | mid_phrase, next_lower & unpunctuated)
    return free & (within | over)


def _pair(gap: Mask) -> Mask:
    """Marks the first line of each paragraph that has two lines."""
    starts, stops = shifted(gap, -1), gap.copy()
    starts[0] = stops[-1] = True
    return starts & shifted(stops, 1)


def _split_words(
    lines: Lines, left: Places, texts: pl.Series, gap: Mask, apart: Mask, hyphen: Mask
) -> Places:
    places = np.flatnonzero(hyphen[:-1])
    after = places + 1
    starts_word = np.array([two.isalpha() for two in texts.gather(after).str.head(2)], np.bool_)
    # Over a gap the next line may be a caption or a footnote, and not the word's other half.
    follows = lines.lower[left[after]] | (~gap[places] & (left[after] == left[places] + 1))
    prose = lines.prose[left] & ~(lines.code | lines.table)[left]
    free = (~apart[places] | prose[places]) & (~apart[after] | prose[after])
    return places[starts_word & follows & free]


def _lost_hyphens(texts: pl.Series, runs_on: Mask) -> list[int]:
    places = np.flatnonzero(_where(texts, runs_on, UNPUNCTUATED))
    heads = [line.rpartition(" ")[2] for line in texts.gather(places).to_list()]
    tails = [line.partition(" ")[0].rstrip(".,;:") for line in texts.gather(places + 1).to_list()]
    words = vocabulary(texts, heads + tails)
    halves = zip(places.tolist(), heads, tails, strict=True)
    return [place for place, head, tail in halves if lost_hyphen(head, tail, words)]


def _first_word(text: str) -> str:
    word = WORD.match(text)
    return word[0] if word else text[0]


def _hyphen_joints(texts: pl.Series, split: Places) -> list[int]:
    if not len(split):
        return []
    ends = texts.gather(split).str.tail(40)
    heads = [_first_word(end[-2::-1])[::-1] for end in ends.to_list()]
    tails = [_first_word(start) for start in texts.gather(split + 1).str.head(40).to_list()]
    words = vocabulary(texts, tails)
    # A soft hyphen is never part of the word.
    soft = ends.str.ends_with("\u00ad").to_list()
    # In a web address it always is.
    address = texts.gather(split).str.tail(200).str.contains(r"(?:://|www\.|\w@)\S+-$").to_list()
    return [
        NOTHING if is_soft else JOINTS.index("-" if in_address else joint(head, tail, words))
        for head, tail, is_soft, in_address in zip(heads, tails, soft, address, strict=True)
    ]
