"""Chooses the parts of a page that hold its main text, by the kind of page that it is."""

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.container import container_in
from corpus_assets.readers.html.furniture import (
    FEW_WORDS,
    PARAGRAPHS,
    SENTENCE,
    drop_comments,
    drop_link_lists,
    main_element,
)
from corpus_assets.readers.html.outline import Outline, places
from corpus_assets.readers.html.surroundings import widened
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
    likely &= page.is_a(tags.HEADING) | ~page.holds(page.own_links > 0)
    found = [
        (bool(page.kind[element] & tags.HEADING), len(text), element)
        for element in places(likely).tolist()
        if page.text_of(element)[:3] in encoded and (text := page.plain_text_of(element)) in title
    ]
    return max(found)[-1] if found else None


def heading_above(page: Outline, body: int) -> int | None:
    """The headline of a page whose title says something else."""
    is_h1 = page.has_tag("h1") & (page.size > 0)
    if is_h1[body : page.after[body]].any():
        return None
    # A heading that is a link, outside the article, is the name of the site.
    is_h1 &= ~page.holds(page.own_links > 0) | page.in_text
    found = places(is_h1[:body])
    return int(found[-1]) if len(found) else None


def _holds_the_text(page: Outline, main: int) -> bool:
    if page.prose[main] > page.prose[0] * MAIN_SHARE:
        return True
    # Beside a short page stand a few boxes. Beside a misplaced <main> stands a whole article.
    is_article = (page.role == names.ARTICLE) | page.has_tag("article")
    outside = page.prose[is_article & ~page.inside(main) & ~page.holds(page.is_main)]
    is_short = page.prose[0] < 2 * PARAGRAPHS and page.holds(page.has_tag("h1"))[main]
    return bool(is_short and page.prose[main] > outside.max(initial=FEW_WORDS))


def lead_between(page: Outline, headline: int, body: int) -> list[int]:
    """The summary of an article, or the first post of a thread, when it stands above the rest."""
    first = page.after[headline]
    is_lead = page.by_block(page.own_prose * page.kept) > SENTENCE / 2
    is_lead &= (page.by_block(page.own) > SENTENCE) & (page.after <= body)
    found = places(is_lead[first:body]) + first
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
    main = main_element(page)
    scope = main if _holds_the_text(page, main) else 0
    container = container_in(page, scope)
    is_article = is_article or page.role[container] == names.ARTICLE
    # In a listing or a catalogue, the links and the short lines are the text.
    if scope and not is_article and page.prose[container] < page.size[scope] * LISTING_SHARE:
        return [scope]
    container = widened(page, container, scope)
    drop_link_lists(page, container)
    # If it is not clear which of the two is the text, both stay.
    return (
        page.outermost(sorted({container, main}))
        if main and page.prose[main] > FEW_WORDS
        else [container]
    )
