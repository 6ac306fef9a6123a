"""The marker that ends a page in `format: pages`. In any other document it is ordinary text."""

MARKER = "<|endoftext|>"


def pages_of(text: str, paged: bool) -> list[str]:
    """Splits a text into the parts that each get one end token: its pages, or else the whole text.
    White space after the last marker is not a page."""
    pages = text.split(MARKER) if paged else [text]
    return pages[:-1] if len(pages) > 1 and not pages[-1].strip() else pages
