"""Masks e-mail addresses, phone numbers, public IP addresses and Chinese identity numbers.

Digits alone prove little, so a number is masked only if its form is distinctive, or if a cue such
as 电话 or `DNS` comes just before it. Every pattern has a bounded length, which keeps the time
linear.
"""

import ipaddress
import re
from collections.abc import Callable, Collection, Iterator
from datetime import date
from itertools import compress, groupby
from operator import itemgetter
from typing import Literal

import polars as pl

Kind = Literal["email", "id_number", "ip", "phone"]
PLACEHOLDERS: dict[Kind, str] = {
    "email": "[EMAIL]",
    "id_number": "[ID]",
    "ip": "[IP]",
    "phone": "[PHONE]",
}
KINDS = tuple(PLACEHOLDERS)
# A line is searched up to this many times, since masking one detail can expose one that touched it.
PASSES = 4

# Maps wide characters, dashes and spaces to ASCII, one for one, so that positions do not shift.
PLAIN = {chr(point + 0xFEE0): chr(point) for point in range(0x21, 0x7F) if chr(point) not in ",;!?"}
PLAIN |= dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
PLAIN |= dict.fromkeys("\u00a0\u2009\u202f\u3000", " ")

LOCAL_BACKWARDS = re.compile(r"(?:[A-Za-z0-9À-ÖØ-öø-ɏ_%+-]|[.'](?=[A-Za-z0-9_])){1,64}")
DOMAIN = re.compile(r"@(?:[A-Za-z0-9][A-Za-z0-9-]{0,62}+\.){1,8}([A-Za-z]{2,24})")
# File extensions that look like the end of an e-mail address, as in logo@2x.png.
EXTENSIONS = {"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "css"}

IDENTITY = re.compile(
    r"[1-8](?<![0-9].)(?<![0-9]\..)[0-9]{5}[ -]?(?:19|20)[0-9]{2} ?[0-9]{4}[ -]?[0-9]{3}[0-9Xx]"
    r"(?![0-9])"
)

IPV4 = re.compile(
    r"[0-9](?<![0-9].)(?<![0-9]\..)[0-9]{0,2}+(?:\.[0-9]{1,3}+){3}(?![0-9A-Za-z]|\.[0-9])"
)
IPV6 = re.compile(r"[23](?<![0-9A-Za-z].)[0-9A-Fa-f]{3}:[0-9A-Fa-f]{1,4}(?::[0-9A-Fa-f]{0,4}){1,6}")
DOCUMENTATION = ipaddress.ip_network("3fff::/20")  # newer than Python 3.11's list
IP_CUE = re.compile(
    r"(?:(?<![a-z])(?:ip(?:v[46])?|dns|(?:name)?servers?|hosts?|address(?:es)?|addr|gateway|proxy"
    r"|resolvers?|ping|ssh|telnet|nslookup|traceroute|tracert|inet6?)|地址|服务器|网关|主机)"
    r"""(?:[ :="'`(*|为是]|设置?|改|成|如|is|are|at|to|of|</?t[dh]>){0,8}\Z|(?:://\[?|@)\Z""",
    re.IGNORECASE,
)
CLAUSE_CUE = re.compile(
    r"(?:[见第§表图]|条款|章节|附录|版本号?|固件|[a-z]/|(?<![a-z])(?:(?:sub)?(?:clause|section)s?"
    r"|paragraph|table|figure|versions?|ver|v|release|build|firmware|rev|oid))[ .:为是]{0,3}\Z",
    re.IGNORECASE,
)
CLAUSE_AFTER = re.compile(r" ?(?:[条节章款版]|的规定|的要求)")

Span = tuple[int, int]
Finder = tuple[Kind, str, Callable[[str], Iterator[Span]]]
# How far back a cue is looked for.
LEAD = 32
LIST_JOINT = re.compile(r"(?:\([^()0-9]{1,5}\))?(?:[ ,，、;；/和或及-]|and|or|&nbsp;){1,5}")
NOT_PERSONAL = re.compile(
    r"(?:[$¥￥€£]|(?<![a-z])(?:isbn(?:-1[03])?|issn|doi|gb|gb/[tz]|iso|iec|sn|s/n|rmb|usd|cny|qq群?"
    r"|(?:order|part|serial|model|patent|item) (?:no|number)|dn|sizes?|speeds?|rpm|mm)\)?"
    r"|(?:编|单|型|序列|专利|货|书)号|人民币|尺寸|规格|转速)[ .:#为是]{0,3}\Z",
    re.IGNORECASE,
)

DIGIT_RUN = re.compile(r"[0-9+(][0-9 .()+-]{6,}+")
PHONE = re.compile(
    r"""(?=[0-9+(])(?<![0-9])(?:
      (?P<telling>
        (?:\(\+?(?:00)?86\)|\+86|0086|86(?=[ -]|1[3-9]))[ -]{0,2}(?:\(0\)\ ?)?
          (?:1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}
            |\(?0?(?:10|2[0-9]|[3-9][0-9]{2})\)?[ -]{1,2}[1-9][0-9]{2,3}[ -]?[0-9]{4})
        |(?:\(0(?:10|2[0-9]|[3-9][0-9]{2})\)[ -]?|0(?:10|2[0-9]|[3-9][0-9]{2})(?:\ ?--?\ ?|\ ))
          [1-9][0-9]{2,3}[ -]?[0-9]{4}(?:[2-9][0-9]{7})?  # pages lose the space between two
        |[48]00-(?:[0-9]{3}-?[0-9]{4}|[0-9]{4}-[0-9]{3})|400[0-9]-[0-9]{3}-[0-9]{3}
        |(?:\+?1[ .-]?)?(?:\([2-9][0-9]{2}\)[ -]?[0-9]{3}[ .-]|[2-9][0-9]{2}-[0-9]{3}-
          |[2-9][0-9]{2}\.[0-9]{3}\.)[0-9]{4}
        |\+1[ -]?[2-9][0-9]{2}[ -]?[0-9]{3}[ -]?[0-9]{4})
      |(?P<likely>1[3-9][0-9](?:[ -]?[0-9]{4}[ -]?[0-9]{4}|[0-9]-[0-9]{3}-[0-9]{4})
        |0(?:10|2[0-9])[2-9][0-9]{7}|0[3-9][0-9]{2}[2-9][0-9]{6,7})
      |(?P<abroad>(?:\+[1-9][0-9]{0,2}|00[1-9][0-9]{0,2}(?=-)|\(\+[1-9][0-9]{0,2}\))
        (?:[ .-]?\([0-9]{1,4}\))?(?:[ .-]?[0-9]){6,12})
      |(?P<cued>(?:\([0-9]{2,5}\)\ ?|00)?[0-9](?:[ .-]?[0-9]){6,12})
    )(?![0-9])""",
    re.VERBOSE,
)
PHONE_CUE = re.compile(
    r"(?:电\s?话|電話|手\s?机|手機|传\s?真|傳真|热线|熱線|专线|座机|总机|致电|拨打|垂询|客服|联系方式"
    r"|(?<![a-z])(?:tel|(?:tele|cell)?phone|fax|mobile|cell|call|dial|hotline|helpline|whatsapp))"
    r"(?:[ .:(|*为是]|号码?|number|no|us|me|at|on|is|</?t[dh]>){0,8}\Z",
    re.IGNORECASE,
)
NOT_A_PHONE = re.compile(
    r"(?:19|20)[0-9]{2}[.-](?:(?:19|20)[0-9]{2}$|[01]?[0-9][.-][0-3]?[0-9](?![0-9]))"
    r"|[0-9]{1,2}[.-][0-9]{1,2}[.-](?:19|20)[0-9]{2}|\+?[0-9 ]+\.[0-9]+$|.* 000 000"
)
UNIT = re.compile(
    r"\.[0-9]| ?(?:[%‰℃°]|[万亿]|[美欧日港]?元(?![旦宵])|人次|公[里斤顷]|[平立]方"
    r"|千[克米瓦]|字节|毫[米秒]|[吨股米克次条个台件份人](?![\u4e00-\u9fff])"
    r"|(?:[kMG]?Hz|[kcmnμ]m|kg|[kM]Wh?|[kMG]Pa|rpm|r/min"
    r"|[kMGT]B|bytes|bits|ms|ns|dollars|yuan|tons|shares|people|users)(?![A-Za-z]))"
    r"|\.(?:s?html?|jpe?g|png|gif|pdf|aspx?|php)"
)


def _before(text: str, start: int) -> str:
    return text[max(0, start - LEAD) : start]


def _continues(text: str, end: int | None, start: int) -> bool:
    """Whether only a list's separator lies between two places."""
    return end is not None and bool(LIST_JOINT.fullmatch(text, end, start))


def _phones(text: str) -> Iterator[Span]:
    last = None
    for run in DIGIT_RUN.finditer(text):
        at = run.start()
        while match := PHONE.search(text, at, run.end()):
            if _is_phone(text, match, last):
                at = last = match.end()
                yield match.span()
            else:
                at = match.start() + 1


def _is_phone(text: str, match: re.Match[str], last: int | None) -> bool:
    (start, end), written, shape = match.span(), match[0], match.lastgroup
    lead = _before(text, start)
    # No cue can stand inside a row of figures, so the slow search for one is skipped there.
    cued = not lead[-2:].strip(" .-").isdigit() and bool(PHONE_CUE.search(lead))
    if shape == "cued":
        # A number listed after a phone number needs no cue, as in 010-55550100、55550101.
        listed = re.fullmatch("[2-9][0-9]{6,8}|0[0-9-]{9,}", written) and _continues(
            text, last, start
        )
        return bool(cued or listed) and not (NOT_A_PHONE.match(written) or UNIT.match(text, end))
    # After a cue and a whole phone number, 万 begins a name and is not the unit "ten thousand".
    if (unit := UNIT.match(text, end)) and not (cued and unit[0].endswith("万")):
        return False
    if cued or _continues(text, last, start):
        return True
    # The digits are part of a decimal, an amount of money or a longer code.
    if re.search(r"[0-9][.-]\Z", lead[-2:]) or NOT_PERSONAL.search(lead):
        return False
    if shape == "telling":
        return True
    if shape == "abroad":
        digits = len(re.findall("[0-9]", written))
        grouped = bool(re.search("[0-9]{3}[ -][0-9]{4}$", written))
        summed = bool(re.search(r"[0-9)]\Z", lead[-1:]))
        return digits >= 11 - 2 * grouped and not summed and not NOT_A_PHONE.match(written)
    glued = re.search(r"[0-9][a-f]+\Z", lead) or re.match("[a-f]+[0-9]", text[end : end + 8])
    in_table = " " in written and re.match("[0-9] .* [0-9]", lead[-2:] + text[end : end + 2])
    return not (glued or in_table or re.search("000000$|00 [0-9]{2}00$", written))


def _emails(text: str) -> Iterator[Span]:
    for domain in DOMAIN.finditer(text):
        at = domain.start()
        local = LOCAL_BACKWARDS.match(text[max(0, at - 65) : at][::-1])
        if local and domain[1].lower() not in EXTENSIONS:
            yield at - local.end(), domain.end()


def _identity_numbers(text: str) -> Iterator[Span]:
    for match in IDENTITY.finditer(text):
        number = re.sub("[ -]", "", match[0]).upper()
        try:
            date.fromisoformat(number[6:14])
        except ValueError:
            continue
        # ISO 7064 MOD 11-2, as GB 11643 has it.
        total = sum(int(digit) << (17 - place) for place, digit in enumerate(number[:17]))
        if "10X98765432"[total % 11] == number[17]:
            yield match.span()


def _public(written: str) -> bool:
    try:
        address = ipaddress.ip_address(written)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast and address not in DOCUMENTATION


def _ipv4(text: str) -> Iterator[Span]:
    cued_until = None
    for match in IPV4.finditer(text):
        start, end = match.span()
        lead = _before(text, start)
        if cued := bool(IP_CUE.search(lead)) or _continues(text, cued_until, start):
            cued_until = end
        first, second, *rest = map(int, match[0].split("."))
        # Clauses and versions count from 1, so most of their parts are small.
        if not cued and (
            (first <= 40 and second <= 20 and min(rest) <= 20)
            or max(first, second, *rest) <= 31
            or CLAUSE_CUE.search(lead)
            or NOT_PERSONAL.search(lead)
        ):
            continue
        # 128.0.0.0 is a netmask, and 120.0.0.0 a version.
        if any([second, *rest]) and not CLAUSE_AFTER.match(text, end) and _public(match[0]):
            yield start, end


def _ipv6(text: str) -> Iterator[Span]:
    for match in IPV6.finditer(text):
        written = re.sub("(?<!:):$", "", match[0])
        if _public(written):
            yield match.start(), match.start() + len(written)


DIGIT = "[0-9０-９]"
# Each finder has a gate: a rough pattern that polars tests first, several times faster. Where two
# matches overlap, the one that starts first is masked.
FINDERS: list[Finder] = [
    ("email", "[@＠]", _emails),
    ("id_number", rf"{DIGIT}{{6}}[^0-9]?{DIGIT}{{4}}", _identity_numbers),
    ("ip", rf"{DIGIT}(?:[.．]{DIGIT}+){{3}}", _ipv4),
    ("ip", "[:：][0-9A-Fa-f０-９Ａ-Ｆａ-ｆ]{1,4}[:：]", _ipv6),
    ("phone", rf"{DIGIT}(?:[-.()．（）－\u2010-\u2015\u2212\p{{Zs}}]{{0,3}}{DIGIT}){{6}}", _phones),
]


def masked(texts: pl.Series) -> pl.Series:
    """The texts with a placeholder for each personal detail. Nulls stay null."""
    return redacted(texts, KINDS)["text"].fill_null(texts.cast(pl.String)).alias(texts.name)


def redacted(texts: pl.Series, kinds: Collection[Kind]) -> pl.DataFrame:
    """`text`, which is null where nothing was masked, and the number of masks of each kind."""
    edited: list[str | None] = [None] * len(texts)
    counts = {kind: [0] * len(texts) for kind in KINDS}
    finders = [finder for finder in FINDERS if finder[0] in kinds]
    gates = {str(at): pl.col("text").str.contains(each[1]) for at, each in enumerate(finders)}
    may_hold = pl.col("text").str.contains("|".join(gate for _, gate, _ in finders))
    # Python sees only the lines that pass a gate. No match or cue spans two lines.
    table = texts.cast(pl.String).to_frame("text").with_row_index("row").filter(may_hold)
    table = table.with_columns(pl.col("text").str.split("\n")).explode("text")
    table = table.with_columns(line=pl.int_range(pl.len()).over("row")).filter(may_hold)
    table = table.with_columns(plain=pl.col("text").str.replace_many(PLAIN), **gates)
    for row, group in groupby(table.iter_rows(), itemgetter(0)):
        lines: list[str] = []
        for _, line, number, plain, *passed in group:
            line, found = _masked_line(line, plain, list(compress(finders, passed)))
            for kind in found:
                counts[kind][row] += 1
            if found:
                lines = lines or texts[row].split("\n")
                lines[number] = line
        edited[row] = "\n".join(lines) or None
    schema = {"text": pl.String} | dict.fromkeys(KINDS, pl.Int64)
    return pl.DataFrame([edited, *counts.values()], schema, orient="col")


def redacted_column(values: pl.Series, name: str, kinds: Collection[Kind]) -> pl.DataFrame:
    """Like `redacted`, for a source's column. Its name is put before each value, as in
    `phone: ...`, to give a bare number its cue."""
    cue = re.sub(r"[\W\d_]+", " ", name) + ": "
    table = redacted(cue + values, kinds)
    return table.with_columns(pl.col("text").str.strip_prefix(cue))


def _masked_line(line: str, plain: str, finders: list[Finder]) -> tuple[str, list[Kind]]:
    kinds: list[Kind] = []
    for _ in range(PASSES):
        found = [(start, -end, kind) for kind, _, find in finders for start, end in find(plain)]
        if not found:
            break
        kept, done = [], 0
        for start, minus_end, kind in sorted(found):
            if start >= done:
                kept.append((done, start, PLACEHOLDERS[kind]))
                kinds.append(kind)
            done = max(done, -minus_end)
        line, plain = (
            "".join(each[start:end] + mask for start, end, mask in kept) + each[done:]
            for each in (line, plain)
        )
    return line, kinds
