"""Finds phone numbers."""

import re
from collections.abc import Iterator

from corpus_assets.text.personal.cues import NOT_PERSONAL, Span, before, continues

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
    r"\.[0-9]| ?(?:[%‰℃°]|[万亿](?:[元美欧股吨人个]|(?![\u4e00-\u9fff]))"
    r"|[美欧日港]?元(?![旦宵])|人次|公[里斤顷]|[平立]方"
    r"|千[克米瓦]|字节|毫[米秒]|[吨股米克次条个台件份人](?![\u4e00-\u9fff])"
    r"|毫[克升]|(?:[kMG]?Hz|[kcmnμ]m|[kmμµ]?g|mcg|m[lL]|IU|[km]?[VAW]|lbs?|ft|px|dpi|[kM]Wh?|[kMG]Pa|rpm|r/min"
    r"|[kMGT]B|bytes|bits|ms|ns|dollars|yuan|tons|shares|people|users)(?![A-Za-z]))"
    r"|\.(?:s?html?|jpe?g|png|gif|pdf|aspx?|php)"
)


# A list's number, as in 1.13800138000, is no decimal if it opens the line or follows another item.
ITEM = re.compile(r"(?:^\s*|[\u4e00-\u9fff:;；，] ?|(?:\]|\.1[3-9][0-9]{9}) ?)[1-9][0-9]?\.\Z")
# The result of a sum, or a number in the path of an address.
NO_PHONE_BEFORE = re.compile(
    r"[0-9)!}] ?[=≈] ?\Z|/(?:status|posts?|items?|products?|articles?|id|p|video|news|issues)/\Z"
)


def _is_quantity(written: str, lead: str) -> bool:
    if written.isdigit():
        # A size in bytes is a multiple of a large power of two, as one phone number in 65,536 is.
        return int(written) % 2**16 == 0 or bool(NO_PHONE_BEFORE.search(lead))
    steps = [int(each) for each in re.findall("[0-9]+", written)]
    is_round = all(each and each % 25 == 0 for each in steps)
    return is_round and steps == sorted(steps) and written[0].isdigit()


def phones(text: str) -> Iterator[Span]:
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
    lead = before(text, start)
    # No cue can stand inside a row of figures, so the slow search for one is skipped there.
    cued = not lead[-2:].strip(" .-").isdigit() and bool(PHONE_CUE.search(lead))
    if shape == "cued":
        # A number listed after a phone number needs no cue, as in 010-55550100、55550101.
        listed = re.fullmatch("[2-9][0-9]{6,8}|0[0-9-]{9,}", written) and continues(
            text, last, start
        )
        return bool(cued or listed) and not (NOT_A_PHONE.match(written) or UNIT.match(text, end))
    # After a cue and a whole phone number, 万 begins a name and is not the unit "ten thousand".
    if (unit := UNIT.match(text, end)) and not (cued and unit[0].endswith("万")):
        return False
    if cued or continues(text, last, start):
        return True
    if shape == "likely" and written.isdigit() and ITEM.search(lead):
        return not re.match(r"[eE][-+]?[0-9]| [-+]?[0-9]+\.[0-9]{1,10}(?![0-9])", text[end:][:16])
    if _is_quantity(written, lead):
        return False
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
