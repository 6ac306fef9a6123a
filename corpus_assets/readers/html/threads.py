"""Finds the posts of a forum thread, or a question and its answers."""

import re
from collections import defaultdict

import numpy as np

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.outline import Outline, places

_THREAD_ADDRESS = re.compile(
    r"(?i)[/.](?:forums?|bbs|boards?|community|discuss\w*|ask|answers?|club)[/.]"
    r"|/(?:t|threads?|questions?|comments)(?![\w-])|(?:view|show)(?:thread|topic)|[?&]tid="
    r"|/thread-\d"
)


def says_it_is_a_thread(page: Outline, url: str | None) -> bool:
    in_microdata = b"discussion forum posting" in page.names or b"org qapage" in page.names
    return in_microdata or _THREAD_ADDRESS.search(url or "") is not None


def known_posts(page: Outline, is_thread: bool) -> list[int]:
    """The bodies of the posts, where common forum software made the page."""
    posts = page.outermost(places((page.role == names.POST) & page.kept).tolist())
    enough = page.prose[0] * (0.05 if is_thread else 0.3)
    return posts if page.prose[posts].sum() > enough else []


def repeated_posts(page: Outline) -> list[int]:
    """The bodies of the posts in any thread: elements that look alike and hold most prose."""
    alike: dict[tuple[int, bytes], list[int]] = defaultdict(list)
    for element in places((page.size > 0) & page.is_a(tags.BLOCK)).tolist():
        alike[page.likeness(element)].append(element)
    best: list[int] = []
    highest = 0.0
    for (_, name), elements in alike.items():
        if not name or len(posts := page.outermost(elements)) < 2:
            continue
        # These are the paragraphs of one text.
        if page.kind[posts[0]] & tags.P and page.parent[posts[0]] == page.parent[posts[1]]:
            continue
        prose, size = page.prose[posts].sum(), page.size[posts].sum()
        # Names, dates and buttons make a whole post worth less than its body.
        worth = prose - (size - prose) * 0.3
        if prose >= page.prose[0] * 0.5 and worth >= highest:
            best, highest = posts, worth
    return best


def drop_quoted_posts(page: Outline, posts: list[int]) -> None:
    """A reply often quotes an earlier post in full. A quotation from elsewhere stays."""
    repeats = np.zeros(len(page.tag), bool)
    quotes = page.has_tag("blockquote")
    earlier: list[bytes] = []
    for post in posts if quotes.any() else ():
        for quote in (places(quotes[post : page.after[post]]) + post).tolist():
            text = page.text_of(quote)
            middle = text[len(text) // 2 :][:40]
            repeats[quote] = len(middle) > 15 and any(middle in said for said in earlier[-100:])
        earlier.append(page.text_of(post))
    page.drop(repeats)
