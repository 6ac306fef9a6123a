"""Chooses the parts of a page that hold its main text, by the kind of page that it is."""

import numpy as np

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.container import container_in
from corpus_assets.readers.html.furniture import SENTENCE, drop_comments, drop_link_lists
from corpus_assets.readers.html.outline import Outline
from corpus_assets.readers.html.threads import drop_quoted_posts, known_posts, repeated_posts

# The <main> element is believed if it has this share of the page's prose.
MAIN_SHARE = 0.2
# A page is a listing if its best text is less than this share of its <main> element.
LISTING_SHARE = 0.25


def headline_of(page: Outline, title: str) -> int | None:
    """The element that shows the page's title."""
    encoded = title.encode()
    size = len(encoded)
    likely = (page.size > size * 0.4) | page.has_tag("h1")
    likely &= (page.size > 5) & (page.size < size + 20) & page.is_a(tags.BLOCK)
    likely &= page.is_a(tags.HEADING) | (page.total(page.own_links) == 0)
    found = [
        (bool(page.kind[element] & tags.HEADING), len(text), element)
        for element in np.flatnonzero(likely).tolist()
        if page.text_of(element)[:3] in encoded and (text := page.plain_text_of(element)) in title
    ]
    return max(found)[-1] if found else None


def lead_between(page: Outline, headline: int, body: int) -> list[int]:
    """The summary of an article, or the first post of a thread, when it stands above the rest."""
    first = page.after[headline]
    is_lead = page.by_block(page.own_prose * page.kept) > SENTENCE / 2
    is_lead &= (page.by_block(page.own) > SENTENCE) & (page.after <= body)
    found = np.flatnonzero(is_lead[first:body]) + first
    text = page.text_of(body)
    return [
        lead for lead in page.outermost(found.tolist()) if page.text_of(lead)[20:60] not in text
    ]


def main_parts(page: Outline, is_thread: bool, is_article: bool) -> list[int]:
    posts = known_posts(page, is_thread)
    # An article can have an address such as /community/.
    if is_article and page.prose[page.role == names.ARTICLE].max(initial=0) > page.prose[0] * 0.7:
        is_thread = False
    if posts or (is_thread and (posts := repeated_posts(page))):
        drop_quoted_posts(page, posts)
        return posts
    if not is_thread:
        drop_comments(page)
    # A page without links is a plain document, with nothing around its text.
    if not page.is_a(tags.LINK).any():
        return [0]
    mains = np.flatnonzero((page.role == names.MAIN) & (page.prose > page.prose[0] * MAIN_SHARE))
    scope = int(mains[0]) if len(mains) == 1 else 0
    container = container_in(page, scope)
    is_article = is_article or page.role[container] == names.ARTICLE
    # In a listing or a catalogue, the links and the short lines are the text.
    if scope and not is_article and page.prose[container] < page.size[scope] * LISTING_SHARE:
        return [scope]
    drop_link_lists(page, container)
    return [container]
