"""Notices characters that show on the page, but are missing from the text or wrong in it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache

import pycld2

from corpus_assets.readers.office.pdf.fonts import UNKNOWN, Face
from corpus_assets.readers.office.pdf.pages import Page

# Evidence, and the pages on which it was found.
Finding = tuple[str, list[int]]

_DIGIT = re.compile(r"\d")
_NUMBER_LEFT_OUT = re.compile(r"第 +[章条节]")
# Founder's typesetting gives these rare characters in place of Latin letters.
_FALSE_LATIN = re.compile(
    "[犃-犎犐-犞犠-犣犪犫犮犱犲犳犵犺犻犼犽犾犿狀狅狆狇狉狊狋狌狏狑狓狔狕]{2}"
)


def is_renumbered(face: Face) -> bool:
    """A font that numbers its glyphs one by one seems to use just the first characters of ASCII."""
    used = face.characters()
    run = next(count for count in range(len(used) + 1) if chr(ord("!") + count) not in used)
    return max(6, 0.8 * len(used)) <= run < 85


def garbled_labels(faces: Collection[Face]) -> set[Face]:
    """The fonts of charts whose labels come out as nonsense, and so are left out."""
    found = {face for face in faces if not face.on_page and is_renumbered(face)}
    total = sum(face.used.total() for face in faces if face.on_page)
    return found if sum(face.used.total() for face in found) < 0.1 * total else set()


def illegible(pages: list[Page], faces: Iterable[Face]) -> Iterator[Finding]:
    texts = {page.number: "\n".join(span.text for span in page.spans) for page in pages}
    length = sum(map(len, texts.values()))
    has_digits = sum(len(_DIGIT.findall(text)) for text in texts.values()) > 3 * len(pages)
    # Where the text has no digits but for page numbers, a few lost characters may be all of them.
    tolerated = max(7, 0.005 * length) if has_digits else 2

    drawn = {page.number: page.drawn_characters for page in pages if page.drawn_characters}
    if (count := sum(drawn.values())) > max(tolerated, 0.002 * length):
        yield f"digits or letters within the lines are drawings, not text ({count})", list(drawn)

    faces = [face for face in faces if face.is_text and face.used]
    unknown = [{c: n for c, n in f.used.items() if f.glyph(c)[0] == UNKNOWN} for f in faces]
    # The file may have said elsewhere what such a code means.
    left = sum(text.count(UNKNOWN) for text in texts.values())
    count = min(left, sum(sum(codes.values()) for codes in unknown))
    # One or two codes are bullets or ornaments, however often they occur.
    varied = sum(map(len, unknown)) > 2 or count > 0.2 * length
    whole_page = any(text.count(UNKNOWN) > max(50, 0.3 * len(text)) for text in texts.values())
    if (varied and count > tolerated) or whole_page:
        places = [number for number, text in texts.items() if UNKNOWN in text]
        yield f"a font does not say which characters it draws ({count} of them)", places

    for face in faces:
        spans = [(page.number, s.text) for page in pages for s in page.spans if s.face is face]
        if _is_nonsense(face, " ".join(text for _, text in spans), length, has_digits):
            sample = max((text for _, text in spans), key=len, default="")[:20]
            places = sorted({number for number, _ in spans})
            yield (
                "a font gives the wrong characters" + f", such as `{sample}`" * bool(sample),
                places,
            )

    if sum(len(_FALSE_LATIN.findall(text)) for text in texts.values()) > 2:
        places = [number for number, text in texts.items() if _FALSE_LATIN.search(text)]
        yield "Latin letters come out as rare Chinese characters", places
    if not has_digits and sum(len(_NUMBER_LEFT_OUT.findall(t)) for t in texts.values()) > 1:
        places = [number for number, text in texts.items() if _NUMBER_LEFT_OUT.search(text)]
        yield "there are gaps where the numbers of clauses belong", places


def _is_nonsense(face: Face, text: str, length: int, has_digits: bool) -> bool:
    used = face.characters()
    total = used.total()
    if is_renumbered(face):
        return True
    if total < max(20, 0.01 * length):
        return False

    def among(first: str, last: str) -> Counter[str]:
        return Counter({each: n for each, n in used.items() if first <= each <= last})

    # The digits of a font without a table of its characters often come out as signs.
    if len(signs := among("!", "/")) > 7 and signs.total() > 0.35 * total and not has_digits:
        return True
    # The bytes of another script, taken for Western letters.
    if len(western := among("¡", "ÿ")) > 15 and western.total() > 0.6 * total:
        return True
    if len(han := among("\u3400", "\u9fff")) > 40 and han.total() > 0.3 * total:
        return sum(n for each, n in han.items() if each in _common_han()) < 0.5 * han.total()
    # These eight make up more than half of the letters in any language that is written in them.
    small = among("a", "z") + Counter({e.lower(): n for e, n in among("A", "Z").items()})
    if face.fixed or small.total() < max(100, 0.4 * total) or len(small) < 18:
        return False
    if sum(small[each] for each in "aeinorst") > 0.38 * small.total():
        return False
    return not pycld2.detect("".join(filter(str.isprintable, text[:5000])), isPlainText=True)[0]


@cache
def _common_han() -> frozenset[str]:
    """The first level of the Chinese, Taiwanese and Japanese character sets."""
    rows = {"gb2312": range(0xB0, 0xD8), "big5": range(0xA4, 0xC7), "euc_jp": range(0xB0, 0xD0)}
    return frozenset(
        bytes((row, cell)).decode(encoding, errors="ignore")
        for encoding in rows
        for row in rows[encoding]
        for cell in range(0x40, 0xFF)
    )
