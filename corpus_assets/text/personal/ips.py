"""Finds public IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

from corpus_assets.text.personal.cues import NOT_PERSONAL, Span, before, continues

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
    r"|paragraph|table|figure|versions?|ver|v|release|build|firmware|rev|oid"
    r"|chrom(?:e|ium)|firefox|edge|safari|opera))[ .:为是]{0,3}\Z",
    re.IGNORECASE,
)
VERSION_AFTER = re.compile(
    r" ?(?:正式|已经?)?(?:发布|更新|推送|上线)| (?:is |was )?(?:released|out)"
)
CLAUSE_AFTER = re.compile(r" ?(?:[条节章款版]|的规定|的要求)")


def _public(written: str) -> bool:
    try:
        address = ipaddress.ip_address(written)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast and address not in DOCUMENTATION


def ipv4(text: str) -> Iterator[Span]:
    cued_until = None
    for match in IPV4.finditer(text):
        start, end = match.span()
        lead = before(text, start)
        if cued := bool(IP_CUE.search(lead)) or continues(text, cued_until, start):
            cued_until = end
        first, second, *rest = map(int, match[0].split("."))
        # Clauses and versions count from 1, so most of their parts are small.
        if not cued and (
            (first <= 40 and second <= 20 and min(rest) <= 20)
            or (first <= 20 and second <= 9 and VERSION_AFTER.match(text, end))
            or max(first, second, *rest) <= 31
            or CLAUSE_CUE.search(lead)
            or NOT_PERSONAL.search(lead)
        ):
            continue
        # 128.0.0.0 is a netmask, and 120.0.0.0 a version.
        if any([second, *rest]) and not CLAUSE_AFTER.match(text, end) and _public(match[0]):
            yield start, end


def ipv6(text: str) -> Iterator[Span]:
    for match in IPV6.finditer(text):
        written = re.sub("(?<!:):$", "", match[0])
        if _public(written):
            yield match.start(), match.start() + len(written)
