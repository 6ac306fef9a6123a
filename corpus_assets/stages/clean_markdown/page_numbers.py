"""Finds the page numbers that their place and their sequence confirm."""

from collections import defaultdict
from typing import NamedTuple

from corpus_assets.stages.clean_markdown.layout import Line, Page
from corpus_assets.text.standard_numbers import PageNumber, page_number

# OCR loses many page numbers, so the next one of a sequence may be this many pages on.
REACH = 8


class Candidate(NamedTuple):
    page: Page
    line: Line
    number: PageNumber
    # Whether only headers lie between this line and the page's edge.
    outermost: bool


def page_numbers(pages: list[Page], headers: set[Line]) -> list[Line]:
    """The lines that are page numbers, at most one for each page. A document has them at the foot
    or at the head, so the edge that has more is preferred."""
    feet, heads = (_confirmed(pages, headers, top) for top in (False, True))
    if len(heads) > len(feet):
        feet, heads = heads, feet
    # At the other edge a bare number may be a clause's, so only forms such as `— 5 —` count there.
    chosen = {place: each for place, each in heads.items() if not each.number.bare} | feet
    return [each.line for each in chosen.values()]


def _confirmed(pages: list[Page], headers: set[Line], top: bool) -> dict[int, Candidate]:
    # Within one sequence, every printed number differs from its page's position by the same amount.
    sequences: defaultdict[tuple[bool, int], list[list[Candidate]]] = defaultdict(list)
    for page in pages:
        outermost = True
        for line in page.top if top else page.bottom:
            if line in headers:
                continue
            number = page_number(line[1])
            if number and not (top and line[1].startswith("#")):
                runs = sequences[number.roman, page.place - number.value]
                if not runs or page.place - runs[-1][-1].page.place > REACH:
                    runs.append([])
                if not runs[-1] or runs[-1][-1].page is not page:
                    runs[-1].append(Candidate(page, line, number, outermost))
            outermost = False
    every = [run for runs in sequences.values() for run in runs]
    sure = [run for run in every if _is_sequence(run, top, len(pages))]
    # Front matter ends where page 1 begins, which confirms a lone Roman numeral.
    firsts = {run[0].page.place - run[0].number.value + 1 for run in sure}
    for lone, *others in every:
        before_body = lone.page.place + 1 in firsts and lone.number.value <= lone.page.place
        if not others and lone.outermost and lone.number.roman and before_body:
            sure.append([lone])
    # Longer sequences come later, and so overwrite shorter ones that claim the same page.
    return {each.page.place: each for run in sorted(sure, key=len) for each in run}


def _is_sequence(run: list[Candidate], top: bool, pages: int) -> bool:
    outermost = [each for each in run if each.outermost]
    if not outermost:
        return False
    page, _, number, _ = outermost[0]
    # A page comment with the same number is more evidence, and so are dashes or words around it.
    agrees = pages > 1 and number.value == (page.comment or page.place)
    if len(outermost) == 1:
        return agrees and (not number.bare or (not top and page.comment is not None))
    # Clauses are numbered in sequence too, and may open two pages in turn.
    return not top or len(outermost) > 2 or agrees or not number.bare
