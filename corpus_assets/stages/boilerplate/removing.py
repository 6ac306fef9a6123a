"""Chooses which of a document's recurring lines go. Much that recurs is part of the text: a
recipe's headings, an exam's answers, a law's closing clause."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from corpus_assets.stages import brake
from corpus_assets.stages.boilerplate.wording import is_navigation, is_notice
from corpus_assets.stages.boilerplate.wrapping import ENDS_SENTENCE, passage_of, width
from corpus_assets.text.protected import Protected

HEADING = re.compile(r"#{1,6}\s|\*\*[^*]+\*\*$|[-=~^]{3,}$")
# Parts of a text's own build: a question, an answer, a turn of a chat, a numbered step or clause,
# an option, a footnote, a line that leads on to the next, and markup.
OWN = re.compile(
    r"""\W{0,3}(?:q|a|question|answer|solution|explanation|user|assistant|system|tool|human
        |问|答|問|问题|回答|(?:正确|参考)?答案|解析|用户|助手|系统|工具)\s*[:：】\]]
      | [(（]?(?:\d{1,3}(?:\.\d+)*|[A-H]|[一二三四五六七八九十]+)[.)、．）]
      | \d+(?:\.\d+)+\s
      | 第[\d一二三四五六七八九十百千零]+[条章节款]
      | (?:article|section|step|chapter)\s+[\dIVX]
      | [\[［〔]\^?\w{1,3}[\]］〕] | [¹²³⁴-⁹①-⑳†‡] | \^?\d{1,3}\s+[^\W\d] | (?:notes?|注\d*)\s*[:：]
      | .{0,200}(?:(?:the|correct|final)\ (?:answer|option|choice)\ is
        |答案[是为]|故选|起[施实][行施])
      | .*[:：]$ | [<{\\]|:::|\.\.\s|!!! | [\W_]+$""",
    re.X | re.I,
)
BULLET = re.compile(r"[-*+•·]\s")
# These lengths are in UTF-8 bytes, so that a Chinese character counts as about half a word.
SHORT = 20  # a shorter line may be an answer or a label
PROSE = 100  # a longer line of the document's own shows that its text has begun
OWN_LINES = 3  # a title, a date and an author may stand among the boilerplate
MENU = 3  # the fewest items of a menu
LABEL_WORDS, LABEL_COLUMNS = 4, 32  # the longest item of one
CONTEXT = 60


def cleaned(
    text: str,
    shares: dict[int, float],
    min_share_inside: float,
    max_share: float,
    notices_only: bool,
) -> dict[str, Any]:
    """`shares` has the numbers of the recurring lines, from 0."""
    unchanged = {"audit": [], "lines_removed": 0, "flagged": 0}
    if not shares:
        return unchanged
    raw = text.split("\n")
    lines = {number: line for number, line in enumerate(map(str.strip, raw)) if line}
    free = _free(text, lines, shares)
    edges = _at_edge(lines, lines, free) | _at_edge(reversed(lines), lines, free)
    common = {number for number in free if shares[number] >= min_share_inside}
    placed = edges | common
    going = _notices(lines, placed, notices_only) | _menus(lines, placed, shares, notices_only)
    if not going:
        return unchanged
    recurring = sum(len(lines[number]) for number in shares if number in lines)
    if recurring > max_share * sum(map(len, lines.values())) or len(going) == len(lines):
        entry = brake.flag("boilerplate", min(going) + 1, lines[min(going)], recurring, len(text))
        return unchanged | {"audit": [entry], "flagged": 1}
    audit, before = [], ""
    for number, line in lines.items():
        if number in going:
            audit.append(("boilerplate", number + 1, line, before[-CONTEXT:]))
        before = line
    return unchanged | {"text": _without(raw, going), "audit": audit, "lines_removed": len(going)}


def _free(text: str, lines: dict[int, str], shares: dict[int, float]) -> set[int]:
    """The recurring lines that are no heading, no part of the text's build, and not protected."""
    free = {
        n for n in shares if n in lines and not (HEADING.match(lines[n]) or OWN.match(lines[n]))
    }
    free -= {number for number in free if re.match(r"[-=~^]{3,}$", lines.get(number + 1, ""))}
    for first, last, _ in Protected(text).line_numbers(text) if free else []:
        free.difference_update(range(first - 1, last))
    return free


def _at_edge(order: Iterable[int], lines: dict[int, str], free: set[int]) -> set[int]:
    """The free lines that come before the document's own text, going in from one end."""
    found, passed = set(), 0
    for number in order:
        if number in free:
            found.add(number)
            continue
        line, passed = lines[number], passed + 1
        is_list = BULLET.match(line) or (OWN.match(line) and not re.match(r"[\W_]+$", line))
        if passed > OWN_LINES or is_list or len(line.encode()) > PROSE:
            break
    return found


def _notices(lines: dict[int, str], placed: set[int], notices_only: bool) -> set[int]:
    """A sentence that is wrapped over several lines goes whole or not at all."""
    going: set[int] = set()
    done, previous = -1, ""
    for number, line in lines.items():
        if number in placed and number > done:
            passage = passage_of(number, lines)
            done = passage[-1]
            # What follows a question, or a line such as "Answer:", is its answer.
            is_answer = previous.endswith(("?", "？", ":", "："))
            # What recurs in a list is mostly an item of it, such as a pinch of salt.
            if placed.issuperset(passage) and not is_answer and not BULLET.match(line):
                words = " ".join(lines[n] for n in passage)
                if is_notice(words) or (not notices_only and len(words.encode()) >= SHORT):
                    going.update(passage)
        previous = "" if number in going else line
    return going


def _menus(
    lines: dict[int, str], placed: set[int], shares: dict[int, float], notices_only: bool
) -> set[int]:
    """Runs of short labels, of which one leads to another page, such as "Home"."""
    going: set[int] = set()
    for is_run, group in groupby(lines, lambda n: n in placed and _is_label(lines[n])):
        run = list(group) if is_run else []
        links = [n for n in run if is_navigation(lines[n])]
        if not (links or notices_only):
            links = [n for n in run if not BULLET.match(lines[n])]
        # A menu is on all of a site's pages. A rarer line beside it starts the page's own text.
        least = 0.9 * min((shares[n] for n in links), default=0)
        items = [n for n in run if shares[n] >= least or links[0] < n < links[-1]] if links else []
        if len(items) >= MENU:
            going.update(items)
    return going


def _is_label(line: str) -> bool:
    label = line[2:] if BULLET.match(line) else line
    if len(label) > LABEL_COLUMNS or ENDS_SENTENCE.search(label) or re.search("[:：=]", label):
        return False
    return len(label.split()) <= LABEL_WORDS and width(label) <= LABEL_COLUMNS


def _without(raw: list[str], going: set[int]) -> str:
    """The blank lines that set a removed line apart go with it."""
    kept: list[str] = []
    after_gap = False
    for number, line in enumerate(raw):
        if number in going:
            after_gap = True
        elif line.strip() or not (after_gap and (not kept or not kept[-1].strip())):
            kept.append(line)
            after_gap = after_gap and not line.strip()
    while after_gap and not kept[-1].strip():
        kept.pop()
    return "\n".join(kept) + "\n" * (after_gap and raw[-1] == "")
