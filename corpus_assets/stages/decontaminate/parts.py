"""Tells a test item from the parts that other texts may share with it."""

import re

from corpus_assets.text.stops import OTHER_STOPS

# An item with these words quotes a passage or opens with a stock instruction.
REFERS = re.compile(
    r"\b(?:passages?|excerpts?|extract|quot(?:e|ation)|speech|speaker|author|poem|wrote|written"
    r"|th(?:is|ese) (?:text|document|words|lines|statement)|following|below|above)\b"
    r"|材料|这段|这句|上述|上文|文中|作者|出自|下面|下列",
    re.I,
)
QUOTED = re.compile(r'"[^"]{60,}+"|“[^“”]{20,}+”|「[^「」]{20,}+」')
SENTENCE_END = re.compile(rf"(?<=[.?!{OTHER_STOPS}])[\"'”’)]?\s+|(?<=[。？！])|\n")
WORD = re.compile(r"[a-z\u0370-\u1fff]{5,}|[\uac00-\ud7a3]{2}|(?=([\u4e00-\u9fff]{2}))")
# A choice's label, such as `b` or `option2`, has at most this many letters and digits.
LABEL, SHORT_LABEL = 8, 2


def ask_of(question: str, shares_wording: bool) -> str | None:
    """The item's own sentence, if the rest may be a quotation or an instruction. A page that has
    only the rest does not hold the item."""
    unquoted = QUOTED.sub("\n", question)
    sentences = [each for each in SENTENCE_END.split(unquoted) if re.search(r"\w", each)]
    if not sentences or (len(sentences) < 2 and unquoted == question):
        return None
    *rest, ask = sentences
    # A problem's last sentence takes up its words, or works with its figures.
    stands_apart = not re.search(r"\d", before := " ".join(rest)) and _words(ask).isdisjoint(
        _words(before)
    )
    is_own = shares_wording or unquoted != question or stands_apart or REFERS.search(question)
    return ask if is_own else None


def _words(text: str) -> set[str]:
    return {match[0][:5] or match[1] for match in WORD.finditer(text.lower())}


def has_choices(text: str, question: str, choices: list[str]) -> bool:
    """Whether all the choices follow the question, in any order and with any labels. All three are
    normalised."""
    at = text.find(question)
    while at >= 0:
        if _follow(text, at + len(question), choices, 2 * LABEL):
            return True
        at = text.find(question, at + 1)
    return False


def _follow(text: str, at: int, choices: list[str], gap: int) -> bool:
    left = sorted(choices, key=len, reverse=True)
    while left:
        # A choice such as `2` is found anywhere, so it has to come at once.
        reaches = [gap if len(each) > 3 or gap > LABEL else SHORT_LABEL for each in left]
        places = [text.find(c, at, at + r + len(c)) for c, r in zip(left, reaches, strict=True)]
        if not (found := [(place, n) for n, place in enumerate(places) if place >= 0]):
            return False
        place, nearest = min(found)
        at, gap = place + len(left.pop(nearest)), LABEL
    return True
