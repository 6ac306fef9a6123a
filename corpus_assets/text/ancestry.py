"""Writes and reads `derived_from`: the hashes of the texts that a document was made from."""

import re

HASH = re.compile(r"\b[0-9a-f]{16}\b")


def hashes_in(derived_from: str | None) -> list[int]:
    return [int(each, 16) for each in HASH.findall(derived_from or "")]


def with_hashes(derived_from: str | None, *more: int) -> str:
    return " ".join(f"{each:016x}" for each in dict.fromkeys([*hashes_in(derived_from), *more]))
