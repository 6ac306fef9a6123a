"""What an element's tag, class and id say about its part in the page.

The scanner writes `class="mainNav top"` as `| main nav | top `. In the lists here a star stands for
more letters or words, and a dash for the space between two words.
"""

import re
from itertools import chain

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from corpus_assets.readers.html.tags import code_of

# The roles. Where an element's names disagree, the highest wins.
_NO_ROLE = 0
HIDDEN = 1
ASIDE = 2  # A note or a folded answer. It is part of the text though it is set aside or hidden.
FURNITURE = 3  # Menus, advertisements, buttons for sharing, teasers for other pages.
CONTROL = 4  # Furniture that is not text even in the middle of a sentence.
COMMENTS = 5
NOTICE = 6  # Furniture that can be longer than the main text, such as a cookie policy.
MAIN = 7
ARTICLE = 8
POST = 9  # The body of a post in a forum.

# These count wherever they are in a name.
_WORDS = {
    HIDDEN: "displaynone",
    ASIDE: "footnote* sidenote admonition callout note accordion* collaps* tabpanel faq* spoiler",
    FURNITURE: """
        nav navi navigation *navbar topnav subnav mainnav sidenav *menu *crumb *crumbs topbar
        toolbar *footer masthead site-header copyright sidebar side-bar rail ads advert* sponsor*
        adsbygoogle promo cta tooltip dropdown newsletter subscri* signup sign-up login share
        sharebar sharebox sharedaddy sharethis bdshare* sharing social related* recommend* popular
        trending recirc* pagination pager prev tags toc table-of-contents byline author bio meta
        signature disclaimer feedback btn filters facet facets credit qrcode testimonial* donat*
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
    FURNITURE: "ad ad-* *-ad foot",
    NOTICE: "footer",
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
    FURNITURE: "nav button label marquee",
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
_TAG_CODES, _TAG_ROLES = np.array(
    sorted((code_of(tag), role) for role, tags in _TAGS.items() for tag in tags.split())
).T.copy()


def roles_of(tags: np.ndarray, names: bytes, starts: np.ndarray) -> np.ndarray:
    """The role of each element, or 0. `starts` says where the names of each begin."""
    roles = np.zeros(len(tags), np.int64)
    matches = _SEARCH.find_matches_as_indexes(names, overlapping=True)
    patterns, places, _ = np.fromiter(chain.from_iterable(matches), np.int64).reshape(-1, 3).T
    found = _PATTERN_ROLES[patterns]
    bars = np.flatnonzero(np.frombuffer(names, np.uint8) == ord("|"))
    name = bars.searchsorted(places, "right")
    counts = np.ones(len(bars) + 1, bool)
    counts[name[found == _NO_ROLE]] = False
    np.maximum.at(roles, starts.searchsorted(places, "right") - 1, found * counts[name])
    # An <article> takes the names of its author and its subjects as classes.
    roles[(tags == code_of("article")) & (roles == FURNITURE)] = 0
    # Sphinx names a section after its heading, which may be "Cookies" or "Navigation".
    if b"| headerlink " in names:
        roles[tags == code_of("section")] = 0
    place = _TAG_CODES.searchsorted(tags).clip(max=len(_TAG_CODES) - 1)
    return np.maximum(roles, _TAG_ROLES[place] * (_TAG_CODES[place] == tags))
