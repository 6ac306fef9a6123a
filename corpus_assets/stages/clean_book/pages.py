"""What marks a page: running heads, page numbers, and the markers that OCR programs write."""

import re
from collections import Counter

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from corpus_assets.stages.clean_book.lines import Kind, Lines, Mask, Places, among, shifted

MARKER = (
    r"(?i)^(?:#+ p\. .{0,20}\(#\d+\) #+|\[\[(?:end_)?(?:pdf_)?page\W?\d+\]\]"
    r"|<!-- ?(?:page|第) ?\d+ ?页? ?-->|[-=]{2,} ?page \d+ ?[-=]{2,}|\{\d+\}-{10,}"
    r"|\[(?:pg|page|p\.) ?[\divxlc]+\]|page \d+ of \d+|!\[\]\(_page_\w+\.\w+\))$"
)
CUES = r"\[Pg"
INLINE_MARKER = re.compile(r" ?\[Pg\.? ?[\divxlc]+\]")

# "(12)" numbers an equation, and "-12" is negative.
NUMBER = r"^(?:(?:[Pp]age |PAGE )?(?:[0-9]{1,4}|[ivx]{2,7})|[-—–\[] ?[0-9]{1,4} ?[-—–\]])$"
# A page number as OCR spoils it: "lO", "aij", "1 7", "xiv".
SPOILT_NUMBER = r"^(?:#+ )?(?:\S{0,2}\d\S?|[ivxl]{2,6}) | (?:\S?\d\S{0,2}|[ivxl]{2,6})$"
# Labels such as "Fig. 3" are numbered like pages, but belong to the body.
LABEL = (
    r"(?i)^[^a-z]*(?:fig\w*|f[il1]\w|table|plate|chapter|section|sec|art|article|part|book|lecture"
    r"|experiment|exp|example|problem|exercise|question|case|rule|note|lesson|series|letter|step|act"
    r"|scene|theorem|proposition|prop|lemma|corollary|equation|class|group|type|see|ibid|vol|total"
    r"|illustration|footnote|canto|appendix|psalm|sonnet|observation|obs|query|definition)(?-u:\b)"
)
# A diary's headings recur with rising numbers too.
DATE = (
    r"(?i)^\W*(?:[a-z]+day,? )?(?:[0-3]?\d )?(?:january|february|march|april|may|june|july|august"
    r"|september|october|november|december)(?: [0-3]?\d(?:st|nd|rd|th)?)?\W*$"
)
NOT_A_HEAD = (
    r"[=|$+\\]|- -|^\[\w{1,3}\]|^[IVXLC]+\.?$|^MD[CLXVI]+\.?$"
    r"|\d[.,/]\d|\d \d+ \d|\.{3}|\. \. |^\d+[.)]|^[*†‡•(\-]|[,;:\-]$|(?:^| )pp?\. ?\d"
)
CHAPTER = re.compile(r"\W*(?:(?i:chapter|lecture|section|part|book) \w+|[IVXL]+)\W*$")
LONGEST_HEAD = 72
MOST_HEADS = 150
UNIT_FIRST = r"^(?:degrees|feet|inches|yards|miles|pounds|lbs|tons|grains|volts|per cent|times)\b"
PAGE_LINES = (6, 130)
PAGE_CHARS = (250, 15_000)


def remove_page_markers(lines: Lines) -> None:
    lines.remove(list(lines.found(MARKER)), Kind.page_marker, surely=True)
    lines.cut(list(lines.found(CUES)), INLINE_MARKER, Kind.page_marker)


def remove_heads_and_numbers(lines: Lines) -> None:
    left = lines.left()
    short = left[(lines.length[left] <= LONGEST_HEAD) & ~(lines.code | lines.table)[left]]
    # A paragraph's first line, which runs on into its second, is not a running head.
    opens = (
        lines.prose & lines.after_blank & ~shifted(lines.after_blank, 1) & shifted(lines.lower, 1)
    )
    short = short[~opens[short]]
    short = short[~lines.lower[short] | ~lines.prose[short]]
    texts = lines.text.gather(short)
    alone = texts.str.contains(NUMBER).to_numpy()
    numbers = short[alone]
    is_number = np.zeros(len(lines), np.bool_)
    is_number[numbers] = True
    # A number between two others is in a column of figures, and is not a page number.
    numbers = numbers[~(shifted(is_number, -1) & shifted(is_number, 1))[numbers]]

    heads = _candidates(lines, short[~alone], texts.filter(pl.Series(~alone)))
    places = heads["place"].to_numpy()
    rest = left[~is_number[left]]
    interrupts, _, by_prose = _surroundings(lines, rest, places)
    number_interrupts, between_prose, number_by_prose = _surroundings(lines, rest, numbers)

    values = _values(lines.text.gather(numbers).str.strip_chars("PAGEpage -—–[]"))
    capitals, own = heads["capitals"].to_numpy(), heads["value"].to_numpy()
    in_order = _in_page_order(
        np.concatenate([places, numbers]),
        np.concatenate([own * (capitals | interrupts), values]),
    )
    head_in_order, number_in_order = in_order[: len(places)], in_order[len(places) :]
    paged = np.zeros(len(lines), np.bool_)
    paged[numbers[number_in_order]] = True
    by_page = (shifted(paged, -1) | shifted(paged, 1))[places]
    by_number = (shifted(is_number, -1) | shifted(is_number, 1))[places]

    numbered = heads["numbered"].to_numpy()
    page = np.zeros(len(lines), np.int64)
    page[numbers] = values
    pages = np.where(
        (own > 0) & (own < 1500), own, np.maximum(shifted(page, -1), shifted(page, 1))[places]
    )
    gone = _repeated(lines, heads, numbered | by_number, pages, interrupts, by_prose)
    # A head whose words change on each page is known by its number, and by interrupting sentences.
    breaks = interrupts[head_in_order].sum() >= max(2, 0.15 * head_in_order.sum())
    gone |= head_in_order & breaks & (capitals | ~lines.figures[places])
    gone |= capitals & interrupts & (numbered | by_page)
    lines.remove(places[gone], Kind.running_head)

    edge = np.isin(lines.kind, (Kind.running_head, Kind.page_marker, Kind.digitiser))
    edge[places[gone & numbered & (own > 0) & (own < 1500)]] = False
    at_edge = (shifted(edge, -1) | shifted(edge, 1))[numbers]
    apart = (lines.after_blank & (shifted(lines.after_blank, 1) | ~shifted(lines.length > 0, 1)))[
        numbers
    ]
    amid_figures = (shifted(is_number, -1) | shifted(is_number, 1))[numbers]
    # A lone digit in a book of mathematics is more often a piece of a fraction.
    likely = (lines.length[numbers] > 1) | (len(numbers) < 5)
    likely &= values < 1500
    # A bare figure may be part of its sentence, so it needs other pages' numbers to bear it out.
    known = gone & (own > 0) & (own < 1500)
    borne_out = _near_its_neighbours(
        lines, numbers, values, np.r_[numbers, places[known]], np.r_[values, own[known]]
    )
    likely &= borne_out | (apart & ~among(lines.text, numbers, "^[0-9]+$"))
    if len(rest):
        below = rest[np.minimum(np.searchsorted(rest, numbers), len(rest) - 1)]
        likely &= ~lines.text.gather(below).str.contains(UNIT_FIRST).to_numpy()
    is_page = (number_in_order & number_by_prose) | (likely & number_interrupts)
    is_page |= likely & apart & between_prose
    # Some pages end in mid-sentence. Numbers from 1 that never do are those of sections.
    found = numbers[is_page]
    if (
        len(found) > 2
        and (values == 1).any()
        and (shifted(lines.ended, -1)[found] | (found == 0)).all()
    ):
        is_page &= ~among(lines.text, numbers, "^[0-9]+$")
    lines.remove(numbers[at_edge | (is_page & ~amid_figures)], Kind.page_number)


def _near_its_neighbours(
    lines: Lines, places: Places, values: Places, others: Places, their_values: Places
) -> Mask:
    """Whether one of the other numbers nearby is a few pages away, both by value and by place."""
    order = np.argsort(others)
    chars = np.cumsum(lines.length, dtype=np.int64)
    found, at = np.zeros(len(places), np.bool_), np.searchsorted(others[order], places)
    for step in (-3, -2, -1, 1, 2, 3) if len(others) else []:
        other = order[np.clip(at + step, 0, len(order) - 1)]
        pages = (their_values[other] - values) * np.sign(step)
        each = abs(chars[others[other]] - chars[places]) / np.maximum(pages, 1)
        near = (pages > 0) & (pages <= 4) & (each >= PAGE_CHARS[0]) & (each <= PAGE_CHARS[1])
        found |= near & (their_values[other] > 0)
    return found & (values > 0)


def _values(digits: pl.Series) -> Places:
    return digits.cast(pl.Int64, strict=False).fill_null(0).to_numpy()


def _candidates(lines: Lines, places: Places, texts: pl.Series) -> pl.DataFrame:
    """The short lines that could be running heads. `key` is a line's letters, for comparing it."""
    text, key = pl.col("text"), pl.col("key")
    table = pl.DataFrame({"place": places, "text": texts})
    # Most short lines are part of a paragraph, and so cannot be running heads.
    table = table.filter(pl.Series(~lines.prose[places] | lines.after_blank[places]))
    table = table.filter(text.str.contains(r"\p{Lu}.*\p{L}{2}"))
    table = table.filter(~text.str.contains(NOT_A_HEAD))
    table = table.filter(~text.str.contains(LABEL), ~text.str.contains(DATE))
    table = table.with_columns(key=text.str.replace_all(r"\P{L}+", ""))
    table = table.filter(key.str.len_chars() >= 5)
    # A head has its page's number, and at most a year and a volume. A table's row has more.
    figures = text.str.count_matches(r"\d[^ ]*")
    table = table.filter((figures < 3) | ((figures == 3) & ~text.str.contains(r"\p{Ll}{3}")))
    words = text.str.strip_chars("# .").str.split(" ").list
    first, last = (word.cast(pl.UInt16, strict=False) for word in (words.first(), words.last()))
    cited = text.str.contains(r", \d{1,3}\.?$")
    return table.select(
        "place",
        key.str.to_lowercase(),
        capitals=text.str.contains(r"\p{Lu}{3}") & ~text.str.contains(r"\p{Ll}{3}"),
        numbered=text.str.contains(SPOILT_NUMBER) & ~cited,
        value=pl.coalesce(first, pl.when(~cited).then(last), 0).cast(pl.Int64),
    )


def _surroundings(lines: Lines, rest: Places, places: Places) -> tuple[Mask, Mask, Mask]:
    """Three masks: whether each place interrupts a sentence, has prose on both sides, and has prose
    on at least one side."""
    if not len(rest):
        nowhere = np.zeros(len(places), np.bool_)
        return nowhere, nowhere, nowhere
    before = rest[np.maximum(np.searchsorted(rest, places) - 1, 0)]
    after = rest[np.minimum(np.searchsorted(rest, places, "right"), len(rest) - 1)]
    full = lines.prose & (lines.length >= 30)
    above, below = full[before] & (before < places), full[after] & (after > places)
    inside = (
        above & lines.prose[after] & (after > places) & lines.lower[after] & ~lines.ended[before]
    )
    last = lines.text.gather(before).str.tail(1)
    inside &= (last != ")").to_numpy()
    inside |= (last == "-").to_numpy() & lines.lower[after] & lines.prose[after] & (after > places)
    both = (above | (before >= places)) & (below | (after <= places)) & (above | below)
    return inside, both, above | below


def _in_page_order(places: Places, values: Places) -> Mask:
    """Whether each number is in page order with at least two others, up to four pages away. A value
    of 0 means that the line has no number."""
    known = values > 0
    span = int(places.max(initial=0)) + 10 * PAGE_LINES[1]
    # Value and line are packed into one key, so that a binary search can tell whether a value
    # occurs between two lines.
    keys = values.astype(np.int64) * span + places
    ordered = np.sort(keys[known])
    support = np.zeros(len(places), np.int64)
    for pages in (-4, -3, -2, -1, 1, 2, 3, 4):
        low, high = sorted(pages * (span + each) for each in PAGE_LINES)
        support += np.searchsorted(ordered, keys + high) > np.searchsorted(ordered, keys + low)
    return known & (support >= 2)


def _repeated(
    lines: Lines,
    heads: pl.DataFrame,
    numbered: Mask,
    pages: Places,
    interrupts: Mask,
    by_prose: Mask,
) -> Mask:
    """Marks the candidates that recur, allowing for OCR errors, and that mostly stand beside a page
    number or interrupt a sentence."""
    places, capitals = heads["place"].to_numpy(), heads["capitals"].to_numpy()
    apart = (lines.after_blank & shifted(lines.after_blank, 1))[places]
    # A line that recurs within a paragraph is a refrain, or a repeated advertisement.
    interrupts = interrupts & (capitals | apart | numbered)
    telling = interrupts | (numbered & (by_prose | (capitals & apart)))
    standing = (telling | numbered) & apart
    own_number, keys = heads["numbered"].to_numpy(), heads["key"].to_list()
    seeds = [key for key, _ in Counter(heads["key"].filter(telling)).most_common(MOST_HEADS)]
    gone, chars = np.zeros(len(places), np.bool_), np.cumsum(lines.length, dtype=np.int64)[places]
    if not seeds:
        return gone
    group = np.concatenate(
        [_nearest(seeds, keys[n : n + 20_000]) for n in range(0, len(keys), 20_000)]
    )
    for seed in np.flatnonzero(np.bincount(group[group >= 0]) >= 3):
        members = np.flatnonzero(group == seed)
        told = telling[members].sum()
        # Rows of a table recur too, but closer together than pages do.
        crowded = np.median(np.diff(places[members])) < (2 if capitals[members].all() else 4)
        crowded |= np.median(np.diff(chars[members])) < PAGE_CHARS[0]
        crowded |= lines.figures[places[members]].mean() > 0.5
        # A magazine's head often stands among captions and advertisements.
        many = standing[members].sum() >= 20 and len(seeds[seed]) > 12
        if crowded or not (many or told >= max(2, 0.4 * len(members))):
            continue
        # Captions and citations recur too, but have no rising numbers and interrupt no sentence.
        steps = np.diff(pages[members][pages[members] > 0])
        rising = len(steps) >= 2 and (steps > 0).mean() >= 0.7
        # The figures at the end of rows that are far apart go up and down.
        if len(steps) >= 4 and (steps < 0).mean() > 0.3 and capitals[members].mean() < 0.8:
            continue
        breaks = interrupts[members].sum() >= max(2, 0.15 * len(members))
        if not (
            rising or breaks or many or (capitals[members].all() and interrupts[members].any())
        ):
            continue
        # The chapter's own heading has the same words and must stay. It is the first of them, or it
        # follows the chapter's number.
        for member in members.tolist():
            gone[member] = (
                own_number[member]
                or interrupts[member]
                or (
                    (member != members[0] or (numbered[member] and places[member] > 0))
                    and (numbered[member] or lines.after_blank[places[member]])
                    and not _heads_chapter(lines, places[member])
                )
            )
    return gone


def _nearest(seeds: list[str], keys: list[str]) -> Places:
    """For each key, the index of the first seed that resembles it, or -1. The seeds are ordered
    from the commonest down."""
    like = process.cdist(seeds, keys, scorer=fuzz.ratio, score_cutoff=80, dtype=np.uint8) > 0
    return np.where(like.any(axis=0), like.argmax(axis=0), -1)


def _heads_chapter(lines: Lines, place: int) -> bool:
    return lines[place].startswith("#") or bool(CHAPTER.match(lines[place - 1]))
