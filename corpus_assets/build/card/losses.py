"""What each data set keeps of its documents and characters, and which stage took the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from corpus_assets.core.counts import Check, Counts
from corpus_assets.stages.select import BELOW_CUTOFF
from corpus_assets.store.manifest import Shard, counts_by_dataset

CHECK = "characters_kept"
# A data set that loses more than this share of its characters is worth a warning.
HEAVY = 0.5
MOST_NAMED = 10


@dataclass(frozen=True)
class DatasetFunnel:
    name: str
    stages: dict[str, Counts]  # in order, from `documents`

    @property
    def read(self) -> Counts:
        return next(iter(self.stages.values()))

    @property
    def kept(self) -> Counts:
        return next(reversed(self.stages.values()))

    @property
    def selected_chars(self) -> int:
        """The characters read, less those that `where` left out, which do not count as a loss."""
        return self.read.chars_in - self.read.reason_chars.get("not_selected", 0)

    @property
    def passed_over(self) -> int:
        """The characters that `select` left out. That was asked for, so it needs no warning."""
        return sum(counts.reason_chars.get(BELOW_CUTOFF, 0) for counts in self.stages.values())

    @property
    def losses(self) -> dict[str, int]:
        """The characters that each stage took, by dropping or by editing."""
        lost = {stage: counts.chars_in - counts.chars_out for stage, counts in self.stages.items()}
        lost["documents"] = self.selected_chars - self.read.chars_out
        return {stage: chars for stage, chars in lost.items() if chars > 0}

    @property
    def losses_in_words(self) -> str:
        whole = max(1, self.selected_chars)
        named = (("reading" if s == "documents" else s, chars) for s, chars in self.losses.items())
        return ", ".join(f"{stage} {chars / whole:.1%}" for stage, chars in named)

    @property
    def is_heavy(self) -> bool:
        return self.kept.chars_out + self.passed_over < (1 - HEAVY) * self.selected_chars

    def main_reason(self, stage: str) -> str | None:
        """The reason that dropped the most characters, or None if the stage's edits took more."""
        counts = self.stages[stage]
        edited = counts.chars_in - counts.chars_out - sum(counts.reason_chars.values())
        taken: dict[str | None, int] = {None: edited}
        taken |= {name: n for name, n in counts.reason_chars.items() if name != "not_selected"}
        return max(taken, key=taken.__getitem__)

    def figures(self) -> dict[str, object]:
        return {
            "rows_in": self.read.rows_in,
            "rows_out": self.kept.rows_out,
            "chars_in": self.read.chars_in,
            "chars_out": self.kept.chars_out,
            "chars_lost": self.losses,
        }


def dataset_funnels(shards: Mapping[str, list[Shard]]) -> list[DatasetFunnel]:
    """A funnel for each data set. `shards` has each stage's shards, in the stages' order."""
    counts = {stage: counts_by_dataset(each) for stage, each in shards.items()}
    return [
        DatasetFunnel(name, {stage: each[name] for stage, each in counts.items() if name in each})
        for name in sorted(counts.get("documents", []))
    ]


def characters_kept(
    funnels: list[DatasetFunnel], remedy: Callable[[str, str, str | None], str]
) -> Check:
    """Warns of data sets that lose over half of their characters. `remedy` returns the advice for a
    data set, a stage and a reason."""
    heavy = [funnel for funnel in funnels if funnel.is_heavy]
    heavy.sort(key=lambda funnel: funnel.kept.chars_out - funnel.selected_chars)
    sentences = []
    for funnel in heavy[:MOST_NAMED]:
        whole, losses = funnel.selected_chars, funnel.losses
        unasked = {
            name: chars - funnel.stages[name].reason_chars.get(BELOW_CUTOFF, 0)
            for name, chars in losses.items()
        }
        stage = max(unasked, key=unasked.__getitem__)
        reason = funnel.main_reason(stage)
        sentences.append(
            f"The data set `{funnel.name}` keeps {funnel.kept.chars_out / whole:.1%} of its "
            f"{whole:,} characters. `{stage}` took {losses[stage] / whole:.1%}, mostly "
            f"{f'as `{reason}`' if reason else 'by its edits'}. If that text is good, "
            f"{remedy(funnel.name, stage, reason)}."
        )
    if more := heavy[MOST_NAMED:]:
        sentences.append(f"{len(more):,} more lose over half; `corpus status` lists them.")
    if heavy:
        sentences.append("`corpus report` shows samples of what went.")
    apart = ", apart from what `select` left out" * any(each.passed_over for each in funnels)
    message = (
        "\n".join(sentences) or f"Every data set keeps at least half of its characters{apart}."
    )
    return Check(name=CHECK, passed=not heavy, blocking=False, message=message)
