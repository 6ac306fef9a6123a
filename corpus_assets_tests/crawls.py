"""Writes pages and crawls."""

ARTICLE = (
    "A siphon lifts water over the rim of a tank without a pump. It works only while the outlet "
    "is lower than the surface in the tank, and it stops as soon as air gets into the tube."
)
CHINESE = "虹吸管不用水泵，就能让水越过水箱的边沿。只有出口低于水面，它才能工作，进了空气就停止。"


def page(text=ARTICLE, head=""):
    return (
        f"<!doctype html><html><head>{head}<title>Siphons</title></head><body>"
        '<nav><a href="/">Home</a> <a href="/shop">Shop</a></nav>'
        f"<article><p>{text}</p></article></body></html>"
    )


def record(url, block, kind="response", content_type="application/http; msgtype=response"):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
        f"WARC-Date: 2024-05-06T07:08:09Z\r\nContent-Type: {content_type}\r\n"
        f"Content-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def response(url, body, content_type="text/html", status="200 OK", headers=""):
    body = body.encode() if isinstance(body, str) else body
    head = f"HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\n{headers}\r\n"
    return record(url, head.encode() + body)
