"""The marker that ends a page in `format: pages`. In any other document it is ordinary text."""

MARKER = "<|endoftext|>"


def pages_of(text: str, paged: bool) -> list[str]:
    """The runs of text that each get one end token. White space after the last marker is none."""
    pages = text.split(MARKER) if paged else [text]
    return pages[:-1] if len(pages) > 1 and not pages[-1].strip() else pages
