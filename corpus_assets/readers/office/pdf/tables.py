"""Finds tables: by their ruled lines, or by cells that stand below one another."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable

from corpus_assets.readers.office.pdf.drawing import HAIRLINE, Box, Glyph
from corpus_assets.readers.office.pdf.spans import Span

# A page with more lines than this holds a drawing.
_MOST_RULES = 1500


def markdown_table(rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])


def ruled_tables(
    glyphs: list[Glyph], rules: list[Box], text_of: Callable[[list[Glyph]], str]
) -> tuple[list[Span], list[Glyph]]:
    """The tables, and the glyphs outside them."""
    across = _joined(rule for rule in rules if rule.bottom - rule.top < HAIRLINE)
    down = _joined(_turned(rule) for rule in rules if rule.bottom - rule.top >= HAIRLINE)
    tables = []
    for rows, columns in _grids(across, down) if len(across) + len(down) < _MOST_RULES else []:
        # The outer lines may be left out.
        ys = _places([rule.top for rule in rows], columns)
        xs = _places([rule.top for rule in columns], rows)
        cells: defaultdict[tuple[int, int], list[Glyph]] = defaultdict(list)
        outside = []
        for glyph in glyphs:
            x, y = (glyph.left + glyph.right) / 2, glyph.baseline - 0.3 * glyph.size
            if not (xs[0] < x < xs[-1] and ys[0] < y < ys[-1]):
                outside.append(glyph)
                continue
            row, column = bisect(ys, y) - 1, bisect(xs, x) - 1
            # The text of merged cells goes into the first of them.
            while column and not _is_drawn(columns, xs[column], y):
                column -= 1
            while row and not _is_drawn(rows, ys[row], x):
                row -= 1
            cells[row, column].append(glyph)
        texts = {place: text for place, cell in cells.items() if (text := text_of(cell))}
        if grid := _filled(texts, len(ys) - 1):
            first = min((cell[0] for cell in cells.values()), key=lambda glyph: glyph.order)
            place = xs[0], xs[-1], ys[0] + first.size, first.size
            tables.append(
                Span(markdown_table(grid), *place, first.face, first.order, is_table=True)
            )
            glyphs = outside
    return tables, glyphs


def _filled(texts: dict[tuple[int, int], str], height: int) -> list[list[str]]:
    """The rows, unless the lines are rather a chart's grid or a frame around the page."""
    rows, columns = (sorted({place[side] for place in texts}) for side in (0, 1))
    if len(rows) < max(2, height / 4) or len(columns) < 2 or len(texts) < 3:
        return []
    longest = max(map(len, texts.values()))
    if longest > 600 and longest > 0.7 * sum(map(len, texts.values())):
        return []
    return [[texts.get((row, column), "") for column in columns] for row in rows]


def _turned(box: Box) -> Box:
    """With its axes swapped, so that upright lines can be treated as level ones."""
    return Box(box.top, box.left, box.bottom, box.right)


def _joined(rules: Iterable[Box]) -> list[Box]:
    """A line is often drawn in one piece for each cell."""
    found: list[Box] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.top), rule.left)):
        last = found[-1] if found else None
        if last and round(last.top) == round(rule.top) and rule.left < last.right + HAIRLINE:
            found[-1] = last._replace(right=max(last.right, rule.right))
        else:
            found.append(rule)
    return found


def _reaches(rule: Box, place: float) -> bool:
    return rule.left - HAIRLINE <= place <= rule.right + HAIRLINE


def _is_drawn(rules: list[Box], at: float, along: float) -> bool:
    return any(abs(rule.top - at) <= 2 * HAIRLINE and _reaches(rule, along) for rule in rules)


def _grids(across: list[Box], down: list[Box]) -> list[tuple[list[Box], list[Box]]]:
    """Groups of lines that touch one another, the smallest first."""
    groups: list[tuple[list[Box], set[Box]]] = []
    for rule in across:
        met = {each for each in down if _reaches(rule, each.top) and _reaches(each, rule.top)}
        touched = [group for group in groups if group[1] & met]
        if met:
            groups = [group for group in groups if not group[1] & met]
            rows = [rule, *(row for group in touched for row in group[0])]
            groups.append((rows, met.union(*(group[1] for group in touched))))
    grids = [(rows, sorted(columns)) for rows, columns in groups if len(rows) > 1]
    return sorted(grids, key=lambda grid: max(rule.right - rule.left for rule in grid[0]))


def _places(lines: list[float], crossing: list[Box]) -> list[float]:
    ends = min(rule.left for rule in crossing), max(rule.right for rule in crossing)
    found: list[float] = []
    for place in sorted([*lines, *ends]):
        if not found or place - found[-1] > 2 * HAIRLINE:
            found.append(place)
    return found


def aligned_table(rows: list[list[Span]], start: int) -> list[list[str]]:
    """The cells of the table without lines that begins at this row, if one does."""
    columns: list[tuple[float, float]] = []
    taken: list[list[Span]] = []
    most = 0
    for row in rows[start:]:
        if len(row) < 2 or any(span.is_table for span in row):
            break
        if taken and row[0].baseline - taken[-1][0].baseline > 3.5 * row[0].size:
            break
        wider = _overlaid([*columns, *((s.left, max(s.left, s.right)) for s in row)])
        if len(wider) < (most := max(most, len(row))):
            break
        columns = wider
        taken.append(row)
    if len(taken) < 3 or sum(map(len, taken)) < 0.6 * len(taken) * len(columns):
        return []
    return [
        [" ".join(s.text for s in row if left <= s.left <= right) for left, right in columns]
        for row in taken
    ]


def _overlaid(stretches: list[tuple[float, float]]) -> list[tuple[float, float]]:
    found: list[tuple[float, float]] = []
    for left, right in sorted(stretches):
        if found and left <= found[-1][1]:
            found[-1] = found[-1][0], max(right, found[-1][1])
        else:
            found.append((left, right))
    return found
