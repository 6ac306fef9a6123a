"""Tells a line that was added to an old text for the sake of a web address or an ISBN, from one
in which the address belongs to the text. `strip_footers` and `anachronisms` share it."""

import re

from corpus_assets.text import protected

_ADDRESS = re.compile(r"(?:[a-z]+ ?: ?//|www\.)\S+|\S+@\S+|is[bs]n\S* ?\d[\dx -]+", re.I)
_WORD = re.compile(
    r"[\u3041-\u30ff\u4e00-\u9fff]{1,2}"
    r"|[\u0e00-\u109f\u1780-\u17ff]{1,4}"  # Thai and its neighbours have no spaces either
    r"|[\u0900-\u0dff]+|[\uac00-\ud7a3]{1,2}|[^\W\d_]{2,}"
)
_LINK_OR_ITEM = re.compile(
    r"\]\(|\]: |<\w+ |`|[\"']https?:|^\W*(?:\[\d+\]|\d+[.)] )|^\s*(?:[-*+]|\.\.) "
    r"|\[\d{4}-\d\d-\d\d\]|/OL\]|\b(?:[Rr]etrieved|[Aa]ccessed)\b"  # a reference
)
_NOTICE = re.compile(
    r"visit|online|available|download|scanned|digiti|e-?book|e-?text|titles|catalog|web ?site"
    r"|下载|更多|分享|免费",
    re.I,
)
_HAN_SENTENCE = re.compile(
    r"[\u4e00-\u9fff][，。；.]|为例|例如|[\u3041-\u30ff][、。]|[다요]\.|[।۔؟]"
)
# The address goes on with the sentence above it, or the ISBN ends the reference above it.
_CARRIED_ON = re.compile(r" (?:at|from|to|see|on)\n.*\Z|\d{4}\)?\.\nISBN.*\.\s*\Z")
# A notice has at most this many words beside its address, or the second figure if it reads as one.
FEW_WORDS, MOST_WORDS = 7, 16
# A text with more different addresses than this is about them, or cites them.
MOST_ADDRESSES = 20


class Addresses:
    def __init__(self, text: str, lines: list[str]) -> None:
        """`lines` are all those of the text that have an address."""
        different = {each.lower() for line in lines for each in _ADDRESS.findall(line)}
        self.are_own = len(different) > MOST_ADDRESSES or protected.is_born_digital(text)

    def is_notice(self, line: str, before: str) -> bool:
        """`before` is the last line above it that is not blank."""
        if _LINK_OR_ITEM.search(line):
            return False
        if any("/" in line[start:end] for start, end, _ in protected.identifiers(line)):
            return False
        rest = _ADDRESS.sub(" ", line)
        words = len(_WORD.findall(rest))
        if _HAN_SENTENCE.search(rest) and not _NOTICE.search(rest):
            return False
        if "isbn" in rest.lower() or (
            re.search("(?i)isbn", line) and re.search(r"\(\d{4}\)", line)
        ):
            return False  # it speaks of ISBNs, or cites a book
        if not words and _CARRIED_ON.search(f"{before}\n{line}") and not _NOTICE.search(before):
            return False
        if self.are_own:
            is_led_up_to = re.search(r"[:：]\s*$", before) or _ADDRESS.search(
                before.split("\n")[-1]
            )
            is_link = "//" in line and (is_led_up_to or line[:1].isspace())
            return not (words or is_link or "@" in line)
        return words <= (MOST_WORDS if _NOTICE.search(rest) else FEW_WORDS)
