"""Looks at Word's XML by local names, since its two dialects differ in their namespaces."""

from corpus_assets.readers.office.package import Element


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), None)


def child(element: Element | None, path: str) -> Element | None:
    return None if element is None else element.find("{*}" + path.replace("/", "/{*}"))


def value(element: Element | None, path: str) -> str | None:
    """The setting at a path such as `pPr/pStyle`."""
    return attribute(child(element, path), "val")


def number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def is_on(element: Element | None, path: str) -> bool:
    found = child(element, path)
    return found is not None and attribute(found, "val") not in ("0", "false", "off")
