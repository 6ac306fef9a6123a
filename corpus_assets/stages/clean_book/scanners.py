"""The notices and stamps of Google Books, HathiTrust, the Internet Archive and JSTOR."""

import re

import numpy as np
from rapidfuzz import fuzz, process, utils

from corpus_assets.stages.clean_book.lines import (
    LONG,
    Kind,
    Lines,
    Places,
    clusters,
    sentences_with,
)

# OCR reads the watermark's G as Vj, Lj or Cj, or the whole of it as digits.
GOOGLE = r"(?:[GC(]|[VLCK][jJ^r])[oO0]{2} ?[gQq8^] ?[lI1it] ?[eEcC6]|6008[1l]6"
DIGITIZED = r"D[i1l!]g[i1l!][tl][i1l!][zs][ec]d ?[bh][yv]"
# No old book has these names. "Google" is also an old spelling, so it counts only in a phrase.
NAMES = (
    r"[il1]nt[ec]r?n[ec]t ?arch[il1]v[ec]|archive ?\. ?org|hathi ?trust|hdl\.handle\.net|jstor"
    r"|google(?:['’]s| book| print|-digiti| \.? ?com)|(?:by|books ?\.) ?google"
    r"|digiti[sz]ed by (?:microsoft|the \w+ (?:library|university))"
)
STAMP = re.compile(
    rf"(?:.{{0,8}}|Univ.{{0,12}}){DIGITIZED}.{{0,22}}$"
    rf"|\W*Digiti[sz]ed\W*$|\W*(?:\w{{0,9}} ?b?y )?(?:{GOOGLE})\W*$"
    r"|(?i:\W*(?:in \S{4} with funding from|with funding from .{0,6}icrosoft"
    r"|(?:generated|downloaded) (?:on|at|for|by|from) .{0,90}\d{4}-\d\d-\d\d"
    r"|this content downloaded (?:from|on)|all use subject to (?:http|jstor)"
    r"|public domain(?: in the united states)? ?[,/] ?(?:google|http)"
    r"|scanned from the collections? of|the image (?:does not|doesn't) contain"
    r"|(?:ivi|m)icrosoft corporation\W*$|.{0,30} digital library\W*$))"
    r"|\W*Original from(?:$| (?:THE )?[A-Z]{3}| .{0,30}(?:Universit|Librar|College))"
)
CUES = (
    rf"{GOOGLE}|{DIGITIZED}|^Digiti|Original from|(?i:{NAMES}"
    r"|funding from|icrosoft|digital (?:cop|libr)"
    r"|downloaded|generated (?:on|at|for|by) .*-|use subject to|public domain|scanned from"
    r"|the image does|automated quer|usage guidelines|early journal content)"
)
INLINE = re.compile(
    rf" ?(?:{DIGITIZED}|Hosted by) (?:{GOOGLE}|the Internet Archive|Microsoft(?: ?®)?)"
)
MENTION = re.compile(NAMES, re.I)
SENTENCE = sentences_with(NAMES)

# Stamps that fill a whole line. They are matched approximately, to allow for OCR errors.
STAMPS = (
    "digitized by google",
    "hosted by google",
    "digitized by microsoft",
    "digitized by the internet archive",
    "in 2008 with funding from",
    "with funding from microsoft corporation",
    "in 2008 with funding from microsoft corporation",
    "public domain google digitized",
)
# A phrase or two from each sentence of the notices that open a scan.
NOTICE = (
    "this is a digital copy of a book",
    "a book that was preserved for generations",
    "before it was carefully scanned",
    "world s books discoverable online",
    "long enough for the copyright to expire",
    "a public domain book is one that",
    "legal copyright term has expired",
    "may vary country to country",
    "our gateways to the past",
    "often difficult to discover",
    "notations and other marginalia",
    "reminder of this book s long journey",
    "to a library and finally to you",
    "proud to partner with libraries",
    "we are merely their custodians",
    "keep providing this resource",
    "prevent abuse by commercial parties",
    "restrictions on automated querying",
    "non commercial use of the files",
    "personal non commercial purposes",
    "do not send automated queries",
    "optical character recognition",
    "use of public domain materials",
    "watermark you see on each file",
    "through google book search",
    "ensuring that what you are doing is legal",
    "public domain for users in",
    "still in copyright varies from country",
    "we can t offer guidance on whether",
    "appearance in google book search",
    "copyright infringement liability",
    "organize the world s information",
    "helping authors and publishers reach",
    "full text of this book on the web",
    "early journal content on jstor",
    "scholarly works digitized and made freely",
    "known as the early journal content",
    "leading academic journals",
    "mid seventeenth to the early twentieth",
    "read and share the early journal content",
    "redistribute in any way for non commercial",
    "digital library of academic journals",
    "powerful research and teaching platform",
    "not for profit organization that also",
    "your use of the jstor archive",
    "jstor is a not for profit service",
    "content in a trusted digital archive",
    "facilitate new forms of scholarship",
    "digitize preserve and extend access",
)
NOTICE_HEADINGS = re.compile(r"\W*(?:usage guidelines|we also ask that you|about google)", re.I)
NOTICE_REACH = 5
TOP = 6


def remove_scanners(lines: Lines) -> None:
    cued = lines.found(CUES)
    stamps = {place for place, line in cued.items() if len(line) < 200 and STAMP.match(line)}
    stamps |= _mangled_stamps(lines)
    glued = [place for place in cued if place not in stamps and INLINE.search(lines.text[place])]
    _remove_notices(lines, [place for place in cued if place not in stamps and place not in glued])
    for place in sorted(stamps):
        lines.remove(slice(place, place + 1 + _carried_over(lines, place)), Kind.digitiser)
    lines.cut([place for place in glued if not lines.kind[place]], INLINE, Kind.digitiser)

    if lines.is_born_digital:
        return
    named = [place for place in cued if not lines.kind[place] and MENTION.search(lines.text[place])]
    # Away from any notice, a line that goes on with a sentence is the book's own.
    notices = np.flatnonzero(lines.kind == Kind.digitiser)
    named = [place for place in named if not _is_inside_sentence(lines, place, notices)]
    lines.remove([place for place in named if lines.length[place] <= LONG // 3], Kind.digitiser)
    lines.cut([place for place in named if not lines.kind[place]], SENTENCE, Kind.digitiser)


def _is_inside_sentence(lines: Lines, place: int, notices: Places) -> bool:
    first, last = np.searchsorted(notices, [place - 3 * NOTICE_REACH, place + 3 * NOTICE_REACH])
    begun = place and not (lines.after_blank[place] or lines.ended[place - 1])
    return first == last and bool(begun and lines.prose[place - 1])


def _mangled_stamps(lines: Lines) -> set[int]:
    places = np.flatnonzero((lines.length >= 14) & (lines.length <= 52) & (lines.kind == 0))
    stamps: set[int] = set()
    for part in np.array_split(places, len(places) // 50_000 + 1):
        texts = lines.text.gather(part).str.to_lowercase().to_list()
        scores = process.cdist(STAMPS, texts, scorer=fuzz.ratio, score_cutoff=79, dtype=np.uint8)
        stamps.update(part[scores.any(axis=0)].tolist())
    return stamps


def _carried_over(lines: Lines, place: int) -> bool:
    """Whether the next line finishes this stamp, as "Google" does after "Digitized by"."""
    if place + 1 == len(lines) or lines.length[place + 1] > 70:
        return False
    last, name = lines[place].lower().split()[-1:], lines[place + 1]
    if last in (["by"], ["digitized"]):
        return len(name) < 12 and fuzz.ratio(name.lower(), "google") >= 50
    words = re.findall(r"\w{4,}", name)
    proper = bool(words) and not any(word.islower() for word in words)
    return proper and (last == ["of"] or fuzz.ratio("".join(last), "from") >= 65)


def _remove_notices(lines: Lines, cued: list[int]) -> None:
    """Removes scanners' notices. The search starts at each cued line and at the top of the book,
    and spreads for as long as lines resemble a phrase of `NOTICE`."""
    waiting = [*cued, *lines.left()[:TOP].tolist()]
    seen: set[int] = set()
    hits = []
    while waiting:
        place = waiting.pop()
        if place in seen or not 0 <= place < len(lines):
            continue
        seen.add(place)
        if lines.kind[place] == 0 and _in_notice(lines, place):
            hits.append(place)
            waiting += range(place - NOTICE_REACH, place + NOTICE_REACH + 1)
    for run in clusters(sorted(hits), NOTICE_REACH):
        # An old book may resemble one phrase by chance, but not several, nor the notice's opening.
        if len(run) >= 3:
            stop = run[-1] + 1
            while stop < min(len(lines), run[-1] + 3) and _runs_on(lines, stop):
                stop += 1
            lines.remove(slice(run[0], stop), Kind.digitiser)
        elif any(_opens_notice(lines[place]) for place in run):
            lines.remove(run, Kind.digitiser)


def _in_notice(lines: Lines, place: int) -> bool:
    line = lines[place]
    if NOTICE_HEADINGS.match(line):
        return True
    if len(line) < 24 or lines.length[place] > LONG:
        return False
    words = " ".join(utils.default_process(line[:300]).split())
    if len(words) < 22:
        return False
    best = process.extractOne(words, NOTICE, scorer=fuzz.partial_ratio, score_cutoff=80)
    return best is not None


def _opens_notice(line: str) -> bool:
    words = utils.default_process(line[:300])
    return any(fuzz.partial_ratio(words, phrase) >= 82 for phrase in NOTICE[:2])


def _runs_on(lines: Lines, place: int) -> bool:
    return not (lines.after_blank[place] or lines.ended[place - 1]) and bool(lines.lower[place])
