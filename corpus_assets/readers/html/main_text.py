"""Chooses the parts of a page that hold its main text, by the kind of page that it is."""

import numpy as np

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.container import container_in
from corpus_assets.readers.html.outline import Outline
from corpus_assets.readers.html.threads import drop_quoted_posts, known_posts, repeated_posts

# Less prose than this, in bytes, is too little to be sure that it is the main text.
SOME_PROSE = 300
# A paragraph between the headline and the body is kept if it has this much prose.
LEAD = 100


def drop_furniture(page: Outline) -> None:
    """A name such as "sidebar-layout" can be on the whole page, so what holds the text stays."""
    role = page.role
    is_sign = page.has_tag("h1") | (role == names.MAIN) | (role == names.POST)
    is_sign |= (role == names.ARTICLE) & (page.prose > 1000)
    spared = (page.total(is_sign) > 0) & (page.prose > SOME_PROSE)
    spared |= page.total(page.has_tag("pre")) > 0
    # Words in the middle of a sentence belong to it, whatever they are called.
    in_sentence = ~page.is_a(tags.BLOCK) & (
        page.by_block(page.own_prose)[page.block] > page.prose + 60
    )
    spared |= in_sentence & (role >= names.FURNITURE) & (role != names.CONTROL) & (page.size < 80)
    # A question in a list of answers is often a button, or a button in a heading.
    in_heading = page.is_within(tags.HEADING)
    spared |= (page.has_tag("button") & (page.size > 35)) | (
        in_heading & (role == names.FURNITURE) & (page.size > page.size[page.block] / 2)
    )
    page.drop((role == names.NOTICE) & ~spared & (page.prose <= page.prose[0] - 100))
    unwanted = (role == names.HIDDEN) | (role == names.FURNITURE) | (role == names.CONTROL)
    for link in np.flatnonzero(in_heading & page.is_a(tags.LINK) & (page.size < 6)):
        unwanted[link] |= page.plain_text_of(link) in ("#", "¶", "§", "🔗")
    page.drop(unwanted & ~spared & (page.prose <= page.prose[0] / 2))


def _drop_comments(page: Outline) -> None:
    comments = (page.role == names.COMMENTS) & page.kept
    if not comments.any():
        return
    articles = page.total((page.role == names.ARTICLE) & (page.prose > 0))
    comments &= page.total(page.has_tag("h1")) == 0
    outermost = page.outermost(np.flatnonzero(comments).tolist())
    rest = page.prose[0] - page.prose[outermost].sum()
    if rest > SOME_PROSE or articles[0] > articles[outermost].sum():
        page.drop(comments & ((articles < articles[0]) | (articles == 0)))


def _drop_link_lists(page: Outline, container: int) -> None:
    lists = (page.total(page.own_links) > page.size * 0.7) & (page.prose < page.size * 0.15)
    lists &= page.inside(container) & page.is_a(tags.BLOCK)
    # One link among the items of a list or the cells of a table is a part of it.
    lists &= ~page.is_within(tags.HEADING | tags.ITEM) & ~page.is_a(tags.CELL | tags.ROW)
    lists &= ~page.is_a(tags.P) | (page.size < 150)
    lists &= page.total(page.has_tag("th") | page.has_tag("pre") | page.is_a(tags.FORMULA)) == 0
    for element in np.flatnonzero(lists & page.is_a(tags.PROSE)):
        # A list that a sentence introduces with a colon completes that sentence.
        before = page.block[element - 1]
        if page.prose[before] > 30 and page.text_of(before).endswith((b":", "：".encode())):
            lists[element : page.after[element]] = False
    page.drop(lists)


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
    own_prose = page.by_block(page.own_prose * page.kept)[first:body]
    found = np.flatnonzero((own_prose > LEAD) & (page.after[first:body] <= body)) + first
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
        _drop_comments(page)
    mains = np.flatnonzero((page.role == names.MAIN) & (page.prose > page.prose[0] * 0.2))
    scope = int(mains[0]) if len(mains) == 1 else 0
    container = container_in(page, scope)
    is_article = is_article or page.role[container] == names.ARTICLE
    # In a listing or a catalogue, the links and the short lines are the text.
    if scope and not is_article and page.prose[container] < page.size[scope] * 0.25:
        return [scope]
    _drop_link_lists(page, container)
    return [container]
