"""Teaches one language's student, sets its bound on fresh verdicts, and audits its decisions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from corpus_assets.models import guarantee, ngrams
from corpus_assets.models.student import Student, taught
from corpus_assets.text.hashes import ranks

# A third of the training sample is drawn at random. The rest is chosen in this many rounds, each
# taking the documents that the student is least sure of.
ROUNDS = 4
# The rounds choose among this many documents, whose openings are held in memory.
CANDIDATES = 40_000
FEWEST_OF_A_PARTITION = 10


@dataclass(frozen=True)
class Course:
    """What teaching one language's student needs: its documents, and a way to ask the LLM."""

    # Yields a category and the named columns, shard by shard.
    scan: Callable[[list[str]], Iterator[tuple[str, pl.DataFrame]]]
    # Given a category and texts, returns the LLM's verdicts. `kept` is null if a text got none.
    ask: Callable[[str, pl.Series], pl.DataFrame]
    only_high: Callable[[str], bool]
    agreement: float
    seed: int


@dataclass(frozen=True)
class Outcome:
    student: Student | None  # None if there was no verdict to learn from
    documents: int
    trained: int
    unanswered: int
    calibrated: int = 0
    audited: int = 0
    audit_disagreed: int = 0
    decided: int = 0  # the documents that the student decides alone

    @property
    def agreement(self) -> tuple[float, float, float]:
        share = self.decided / self.documents
        return guarantee.agreement_interval(self.audit_disagreed, self.audited, share)


def distil(course: Course) -> Outcome:
    documents = pl.concat(
        part.with_columns(category=pl.lit(category, pl.Categorical))
        for category, part in course.scan(["excerpt_hash"])
    )
    lessons, student = _train(course, documents)
    if student is None:
        return Outcome(None, len(documents), 0, len(lessons))

    # The calibration sample is drawn after training and independently of the student, as the
    # argument in `guarantee` requires.
    mistakes = guarantee.allowed_mistakes(len(documents), course.agreement)
    rest = documents["key"].filter(~documents["key"].is_in(lessons["key"].implode()))
    chance = ranks(rest, course.seed, "calibration").to_numpy() / 2**64
    drawn = _verdicts(course, rest.filter(chance < guarantee.calibration_rate(mistakes)), lessons)
    drawn = drawn.join(_opinions(course, student, drawn), on="key", maintain_order="left")
    # A missing verdict might have been a mistake, so it counts as one.
    wrong = drawn["keeps"].ne_missing(drawn["kept"]).to_numpy()
    student = replace(
        student,
        bound=guarantee.bound(drawn["sure"].to_numpy(), wrong, mistakes, course.agreement),
        high=_high_bound(drawn),
        asked=pl.concat([lessons["key"], drawn["key"]]),
    )

    decided = _decisions(course, student)
    order = ranks(decided["key"], course.seed, "audit")
    chosen = decided.sort(order).head(guarantee.audit_size(len(decided)))
    audit = _verdicts(course, chosen["key"], lessons).join(chosen, on="key")
    return Outcome(
        student=replace(student, asked=pl.concat([student.asked, chosen["key"]])),
        documents=len(documents),
        trained=lessons["kept"].count(),
        unanswered=sum(each["kept"].null_count() for each in (lessons, drawn, audit)),
        calibrated=drawn["kept"].count(),
        audited=audit["kept"].count(),
        audit_disagreed=int((audit["kept"] != audit["keeps"]).sum()),
        decided=len(decided) - len(chosen),
    )


def _train(course: Course, documents: pl.DataFrame) -> tuple[pl.DataFrame, Student | None]:
    size = guarantee.training_size(len(documents))
    # Duplicates are left out, since a copy would teach nothing new.
    shuffled = documents.sort(ranks(documents["key"], course.seed, "training")).unique(
        ["category", "excerpt_hash"], keep="first", maintain_order=True
    )
    quota = (pl.len() * size / 3 / len(shuffled)).ceil().clip(FEWEST_OF_A_PARTITION)
    seeded = shuffled.filter((pl.int_range(pl.len()) < quota).over("category"))
    lessons = _verdicts(course, seeded["key"], None)
    if not lessons["kept"].count():
        return lessons, None
    candidates = pl.concat(
        _openings(category, part)
        for category, part in _texts(course, shuffled["key"].head(CANDIDATES))
    )
    each_round = max(0, size - len(lessons)) // ROUNDS
    student = taught(lessons.drop_nulls("kept").sort("key"), course.seed)
    for _ in range(ROUNDS if each_round else 0):
        candidates = candidates.join(lessons, on="key", how="anti", maintain_order="left")
        unsure = _opinions(course, student, candidates).sort("sure", "key").head(each_round)
        lessons = pl.concat([lessons, _verdicts(course, unsure["key"], lessons)])
        student = taught(lessons.drop_nulls("kept").sort("key"), course.seed)
    return lessons, student


def _texts(course: Course, keys: pl.Series) -> Iterator[tuple[str, pl.DataFrame]]:
    for category, part in course.scan(["text"]) if len(keys) else []:
        if len(part := part.filter(pl.col("key").is_in(keys.implode()))):
            yield category, part


def _openings(category: str, part: pl.DataFrame) -> pl.DataFrame:
    # Copied through Python, since a polars slice would keep its whole shard's text in memory.
    opening = pl.Series(ngrams.excerpts(part["text"]).to_list(), dtype=pl.String)
    return part.select("key", category=pl.lit(category), opening=opening)


def _verdicts(course: Course, keys: pl.Series, like: pl.DataFrame | None) -> pl.DataFrame:
    """The LLM's verdicts on these documents. `like` supplies the schema in case `keys` is empty."""
    tables = [] if like is None else [like.clear()]
    for category, part in _batches(_texts(course, keys)):
        verdicts = course.ask(category, part["text"])
        tables.append(_openings(category, part).hstack(verdicts))
    return pl.concat(tables).sort("key")


def _batches(parts: Iterator[tuple[str, pl.DataFrame]]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Merges shards into larger batches, since a sample takes too few documents from each shard to
    keep a server busy."""
    held: list[pl.DataFrame] = []
    last, size = "", 0
    for category, part in parts:
        if held and (category != last or size >= 2**25):
            yield last, pl.concat(held)
            held, size = [], 0
        held.append(part.with_columns(text=pl.Series(part["text"].to_list(), dtype=pl.String)))
        last, size = category, size + int(part["text"].str.len_bytes().sum())
    if held:
        yield last, pl.concat(held)


def _opinions(course: Course, student: Student, rows: pl.DataFrame) -> pl.DataFrame:
    parts = rows.partition_by("category", as_dict=True).items()
    none = student.opinions(rows["opening"].clear(), "", False).with_columns(rows["key"].clear())
    tables = (
        student.opinions(part["opening"], name, course.only_high(name)).with_columns(part["key"])
        for (name,), part in parts
    )
    return pl.concat([none, *tables])


def _decisions(course: Course, student: Student) -> pl.DataFrame:
    """`key` and `keeps` of each document that the student is sure enough of."""
    tables = [pl.DataFrame(schema={"key": pl.UInt64, "keeps": pl.Boolean})]
    for category, part in course.scan(["text"]) if student.bound is not None else []:
        opinions = student.opinions(part["text"], category, course.only_high(category))
        table = part.select("key", opinions["keeps"])
        tables.append(table.filter(student.decides(part["key"], opinions["sure"])))
    return pl.concat(tables)


def _high_bound(drawn: pl.DataFrame) -> float:
    """The score from which the student grades the same share of kept texts high as the LLM."""
    scores = drawn["good"].filter(drawn["good"] >= 0.5).to_numpy()
    medium = (drawn.filter("keep")["quality"] != "high").to_numpy()
    return float(np.quantile(scores, medium.mean())) if len(scores) and len(medium) else 0.5
