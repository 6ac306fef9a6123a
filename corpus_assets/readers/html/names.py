"""What an element's tag, class and id say about its part in the page.

The scanner writes `class="mainNav top"` as `| main nav | top `. In the lists here a star stands for
more letters or words, and a dash for the space between two words.
"""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation
from numba import njit

from corpus_assets.readers.html.tags import code_of

# The roles. Where an element's names disagree, the highest wins.
_NO_ROLE = 0
HIDDEN = 1
FOLDED = 2  # An answer, a tab or a box. It is part of the text though it is set aside or hidden.
NOTE = 3  # The same, and its links are text too.
BUTTON = 4  # Furniture, unless it is the question above a folded answer.
FURNITURE = 5  # Menus, advertisements, buttons for sharing, teasers for other pages.
CONTROL = 6  # Furniture that is not text even in the middle of a sentence.
COMMENTS = 7
NOTICE = 8  # Furniture that can be longer than the main text, such as a cookie policy.
MAIN = 9
ARTICLE = 10
POST = 11  # The body of a post in a forum.

# These count wherever they are in a name.
_WORDS = {
    HIDDEN: "displaynone",
    FOLDED: "callout note accordion* collaps* tabpanel faq* spoiler abstract",
    NOTE: "footnote* sidenote admonition seealso",
    BUTTON: "btn dropdown",
    FURNITURE: """
        nav navi navigation *navbar topnav subnav mainnav sidenav *menu *crumb *crumbs topbar
        toolbar *footer masthead site-header copyright *sidebar side-bar rail ads advert* sponsor*
        adsbygoogle promo cta tooltip newsletter subscri* signup sign-up login share
        sharebar sharebox sharedaddy sharethis bdshare* sharing social related* recommend* popular
        trending recirc* pagination pager prev tags toc table-of-contents byline author bio meta
        signature disclaimer feedback filters facet facets credit qrcode testimonial* donat*
        complementary tuijian xiangguan fenxiang daohang banquan shengming
        """,
    CONTROL: """
        skip sr-only screen-reader visually-hidden visuallyhidden editsection headerlink hash-link
        noprint jammer
        """,
    COMMENTS: "comment comments commentlist disqus respond pinglun cmt",
    NOTICE: "cookie cookies consent gdpr onetrust cookiebot popup modal dialog contentinfo",
}
# These count as a whole name.
_NAMES = {
    # These describe the state or the subject of an element, as "has-sidebar" and "tag-social" do.
    _NO_ROLE: "has-* with-* no-* is-* not-* tag-* category-* format-* type-*",
    FOLDED: "topic",
    FURNITURE: "ad ad-* *-ad foot",
    NOTICE: "footer",
    MAIN: "rolemain",
    ARTICLE: " ".join(
        f"{whole}{dash}{part}"
        for whole in ("article", "entry", "post", "story", "news", "blog", "markdown")
        for dash in ("", "-")
        for part in ("body", "content", "text")
    )
    # MediaWiki, WeChat and the TRS system of Chinese public bodies.
    + " markdown mw-parser-output rich-media-content trs-editor zoom",
    # Discuz, PHPWind, XenForo, Discourse, bbPress, Khoros, Vanilla, Invision, Stack Exchange,
    # Question2Answer, vBulletin, wpForo and Kunena.
    POST: """
        t-f t-msgfont tpc-content bb-wrapper cooked bbp-topic-content bbp-reply-content
        lia-message-body-content message-|-user-content c-post-content-wrap js-post-body
        qa-q-view-content qa-a-item-content post-message js-post-content-text wpforo-post-content
        kmsg
        """,
}
_TAGS = {
    HIDDEN: "aside noscript",
    BUTTON: "button label",
    FURNITURE: "nav marquee",
    NOTICE: "footer dialog",
    MAIN: "main",
}


def _patterns(lists: dict[int, str], before: str, after: str) -> dict[bytes, int]:
    return {
        re.sub(r"^[| ]*\*|\*[| ]*$", "", before + word + after).replace("-", " ").encode(): role
        for role, words in lists.items()
        for word in words.split()
    }


_PATTERNS = _patterns(_WORDS, " ", " ") | _patterns(_NAMES, "| ", " |")
_SEARCH = BytesAhoCorasick(list(_PATTERNS), implementation=Implementation.DFA)
_PATTERN_ROLES = np.array(list(_PATTERNS.values()))
_TAG_ROLES = tuple((code_of(tag), role) for role, tags in _TAGS.items() for tag in tags.split())
_MAIN_PATTERN = list(_PATTERNS).index(b"| rolemain |")
_ARTICLE_TAG, _BAR = code_of("article"), ord("|")


class Roles(NamedTuple):
    """For each element. 0 is no role."""

    by_tag_and_class: np.ndarray
    by_id: np.ndarray
    is_main: np.ndarray


@njit(cache=True)
def _roles(
    tags: np.ndarray,
    names: np.ndarray,
    id_starts: np.ndarray,
    matches: np.ndarray,
    elements: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each match is a pattern, its start and its end, in the names of one of `elements`."""
    ignored = np.zeros(len(names), np.bool_)
    for match in range(len(matches)):
        if _PATTERN_ROLES[matches[match, 0]] == _NO_ROLE:
            place = matches[match, 1] + 1
            ignored[place - 1] = True
            while names[place] != _BAR:
                ignored[place] = True
                place += 1
    by_class, by_id = np.zeros(len(tags), np.int64), np.zeros(len(tags), np.int64)
    is_main = np.zeros(len(tags), np.bool_)
    for match, element in enumerate(elements):
        pattern, place = matches[match, 0], matches[match, 1]
        is_main[element] |= pattern == _MAIN_PATTERN
        if not ignored[place]:
            roles = by_id if place >= id_starts[element] else by_class
            roles[element] = max(roles[element], _PATTERN_ROLES[pattern])
    for element, tag in enumerate(tags):
        # An <article> takes the names of its author and its subjects as classes.
        if tag == _ARTICLE_TAG:
            by_class[element] *= by_class[element] != FURNITURE
            by_id[element] *= by_id[element] != FURNITURE
        for code, role in _TAG_ROLES:
            if tag == code:
                by_class[element] = max(by_class[element], role)
                is_main[element] |= role == MAIN
    return by_class, by_id, is_main


def roles_of(tags: np.ndarray, names: bytes, starts: np.ndarray, id_starts: np.ndarray) -> Roles:
    """`starts` says where the names of each element begin, and `id_starts` where its id does."""
    found = _SEARCH.find_matches_as_indexes(names, overlapping=True)
    matches = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found)).reshape(-1, 3)
    elements = starts.searchsorted(matches[:, 1], "right") - 1
    return Roles(*_roles(tags, np.frombuffer(names, np.uint8), id_starts, matches, elements))
