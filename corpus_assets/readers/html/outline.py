"""A page as arrays with one entry for each element. The rules drop elements and choose others."""

import html

import numpy as np
from numba import njit

from corpus_assets.readers.html import scan, tags
from corpus_assets.readers.html.names import roles_of
from corpus_assets.readers.html.phrases import finder

_small_print_in = finder(
    *("©", "&copy;", "ll rights reserved", "ll Rights Reserved"),
    *("版权所有", "版權所有", "免责声明", "ICP备", "ICP证", "不得转载"),
)


@njit(cache=True)
def _totals(values: np.ndarray, kept: np.ndarray, parent: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(values))
    for element in range(len(values) - 1, -1, -1):
        if kept[element]:
            totals[element] += values[element]
            if element:
                totals[parent[element]] += totals[element]
    return totals


@njit(cache=True)
def _handed_up(chosen: np.ndarray, kept: np.ndarray, parent: np.ndarray) -> np.ndarray:
    holds = np.zeros(len(chosen), np.bool_)
    for element in range(len(chosen)):
        outer = element if chosen[element] else -1
        while outer >= 0 and kept[outer] and not holds[outer]:
            holds[outer], outer = True, parent[outer]
    return holds


@njit(cache=True)
def _handed_down(chosen: np.ndarray, parent: np.ndarray) -> np.ndarray:
    under = chosen.copy()
    for element in range(1, len(under)):
        under[element] |= under[parent[element]]
    return under


@njit(cache=True)
def _weights(
    kind: np.ndarray, block: np.ndarray, own: np.ndarray, own_links: np.ndarray, clauses: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each block: its unlinked bytes, what share of them is prose, and if its links are too."""
    size, links, weight = np.zeros(len(own)), np.zeros(len(own)), np.zeros(len(own))
    has_clauses, in_sentences = np.zeros(len(own), np.bool_), np.zeros(len(own), np.bool_)
    for element, outer in enumerate(block):
        size[outer] += own[element] - own_links[element]
        links[outer] += own_links[element]
        has_clauses[outer] |= clauses[element] > 0 and own[element] > own_links[element]
    for each, unlinked in enumerate(size):
        # Links in the sentences of a paragraph, as an encyclopedia has them, are prose.
        if has_clauses[each] and kind[each] & tags.P:
            in_sentences[each] = unlinked > 40 and links[each] < unlinked * 3
        if links[each] > unlinked * 1.5 and not in_sentences[each]:
            continue
        if has_clauses[each]:
            weight[each] = min(1, 0.3 + unlinked / 150)
        else:
            weight[each] = 0.5 if kind[each] & tags.HEADING or unlinked > 100 else 0.2
    return size, weight, in_sentences


def places(chosen: np.ndarray) -> np.ndarray:
    """`np.flatnonzero`, without the layers that take longer than the work on so short an array."""
    return chosen.nonzero()[0]


def plain(text: bytes) -> str:
    return " ".join(html.unescape(text.decode(errors="ignore")).split())


class Outline:
    """Sizes are bytes of UTF-8, in which Chinese is about as long as its English translation."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        # The rules ask for the same kinds and tags many times, and must not change the answers.
        self._of_kind: dict[int | str, np.ndarray] = {}
        self.columns, self.text, self.names = scan.scan(source)
        columns = self.columns
        self.tag, self.kind = columns[scan.TAG], columns[scan.KIND]
        self.parent, self.after = columns[scan.PARENT], columns[scan.AFTER]
        self.block, self.within = columns[scan.BLOCK], columns[scan.WITHIN]
        self.role, self.role_by_id, self.is_main = roles_of(
            self.tag, self.names, columns[scan.NAMES_START], columns[scan.ID_START]
        )
        # Whether it is in what the page itself marks as its text.
        self.in_text = self.is_under(self.is_main | self.has_tag("article"))
        self.kept = np.ones(len(self.tag), bool)
        self.own = columns[scan.OWN]
        self.own_links = self.own * self.is_within(tags.LINK)
        # How much of its own text reads like sentences.
        self.own_prose = self._own_prose()
        self.add_up()

    def _own_prose(self) -> np.ndarray:
        size, weight, in_sentences = _weights(
            self.kind, self.block, self.own, self.own_links, self.columns[scan.CLAUSES]
        )
        # The values in a table with headers are text, however short.
        if np.count_nonzero(headers := self.has_tag("th")):
            tables = self.is_a(tags.TABLE)
            of_data = tables & (self.total(headers) > 1) & (self.total(tables) == 1)
            np.maximum(weight, 0.6, out=weight, where=self.is_under(of_data) & (weight > 0))
        self.own_links = self.own_links * ~in_sentences[self.block]
        starts, ends = self.columns[scan.TEXT_START], self.columns[scan.TEXT_END]
        for _, place, _ in _small_print_in(self.text)[-50:]:
            block = self.block[places((starts <= place) & (place < ends))[-1]]
            if size[block] < 600:
                weight[block] = 0
        return (self.own - self.own_links) * np.where(
            self.is_within(tags.CODE), 1, weight[self.block]
        )

    def is_a(self, kind: int) -> np.ndarray:
        if kind not in self._of_kind:
            self._of_kind[kind] = self.kind & kind != 0
        return self._of_kind[kind]

    def is_within(self, kind: int) -> np.ndarray:
        return self.within & kind != 0

    def is_under(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen elements and all that are inside them."""
        return _handed_down(chosen, self.parent)

    def has_tag(self, name: str) -> np.ndarray:
        if name not in self._of_kind:
            self._of_kind[name] = self.tag == tags.code_of(name)
        return self._of_kind[name]

    def by_block(self, values: np.ndarray) -> np.ndarray:
        """For each block, the sum over itself and its inline elements."""
        return np.bincount(self.block, values, len(values))

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each element, the sum over itself and all inside it, except what is dropped."""
        return _totals(values, self.kept, self.parent)

    def holds(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen elements and all that are around them, except what is dropped."""
        return _handed_up(chosen, self.kept, self.parent)

    def add_up(self) -> None:
        self.size, self.prose = self.total(self.own), self.total(self.own_prose)

    def drop(self, chosen: np.ndarray) -> None:
        """An element without text stays, because it may hold the image of a formula."""
        if np.count_nonzero(chosen := chosen & (self.size > 0)):
            self.kept[self.is_under(chosen)] = False
            self.add_up()

    def inside(self, element: int) -> np.ndarray:
        mask = np.zeros(len(self.tag), bool)
        mask[element + 1 : self.after[element]] = True
        return mask

    def outermost(self, elements: list[int]) -> list[int]:
        found: list[int] = []
        for element in elements:
            if not found or element >= self.after[found[-1]]:
                found.append(element)
        return found

    def text_of(self, element: int) -> bytes:
        """With its entities as the page has them."""
        cell = self.columns.item
        return self.text[cell(scan.TEXT_START, element) : cell(scan.TEXT_END, element)].strip()

    def plain_text_of(self, element: int) -> str:
        """The start of its text, which is enough to recognise it."""
        return plain(self.text_of(element)[:2000])

    def opening_tags(self, chosen: np.ndarray) -> list[bytes]:
        starts, ends = self.columns[scan.START][chosen], self.columns[scan.INNER_START][chosen]
        return [self.source[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]

    def opening_tag(self, element: int) -> bytes:
        start, end = self.columns[scan.START, element], self.columns[scan.INNER_START, element]
        return self.source[start:end]

    def is_closed(self, element: int) -> bool:
        """Whether its own closing tag ended it, and not that of an element around it."""
        end = self.columns[scan.INNER_END, element]
        name = self.opening_tag(element)[1:4].lower()
        return self.source[end : end + 5].lower() == b"</" + name

    def _names_from(self, column: int, element: int) -> bytes:
        starts = self.columns[scan.NAMES_START]
        end = starts[element + 1] if element + 1 < len(starts) else len(self.names)
        return self.names[self.columns[column, element] : end]

    def id_of(self, element: int) -> bytes:
        """The words of its id."""
        return self._names_from(scan.ID_START, element)

    def likeness(self, element: int) -> tuple[int, bytes]:
        """Elements that one template made have the same tag and the same first name."""
        names = self._names_from(scan.NAMES_START, element)
        return int(self.tag[element]), names[1:].partition(b"|")[0]

    def html_of(self, element: int) -> bytes:
        """The element's source, without the content of what is dropped or is never shown."""
        starts, ends = self.columns[scan.INNER_START], self.columns[scan.INNER_END]
        inner = slice(element + 1, self.after[element])
        unseen = self.kind[inner] & (tags.SILENT | tags.FORMULA) == tags.SILENT
        cuts = places(unseen | ~self.kept[inner]) + element + 1
        at = starts[element]
        if self.kind[element] & (tags.TABLE | tags.PROSE | tags.HEADING | tags.CODE):
            at = self.columns[scan.START, element]
        pieces = []
        # The style of any other element is left behind with its tag, unless it keeps line ends.
        if at == starts[element] and b"white-space" in (tag := self.opening_tag(element)):
            pieces.append(b"<div" + tag[len(tag.split(None, 1)[0]) :])
        for start, end in zip(starts[cuts].tolist(), ends[cuts].tolist(), strict=True):
            if start >= at and self.source.find(b"math/tex", max(start - 100, at), start) < 0:
                pieces.append(self.source[at:start])
                at = end
        return b"".join([*pieces, self.source[at : ends[element]]])
