"""Matches a source's path pattern against the disk: `*`, `?`, `[0-3]`, `{a,b}`, `**` and
placeholders."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from corpus_assets.core.places import shown

WILDCARD = re.compile(r"(\*+|\?|\[!?[^\]]+\]|\{category\}|\{language\}|\{[^{}/]*,[^{}/]*\})")


def to_nothing(link: Path) -> str:
    return (
        f"{shown(link)} is a link to nothing: {link.readlink()} is not there. If it is on another "
        "disk, mount that."
    )


@dataclass(frozen=True)
class Match:
    path: Any  # a `Path`, unless it came from a listing
    below: str  # the path below the pattern's fixed folder
    spelt: dict[str, str]  # each placeholder, as the path spells it


@dataclass
class Pattern:
    # For each placeholder: the spellings that may stand for it, and what each means.
    meanings: Mapping[str, Mapping[str, str]]
    fixed: PurePosixPath
    parts: tuple[str, ...]
    # Names that stood where a placeholder is, and mean nothing in the recipe.
    unlisted: set[str] = field(default_factory=set)
    # What `matches` met on its way: links to nothing that might have led to files, folders with
    # nothing in them, and folders that are links or mount points and hold something.
    dangling: set[Path] = field(default_factory=set)
    empty: set[Path] = field(default_factory=set)
    volumes: set[Path] = field(default_factory=set)

    @classmethod
    def parse(cls, text: str, folder: Path, meanings: Mapping[str, Mapping[str, str]]) -> "Pattern":
        fixed, parts = PurePosixPath(), PurePosixPath(Path(text).expanduser()).parts
        # A name that exists is taken as it is, brackets and all.
        while parts and (not WILDCARD.search(parts[0]) or (folder / fixed / parts[0]).exists()):
            fixed, parts = fixed / parts[0], parts[1:]
        if not parts and not (folder / fixed).is_dir():
            fixed, parts = fixed.parent, (re.sub(r"([*?[{])", r"[\1]", fixed.name),)
        if not parts or parts[-1] == "**":
            parts = (*parts[:-1], "**", "*")
        return cls(meanings, fixed, parts)

    @classmethod
    def in_listing(cls, text: str, meanings: Mapping[str, Mapping[str, str]]) -> "Pattern":
        """A pattern for `among`. Its first name is always fixed."""
        parts = PurePosixPath(text).parts
        fixed = next((n for n, part in enumerate(parts) if WILDCARD.search(part)), len(parts) - 1)
        fixed = max(1, fixed)
        rest = parts[fixed:] or ("**",)
        return cls(
            meanings, PurePosixPath(*parts[:fixed]), (*rest, "*") if rest[-1] == "**" else rest
        )

    def matches(self, folder: Path, avoid: object) -> list[Match]:
        """Sorted by path. Hidden files, and all in the folder `avoid`, are passed over."""
        top = folder / self.fixed
        found = {
            path: Match(path, path.relative_to(top).as_posix(), spelt)
            for path, spelt in self._walk(top, self.parts, {}, avoid, set())
        }
        return sorted(found.values(), key=lambda match: match.below)

    def among(self, listing: Mapping[str, Any]) -> list[Match]:
        """As `matches`, for files that are named by their paths below the fixed folder."""
        regexes = {part: (self._regex(part, True), self._regex(part, False)) for part in self.parts}

        def spelling(names: list[str], parts: tuple[str, ...], spelt: dict) -> dict | None:
            if not (names and parts):
                return spelt if not parts and (not names or "**" not in self.parts) else None
            if parts[0] == "**":
                here = spelling(names, parts[1:], spelt)
                return spelling(names[1:], parts, spelt) if here is None else here
            strict, loose = regexes[parts[0]]
            if (match := strict.fullmatch(names[0])) and self._agree(match.groupdict(), spelt):
                return spelling(names[1:], parts[1:], match.groupdict() | spelt)
            if not match and loose.fullmatch(names[0]) and (names[1:] or not parts[1:]):
                self.unlisted.add(names[0])
            return None

        shown = (name for name in sorted(listing) if "/." not in f"/{name}")
        found = ((name, spelling(name.split("/"), self.parts, {})) for name in shown)
        return [Match(listing[name], name, spelt) for name, spelt in found if spelt is not None]

    def _walk(
        self, here: Path, parts: tuple[str, ...], spelt: dict[str, str], avoid: object, seen: set
    ) -> Iterator[tuple[Path, dict[str, str]]]:
        if not here.is_dir():
            self._note_if_dangling(here)
            return
        if (real := here.resolve()) == avoid or (real, parts) in seen:
            return
        if seen and (here / "store" / "format.json").exists():  # another recipe's output
            return
        part, rest = parts[0], parts[1:]
        seen = seen | {(real, parts)}  # links can loop
        entries = [e for e in os.scandir(here) if part.startswith(".") or e.name[0] != "."]
        if not entries:
            self.empty.add(here)
        elif here.is_symlink() or here.is_mount():
            self.volumes.add(here)
        if part == "**":
            yield from self._walk(here, rest, spelt, avoid, seen)
            for entry in (each for each in entries if each.is_symlink() or each.is_dir()):
                yield from self._walk(Path(entry), parts, spelt, avoid, seen)
            return
        strict, loose = self._regex(part, listed=True), self._regex(part, listed=False)
        for entry in entries:
            if match := strict.fullmatch(entry.name):
                if not self._agree(match.groupdict(), spelt):
                    continue
                found = match.groupdict() | spelt
                if rest:
                    yield from self._walk(Path(entry), rest, found, avoid, seen)
                elif not entry.is_dir():
                    if entry.is_symlink():
                        self._note_if_dangling(Path(entry))
                    yield Path(entry), found
                elif "**" not in self.parts:
                    yield from self._walk(Path(entry), ("**", "*"), found, avoid, seen)
            elif loose.fullmatch(entry.name) and (entry.is_dir() or not rest):
                self.unlisted.add(entry.name)

    def _note_if_dangling(self, path: Path) -> None:
        if path.is_symlink() and not path.exists():
            self.dangling.add(path)

    def _agree(self, new: dict[str, str], old: dict[str, str]) -> bool:
        return all(self.meaning(k, new[k]) == self.meaning(k, old[k]) for k in new if k in old)

    def meaning(self, placeholder: str, spelling: str) -> str:
        return self.meanings[placeholder][spelling.lower()]

    def _regex(self, part: str, listed: bool) -> re.Pattern[str]:
        pieces, named = [], set()
        for index, piece in enumerate(WILDCARD.split(part)):
            name = piece.strip("{}")
            if index % 2 == 0:
                pieces.append(re.escape(piece))
            elif piece[0] in "*?":
                pieces.append("." if piece == "?" else ".*?")
            elif piece[0] == "[":
                inside = re.sub(r"([\\[^])", r"\\\1", piece[1:-1])
                pieces.append(f"[{re.sub('^!', '^', inside)}]")
            elif "," in name:
                choices = "|".join(re.escape(each.strip()) for each in name.split(","))
                pieces.append(f"(?:{choices})")
            elif name in named:
                pieces.append(f"(?P={name})")
            else:
                named.add(name)
                longest_first = sorted(self.meanings[name], key=len, reverse=True)
                words = "|".join(map(re.escape, longest_first)) if listed else ".+?"
                # Not inside a word: `en` must not match in `french`, nor `sports` in `esports`.
                before = "(?<![a-z])" if pieces[-2:] == [".*?", ""] else ""
                after = "(?![a-z])" if f"{piece}*" in part else ""
                pieces.append(f"{before}(?P<{name}>{words}){after}")
        return re.compile("".join(pieces), re.IGNORECASE | re.DOTALL)
