"""Finds the questions and answers of an accordion, which look like buttons and hidden parts."""

import re

import numpy as np
from numba import njit

from corpus_assets.readers.html import names, tags
from corpus_assets.readers.html.outline import Outline, places

_OPENS_SOMETHING = re.compile(rb"aria-expanded|aria-controls|collaps|accordion")
# An answer starts within this many elements of its question.
_NEAR = 8
# In bytes.
_LONGEST_QUESTION = 400
_LONGEST_ICON = 12


def _answer_to(page: Outline, question: int) -> int | None:
    """The next element with text, beside the question or beside what only wraps it."""
    outer = question
    while outer and page.size[page.parent[outer]] <= page.size[question] + _LONGEST_ICON:
        outer = page.parent[outer]
    answer, end = page.after[outer], page.after[page.parent[outer]]
    while answer < end and not page.size[answer]:
        answer = page.after[answer]
    return int(answer) if answer < end else None


@njit(cache=True)
def _followed_by(these: np.ndarray, chosen: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Those of `these` that have a chosen one among the next few elements."""
    found = np.zeros(len(these), np.bool_)
    for element in range(len(these)):
        if these[element]:
            for other in range(after[element], min(after[element] + _NEAR, len(these))):
                found[element] |= chosen[other]
    return found


def unfold(page: Outline) -> None:
    """Makes plain text of each question and its answer."""
    role = page.role
    is_button = page.has_tag("button") | page.has_tag("label") | (role == names.BUTTON)
    # A link may open a fold too. There are too many to look at, so it has to be in a named one.
    in_fold = page.is_under(role == names.FOLDED)
    is_folded = (role == names.HIDDEN) | (role == names.FOLDED)
    is_title = page.is_a(tags.HEADING) | page.has_tag("dt") | page.has_tag("summary")
    candidates = is_button | (page.is_a(tags.LINK) & in_fold)
    candidates |= _followed_by(is_title, role == names.HIDDEN, page.after)
    candidates &= (page.size > 1) & (page.size < _LONGEST_QUESTION)
    # Menus fold in the same way, but have no sentences.
    is_text = (page.prose > page.size * 0.25) & (page.total(page.own_links) < page.size / 2)
    for question in places(_followed_by(candidates, is_text, page.after)).tolist():
        answer = _answer_to(page, question)
        if answer is None or not is_text[answer] or role[answer] > names.BUTTON:
            continue
        text = page.text_of(question)[-_LONGEST_ICON:]
        asks = b"?" in text or "？".encode() in text
        if is_button[question] or page.kind[question] & tags.LINK:
            opens = _OPENS_SOMETHING.search(page.opening_tag(question))
            is_question = asks or opens or (in_fold[question] and is_folded[answer])
        else:
            is_question = is_folded[answer] and (asks or in_fold[question])
        if is_question:
            page.own_links[question : page.after[question]] = 0
            role[question] = role[answer] = names.FOLDED
    role[(role == names.HIDDEN) & in_fold & is_text] = names.FOLDED
