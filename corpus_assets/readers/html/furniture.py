"""Drops what surrounds the main text of a page: menus, notices, comments and lists of links."""

import numpy as np

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.outline import Outline, places

# Amounts of prose, in bytes.
FEW_WORDS = 10
PHRASE = 60
SENTENCE = 100
PARAGRAPH = 300
PARAGRAPHS = 1000


def _names_a_source(page: Outline) -> np.ndarray:
    """The footer of a quotation says whose words they are."""
    quotes = page.has_tag("blockquote")
    if not np.count_nonzero(quotes):
        return quotes
    quotes = quotes | (page.has_tag("figure") & page.holds(quotes))
    footers = page.has_tag("footer") | page.has_tag("cite") | page.has_tag("figcaption")
    return page.is_under(footers & page.is_under(quotes))


def _spared(page: Outline) -> np.ndarray:
    """The elements that hold main text, whatever they are called."""
    role = page.role
    # A name such as "sidebar-layout" can be on an element that holds the whole article.
    is_sign = page.has_tag("h1") | (role == names.MAIN) | (role == names.POST)
    is_sign |= (role == names.ARTICLE) & (page.prose > PARAGRAPHS)
    holds_article = page.holds(is_sign) & (page.prose > PARAGRAPH)
    # So can a name such as "masthead" on the element that holds its headline.
    holds_article |= page.holds(page.is_main) & (page.prose > FEW_WORDS)
    holds_article |= page.in_text & (page.total(page.has_tag("h1") * page.size) > page.size * 0.2)
    holds_code = page.holds(page.has_tag("pre")) & (role != names.NOTICE)
    # A few words in the middle of a sentence belong to it.
    in_sentence = page.by_block(page.own_prose)[page.block] > page.prose + PHRASE
    in_sentence &= ~page.is_a(tags.BLOCK) & (page.size < 80)
    in_sentence &= (role != names.HIDDEN) & (role != names.CONTROL)
    # The question above a folded answer is often a long button, or a button in a heading.
    is_question = page.has_tag("button") & (page.size > 35)
    is_heading = page.is_within(tags.HEADING) & (page.size > page.size[page.block] / 2)
    spared = holds_article | holds_code | in_sentence | is_question | is_heading
    # In a manual made by Sphinx, a "sidebar" within the text is a box that the author wrote.
    boxes = page.has_tag("aside") & page.in_text
    if np.count_nonzero(boxes) and b"| headerlink " in page.names:
        spared |= page.is_under(boxes) & (role != names.CONTROL)
    return spared | _names_a_source(page)


def _swallowed_text(page: Outline, unwanted: np.ndarray) -> list[int]:
    """An element that was left open holds the paragraphs that follow it."""
    suspects = unwanted & page.in_text & page.holds(page.is_a(tags.P) & (page.prose > PHRASE))
    suspects &= ~page.is_a(tags.P | tags.ITEM | tags.CELL | tags.ROW)
    return [each for each in places(suspects).tolist() if not page.is_closed(each)]


def main_element(page: Outline) -> int:
    """The one element that the page marks as its main part, or 0 if that cannot be believed."""
    mains = places(page.is_main & (page.size > 0)).tolist()
    if len(mains := page.outermost(mains)) != 1:
        return 0
    main = mains[0]
    # A stray closing tag ended it early.
    if not page.is_closed(main) and page.after[main] < len(page.tag):
        return 0
    return main


def drop_furniture(page: Outline) -> None:
    role, spared = page.role, _spared(page)
    page.drop((role == names.NOTICE) & ~spared & (page.prose <= page.prose[0] - SENTENCE))
    unwanted = (role == names.HIDDEN) | ((role >= names.BUTTON) & (role <= names.CONTROL))
    unwanted[_swallowed_text(page, unwanted)] = False
    # What holds most of the prose is doubted, unless the page has its <main> element elsewhere.
    doubted = page.prose > page.prose[0] / 2
    main = main_element(page)
    if has_main := main and (page.size[main] > PARAGRAPH or page.prose[main] > FEW_WORDS):
        doubted &= page.inside(main) | page.holds(page.is_main)
    unwanted &= ~spared & ~doubted
    # If the names would take all the text of a long page, they do not mean what they seem to.
    if page.prose[0] > PARAGRAPHS and not has_main:
        lost = page.prose[page.outermost(unwanted.nonzero()[0].tolist())].sum()
        if page.prose[0] - lost < SENTENCE:
            unwanted &= page.prose < SENTENCE
    anchors = page.is_within(tags.HEADING) & page.is_a(tags.LINK) & (page.size < 6)
    for anchor in places(anchors).tolist():
        unwanted[anchor] |= page.plain_text_of(anchor) in ("#", "¶", "§", "🔗")
    page.drop(unwanted)


def drop_comments(page: Outline) -> None:
    """Readers' comments go only if the page has a text of its own."""
    comments = (page.role == names.COMMENTS) & page.kept
    if not np.count_nonzero(comments):
        return
    articles = page.total((page.role == names.ARTICLE) & (page.prose > 0))
    comments &= ~page.holds(page.has_tag("h1"))
    outermost = page.outermost(places(comments).tolist())
    rest = page.prose[0] - page.prose[outermost].sum()
    if rest > PARAGRAPH or articles[0] > articles[outermost].sum():
        page.drop(comments & ((articles < articles[0]) | (articles == 0)))


def drop_link_lists(page: Outline, container: int) -> None:
    lists = (page.total(page.own_links) > page.size * 0.7) & (page.prose < page.size * 0.15)
    lists &= page.inside(container) & page.is_a(tags.BLOCK)
    if not np.count_nonzero(lists):
        return
    # One link among the items of a list or the cells of a table is a part of it.
    lists &= ~page.is_within(tags.HEADING | tags.ITEM) & ~page.is_a(tags.CELL | tags.ROW)
    lists &= ~page.is_a(tags.P) | (page.size < 150)
    is_note = page.role == names.NOTE
    is_text = page.has_tag("th") | page.has_tag("pre") | page.has_tag("h1") | is_note
    lists &= ~page.holds(is_text | page.is_a(tags.FORMULA)) & ~page.is_under(is_note)
    lists &= ~_names_a_source(page)
    for element in places(lists & page.is_a(tags.PROSE)):
        # A list that a sentence introduces with a colon completes that sentence.
        before = page.block[element - 1]
        if page.size[before] > 40 and page.text_of(before).endswith((b":", "：".encode())):
            lists[element : page.after[element]] = False
    page.drop(lists)
