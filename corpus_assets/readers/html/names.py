"""What an element's tag, class and id say about its part in the page.

The scanner writes `class="mainNav top"` as `| main nav | top `. In the lists here a star stands for
more letters or words, and a dash for the space between two words.
"""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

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
_TAG_ROLES = {code_of(tag): role for role, tags in _TAGS.items() for tag in tags.split()}
_MAIN_PATTERN = list(_PATTERNS).index(b"| rolemain |")


class Roles(NamedTuple):
    """For each element. 0 is no role."""

    by_tag_and_class: np.ndarray
    by_id: np.ndarray
    is_main: np.ndarray


def roles_of(tags: np.ndarray, names: bytes, starts: np.ndarray, id_starts: np.ndarray) -> Roles:
    """`starts` says where the names of each element begin, and `id_starts` where its id does."""
    matches = _SEARCH.find_matches_as_indexes(names, overlapping=True)
    patterns, places, _ = np.fromiter(chain.from_iterable(matches), np.int64).reshape(-1, 3).T
    found = _PATTERN_ROLES[patterns]
    bars = np.flatnonzero(np.frombuffer(names, np.uint8) == ord("|"))
    name = bars.searchsorted(places, "right")
    counts = np.ones(len(bars) + 1, bool)
    counts[name[found == _NO_ROLE]] = False
    elements = starts.searchsorted(places, "right") - 1
    roles = np.zeros((2, len(tags)), np.int64)
    in_id = places >= id_starts[elements]
    np.maximum.at(roles.ravel(), elements + in_id * len(tags), found * counts[name])
    # An <article> takes the names of its author and its subjects as classes.
    roles[(tags == code_of("article")) & (roles == FURNITURE)] = 0
    by_tag = np.zeros(len(tags), np.int64)
    for code, role in _TAG_ROLES.items():
        by_tag[tags == code] = role
    is_main = by_tag == MAIN
    is_main[elements[patterns == _MAIN_PATTERN]] = True
    return Roles(np.maximum(roles[0], by_tag), roles[1], is_main)
