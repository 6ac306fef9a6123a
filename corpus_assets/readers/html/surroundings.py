"""Adds to the best part of a text the rest of its <article> or <main>.

A recipe's ingredients or a short first section have too little prose to be chosen by themselves.
"""

import re

import numpy as np

from corpus_assets.readers.html import tags
from corpus_assets.readers.html.outline import Outline, places

# A teaser has at most this many bytes of text.
TEASER = 500
_LINK_WITHIN_THE_PAGE = re.compile(rb"""(?i)href\s*=\s*["']?#""")


def _whole_text(page: Outline, container: int, main: int) -> int:
    if main:
        return main
    around = page.after[: container + 1] > container
    for tag in ("article", "section"):
        if len(found := places(page.has_tag(tag)[: container + 1] & around)):
            return int(found[0])
    return container


def _drop_teasers(page: Outline, beside: np.ndarray) -> None:
    """A teaser is a few lines under a heading that leads to another page."""
    in_heading = page.is_within(tags.HEADING) | page.holds(page.is_a(tags.HEADING))
    links = beside & in_heading & page.is_a(tags.LINK) & page.is_within(tags.LINK)
    links &= (page.size > page.size[page.block] * 0.8) | ~page.is_within(tags.HEADING)
    titles = np.zeros(len(beside), bool)
    for link in places(links & (page.size > 0)).tolist():
        titles[link] = not _LINK_WITHIN_THE_PAGE.search(page.opening_tag(link))
    count = page.total(titles)
    page.drop(beside & (count > 1) & (page.size < count * TEASER))


def widened(page: Outline, container: int, main: int) -> int:
    """`main` is the page's main element, or 0."""
    whole = _whole_text(page, container, main)
    if whole != container:
        beside = page.inside(whole)
        beside[container : page.after[container]] = False
        beside[:container] &= page.after[:container] <= container
        _drop_teasers(page, beside)
    return whole
