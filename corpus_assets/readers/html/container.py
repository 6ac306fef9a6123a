"""Finds the one element that holds an article: much prose, and few links and labels."""

import numpy as np
from numba import njit

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.outline import Outline, places

# What a byte of a link and a byte of a label take from an element's worth. A byte of prose adds 1.
LINK_COST = 0.5
LABEL_COST = 0.15
# No child takes more than this from its parent, so one long list of links cannot hide an article.
MAX_COST = 120
# Prose counts for less each time the tree branches, so scattered teasers are worth less.
BRANCH_SHARE = 0.95
# An element is preferred to its parent if it has this share of the worth.
INNER_SHARE = 0.85
# An element that is named as the article is believed if it has this share of the prose.
NAMED_SHARE = 0.4
# This much prose beside an element shows that the element is only a piece of the text.
NEIGHBOUR_PROSE = 60


@njit(cache=True)
def _worth(own: np.ndarray, parent: np.ndarray, is_branch: np.ndarray) -> np.ndarray:
    worth, branches = own.copy(), np.zeros(len(own), np.int64)
    for element in range(len(own) - 1, 0, -1):
        share = BRANCH_SHARE if branches[element] > 1 else 1.0
        worth[parent[element]] += max(-MAX_COST, worth[element] * share)
        branches[parent[element]] += is_branch[element]
    return worth


def _named_article(page: Outline, outer: int) -> int:
    named = places((page.role == names.ARTICLE) & page.inside(outer) & page.kept)
    if not len(named):
        return outer
    article = int(named[page.prose[named].argmax()])
    together = page.prose[page.outermost(named.tolist())].sum()
    believed = page.prose[article] >= max(page.prose[outer] * NAMED_SHARE, together * 0.8)
    return article if believed else outer


def _is_a_piece(page: Outline, element: int) -> bool:
    if page.kind[element] & (tags.PROSE | tags.HEADING | tags.ROW | tags.CODE):
        return True
    if page.role[element] == names.ARTICLE:
        return False
    # An element that only wraps this one, such as a tag left open, hides what is beside it.
    while (outer := page.parent[element]) and page.prose[outer] == page.prose[element]:
        only_wraps = page.size[outer] == page.size[element] or not page.is_closed(outer)
        if not only_wraps or page.kind[outer] & (tags.CELL | tags.ROW | tags.TABLE):
            break
        element = outer
    parent, likeness = page.parent[element], page.likeness(element)
    beside = page.own_prose[parent]
    other = parent + 1
    while other < page.after[parent]:
        if other != element and page.prose[other]:
            is_text = page.kind[other] & (tags.PROSE | tags.HEADING)
            # A sentence in a paragraph counts in full, however short.
            if page.kind[other] & tags.P and page.prose[other] > page.size[other] * 0.3:
                beside += page.size[other]
            elif is_text or page.likeness(other) == likeness:
                beside += page.prose[other]
        other = page.after[other]
    return beside > NEIGHBOUR_PROSE


def container_in(page: Outline, scope: int) -> int:
    """The best element inside `scope`, which may be `scope` itself."""
    labels = page.own - page.own_links - page.own_prose
    own = page.own_prose - LINK_COST * page.own_links - LABEL_COST * labels
    own = np.where(page.kept, own, page.own * -LINK_COST / 2)
    worth = _worth(own, page.parent, page.is_a(tags.BLOCK) & (page.size > 0))
    best = _named_article(page, scope + int(worth[scope : page.after[scope]].argmax()))
    if worth[best] <= 0:
        return scope
    inner = worth[best : page.after[best]]
    best += int(places(inner >= worth[best] * INNER_SHARE)[-1])
    # The best text may be just one part of an element that is named as the article.
    around = places((page.role[scope:best] == names.ARTICLE) & (page.after[scope:best] > best))
    if len(around) and page.role[best] != names.ARTICLE:
        best = scope + int(around[-1])
    while best != scope and _is_a_piece(page, best):
        best = int(page.parent[best])
    return best
