"""Weighs a number that may be a year after the cutoff, by the words around it."""

import re

# A year after this one is a forecast in any book, so it is not evidence.
LATEST = 2030
# The points that a date earns: for a citation or a bare mention, for a dated event, and for a date
# of publication.
WEAK, FIRM, IMPRINT = 1, 2, 3
SHORT_TEXT = 3000
TITLE_PAGES = 10_000
NEAR = 250

HAN_DIGITS = "〇一二三四五六七八九"
MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December|"
    r"(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
)
DAY = r"[0-3]?\d(?:st|nd|rd|th|d)?"
PUBLISHED = re.compile(
    r"(?:©|\(c\)|\b(?:copyright(?:ed)?|(?:re)?printed|published|printing|edition)[,:]?(?: in)?) ?$",
    re.I,
)
DATED = re.compile(rf"\b{MONTH}(?: {DAY})?(?: of)? ?,? $|\b{MONTH}(?: {DAY})?,$", re.I)
NUMERIC_DATE = re.compile(r"\b(?:on|dated) [0-3]?\d[/.][0-3]?\d[/.]$", re.I)
WHEN = re.compile(
    r"(?:\b(?i:in|since|during|until|till|the year|as of|A\. ?D\.|(?:in|by|since) (?:early|late)|"
    r"(?:spring|summer|autumn|fall|winter|end|census|election|Act) of)|\bBy) $|\bmid-$"
)
PERHAPS_WHEN = re.compile(r"\b(?:by|from|between|before|after|around|through) $", re.I)
DECADE = re.compile(r"\bthe (?:(?:early|late|mid)[ -])?$", re.I)
CITED = re.compile(r"(?:[A-Z][a-z]+|et al\.|[A-Z]\.)(?:,| \(|, \() ?$")
NOT_A_YEAR_AFTER = re.compile(
    r"(?:\b(?:one|once|parts?|\d+) in|\b(?:multipl|divid|increas|diminish|reduc|exceed)\w+ by|"
    r"\b(?:Nos?|pp?|Pages?|Figs?|Sec|Section|Art|Vol|Patent|Box|Room|B\. ?C)\.?,?) $",
    re.I,
)
UNIT = re.compile(
    r"[.,·:/]\d|[°%′]|/\.| ?[=×+|]|(?: ?(?:-|–|to|and|or) ?[\d,]+)?[ -]"
    r"(?:[BA]\. ?[CMH]\b|BCE?\b|[CF]\.|[A-Z][a-z]+ (?:Street|St\.|Avenue|Ave\.)|"
    r"(?:feet|foot|ft|lbs?|oz|grm?|cc|c\.c|[mck]m|k[gw]|h\.p|r\.p\.m|sq|cu|deg|per|cubic|square|"
    r"men|women|people|children|head|horse|candle|B\.t\.u|other|different|such|separate|out of|"
    r"of (?:the|these|them|which)|(?:year|day|hour|minute|second|part|case|ton|pound|mile|yard|"
    r"inch|inche|volt|ampere|ohm|watt|degree|grain|gram|gramme|gallon|metre|meter|fathom|cycle|"
    r"revolution|volume|dollar|franc|acre|time|word|page|patient|instance|trial)s?)\b)"
)
# A plural after a number is what it counts, unless it is the subject of a verb.
COUNTED = re.compile(r" (?!(?:was|has|his|its|this|thus|does|perhaps)\b)[a-z]{2,}[^\Wsu]s\b")
PAST_VERBS = (
    "was|were|had|did|became|began|came|went|took|made|won|lost|wrote|said|told|built|found|gave|"
    "saw|left|led|met|held|ran|rose|fell|grew|flew|sold|sent|broke|brought|bought|struck|born"
)
PAST = re.compile(
    rf"\b(?<!\bis )(?<!\bare )(?<!\bbe )(?:{PAST_VERBS}|(?!hundred)[a-z]{{2,}}[a-df-z]ed)\b"
)
FUTURE = re.compile(
    r"\b(?:will|shall|would|should|may|might|(?:is|are|not|be) (?:again )?due|falls? due|"
    r"expect\w*|predict\w*|forecast\w*|prophe\w+|foretold|probabl[ey]|future|hence|suppose|"
    r"imagine|(?:plan|hope|intend)\w* to|to (?:be|come|return|occur|recur|run|expire)|looked for|"
    r"payable|redeemable|matur(?:es?|ing|ity)|expir(?:es?|ing)|"
    r"next (?!day|year|month|week|morning)\w+)\b"
)
# Subjects in which old books list years to come without saying "will".
FORESEEN = re.compile(
    r"\b(?:comet|eclipse|transit|perihelion|opposition|conjunction|equinox|epoch|leap.year|"
    r"bissextile|calendar|easter|epact|bond|debenture|lease|mortgage|annuity|due)s?\b",
    re.I,
)
SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2})[.!?][\"”]? (?=[A-Z\"“])|[。！？]")
YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
HAN_NOT_A_YEAR = re.compile(r"(?:前|约|約|距今|长达|長達|历时|歷時|已有|经过|經過|近) ?$")
HAN_SPAN = re.compile(r" ?年(?:前|之久|以上|左右|的?[历歷]史)")
HAN_FUTURE = re.compile(r"[将將][于於在会會再]|年[将將]|[预預][计計测測言料]|[届屆][时時]|彗星")


def spellings(year: int) -> list[str]:
    han = "".join(HAN_DIGITS[int(digit)] for digit in str(year)) + "年"
    decade = [f"{year}s"] if year % 10 == 0 else []
    return [str(year), *decade, *{han, han.replace("〇", "零")}]


def needed(chars: int, old_years: int) -> float:
    """The points needed to drop a text. A longer text, or one with more old dates, needs more,
    since OCR has had more to misread."""
    return FIRM if chars < SHORT_TEXT else 2 * FIRM + chars / 500_000 + old_years / 100


def weigh(text: str, start: int, end: int, year: int, cutoff: int) -> int | None:
    """The points that a late year earns: 0 for a forecast or a likely misreading, and None if the
    number is not a date."""
    # Most candidates are figures, which the nearest words rule out.
    before, after = _squeezed(text[max(0, start - 60) : start]), _squeezed(text[end : end + 60])
    if text[end - 1] == "年":
        after = "年" + after
    points = _form(before[-32:], after, year, decade=text[end - 1] == "s")
    if points is None:
        return None
    before, after = _squeezed(text[max(0, start - NEAR) : start]), _squeezed(text[end : end + NEAR])
    if _is_row(text, start, end):
        return None
    if _misread(year, [int(each) for each in YEAR.findall(f"{before} {after}")], cutoff):
        return 0
    if points == IMPRINT:
        return points
    sentence = f"{SENTENCE_END.split(before)[-1]} {SENTENCE_END.split(str(year) + after)[0]}"
    if FUTURE.search(sentence.replace("May", "").lower()) or HAN_FUTURE.search(sentence):
        return 0
    if PAST.search(sentence) or "年" in text[end - 1 : end + 2]:
        return points
    if FUTURE.search(before) or FORESEEN.search(before + after):
        return 0
    return points if DATED.search(before[-32:]) else WEAK


def _form(before: str, after: str, year: int, decade: bool) -> int | None:
    if after.lstrip().startswith("年"):
        if HAN_NOT_A_YEAR.search(before) or HAN_SPAN.match(after):
            return None
        return FIRM if year % 100 or "月" in after[:6] else WEAK
    if before[-2:-1].isdigit() and not NUMERIC_DATE.search(before) and before[-1] != ",":
        # After a figure, only the day of a month can come before a year.
        return FIRM if DATED.search(before) and not UNIT.match(after) else None
    if UNIT.match(after) or NOT_A_YEAR_AFTER.search(before):
        return None
    if decade or after.startswith(("'s", "’s")):
        return FIRM if DECADE.search(before) else None
    if DATED.search(before) or NUMERIC_DATE.search(before):
        return FIRM
    if (counted := COUNTED.match(after)) and not PAST.match(after, counted.end() + 1):
        return None
    if PUBLISHED.search(before):
        return IMPRINT
    if WHEN.search(before):
        return FIRM if year % 100 else WEAK
    cited = CITED.search(before) and after[:1] in ("", ")", ",", ".", ";")
    return WEAK if year % 50 and (cited or PERHAPS_WHEN.search(before)) else None


def _is_row(text: str, start: int, end: int) -> bool:
    line = text[max(0, start - 80) : start].rpartition("\n")[2]
    line += text[end : end + 80].partition("\n")[0]
    if line.count("|") > 1 or line.count("\t") > 1:
        return True
    return len(re.findall(r"\d+", line)) > max(2, len(re.findall(r"[^\W\d]{2,}", line)))


def _misread(year: int, nearby: list[int], cutoff: int) -> bool:
    """Whether OCR probably misread the year: no other late year is nearby, and changing one digit
    would bring it close to an old year that is."""
    if any(cutoff < other <= LATEST and other != year for other in nearby):
        return False
    # OCR reads the hundreds digit 8 as 9. In the tens, it reads 0 as 3, 6, 8 or 9, and 1 as 4 or 7.
    readings = [(year - 100, 40)] if year // 100 == 19 else []
    if tens := {3: 30, 6: 60, 8: 80, 9: 90, 4: 30, 7: 60}.get(year // 10 % 10):
        readings.append((year - tens, 5))
    old = [other for other in nearby if other <= cutoff]
    return any(abs(other - meant) <= span for meant, span in readings for other in old)


def _squeezed(text: str) -> str:
    """The text with single spaces, and without the `_` and `*` that mark italics."""
    return " ".join(f"<{text}>".replace("_", "").replace("*", "").split())[1:-1]
