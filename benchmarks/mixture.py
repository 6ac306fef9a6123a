"""Plans the published mixture, 6.2 billion tokens in two phases, from synthetic lengths.

python benchmarks/mixture.py
"""

import resource
import time

import numpy as np

from corpus_assets.mixture.figures import measure_plan
from corpus_assets.mixture.planner import (
    Terms,
    Units,
    plan_training,
    plan_validation,
    validation_budgets,
)
from corpus_assets.mixture.settings import Phase

# Documents and tokens. The books' are the published corpus's.
SIZES = {"books": (11_409, 604e6), "base": (7_000_000, 4.6e9)}
PHASES = {
    "ratio_21": Phase(tokens=4_124_391_390, shares={"books": 0.21, "base": 0.79}),
    "ratio_45": Phase(tokens=2_074_444_767, shares={"books": 0.45, "base": 0.55}),
}


def main() -> None:
    rng, lengths = np.random.default_rng(0), []
    for documents, tokens in SIZES.values():
        drawn = rng.lognormal(sigma=1, size=documents)
        lengths.append(np.maximum(2, np.rint(drawn * tokens / drawn.sum())).astype(np.int32))
    component = np.repeat(np.arange(2, dtype=np.uint16), [len(each) for each in lengths])
    units = Units(component, np.arange(len(component), dtype=np.uint64), np.concatenate(lengths))
    terms = Terms({"books": 3, "base": 1}, PHASES, seed=0)

    start, usable = time.monotonic(), np.ones(len(component), bool)
    validation = plan_validation(units, usable, ~usable, terms, validation_budgets(terms, None))
    usable[np.concatenate(list(validation.values()))] = False
    training = plan_training(units, usable, terms)
    sizes = np.bincount(component[usable], units.tokens[usable]).astype(int).tolist()
    shares = {name: terms.shares(phase) for name, phase in PHASES.items()}
    available = dict(zip(SIZES, sizes, strict=True))
    figures = measure_plan(component, units.tokens, training, validation, shares, available)
    seconds, peak = time.monotonic() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    for name, phase in figures.phases.items():
        books = phase.components["books"]
        print(
            f"{name}: {phase.tokens:,} tokens, {books.share:.2%} books, "
            f"{books.epochs_so_far:.2f} epochs so far, worst prefix "
            f"{phase.worst_prefix:,} of {phase.longest_document:,}"
        )
    start = time.monotonic()
    rng.permutation(len(component))
    ratio = seconds / (time.monotonic() - start)
    print(f"{seconds:.1f} s, {peak / 1000:,.0f} MB; {ratio:.0f} times one shuffle")


if __name__ == "__main__":
    main()
