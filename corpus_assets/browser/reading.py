"""One part of a document's text, as its page shows it."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field

from corpus_assets.build.marks import PERSONAL, Mark, Revision, Revisions
from corpus_assets.build.story import Story
from corpus_assets.text.phrases import pattern_of

CHANGES, AS_READ, FINAL, BESIDE = "changes", "read", "final", "beside"


@dataclass
class Text:
    choices: dict[str, str]  # the ways to show it, each with its words
    shown: str
    part: int
    parts: int
    marks: list[Mark]
    # The characters removed from this part, by stage and kind.
    removed: Counter[tuple[str, str]] = field(default_factory=Counter)


def text_of(
    story: Story, survivor: Story | None, show: str | None, part: int | None, phrase: str | None
) -> Text | None:
    if not (revisions := story.revisions):
        return None
    editors = [each.stage for each in revisions.all[1:]]
    choices = {BESIDE: "Beside the copy that survives"} if survivor and survivor.revisions else {}
    if editors:
        choices[CHANGES] = "All changes" if editors[1:] else "Changes"
        choices |= {f"by.{stage}": stage for stage in editors if editors[1:]}
        choices[FINAL] = "Result"
    choices[AS_READ] = "As read"
    show = show if show and (show in choices or show[3:] in editors) else next(iter(choices))
    chosen = {
        AS_READ: revisions.between(0, 0),
        FINAL: revisions.between(len(editors), len(editors)),
    }.get(show, revisions)
    if show == BESIDE and survivor:
        chosen = _beside(story, survivor)
    chosen = story.edit_by(show.removeprefix("by.")) or chosen if show.startswith("by.") else chosen
    # Where details are masked, a hit is looked for in what is shown, and never in the raw text.
    if part is None and phrase and len(chosen.parts) > 1:
        part = _first_with(chosen, phrase)
    part = min(part or 1, len(chosen.parts))
    marks = chosen.marked(*chosen.parts[part - 1])
    if show == BESIDE:  # two copies' differences are no stage's edits, so they have no kind
        marks = [mark._replace(kind="other") for mark in marks]
    text = Text(choices, show, part, len(chosen.parts), _with_hits(marks, phrase))
    for mark in marks:
        if mark.state == "removed" and mark.kind != PERSONAL and show != BESIDE:
            text.removed[mark.stage, mark.kind] += len(mark.text)
    return text


def _beside(story: Story, survivor: Story) -> Revisions:
    """The two as the stage compared them. Each is masked first, so a difference shows no detail."""
    texts = []
    for each in (story, survivor):
        seen = each.seen_by(story.visits[-1].stage)
        assert seen
        texts.append("".join(mark.text for mark in seen.marked(0, len(seen.all[0].text))))
    return Revisions([Revision("", texts[0]), Revision("the survivor", texts[1])], False)


def _first_with(revisions: Revisions, phrase: str) -> int | None:
    pattern, starts = re.compile(pattern_of(phrase)), [start for start, _ in revisions.parts]
    tried = 0
    for hit in pattern.finditer(revisions.all[0].text):
        if (part := bisect_right(starts, hit.start())) != tried:
            marks = revisions.between(0, 0).marked(*revisions.parts[(tried := part) - 1])
            if pattern.search("".join(mark.text for mark in marks)):
                return part
    return None


def _with_hits(marks: list[Mark], phrase: str | None) -> list[Mark]:
    """A hit may run across an edit, such as a line's end that was removed."""
    if not phrase:
        return marks
    result = "".join(mark.text for mark in marks if mark.state != "removed")
    is_hit = bytearray(len(result))
    for hit in re.finditer(pattern_of(phrase), result):
        is_hit[hit.start() : hit.end()] = b"\1" * len(hit[0])
    found, at = [], 0
    for mark in marks:
        if mark.state == "kept":
            runs = re.finditer(b"\0+|\1+", is_hit[at : at + len(mark.text)])
            found += [Mark(mark.text[slice(*r.span())], kind="hit" * r[0][0]) for r in runs]
        else:
            found.append(mark)
        at += len(mark.text) * (mark.state != "removed")
    return found
