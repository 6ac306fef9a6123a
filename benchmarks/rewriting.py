"""Measures the checks of `rewrite`: `python benchmarks/rewriting.py [PAIRS.jsonl]`.

Each row has an `id`, a `source`, a faithful `rewrite`, its `language` and its `style`. Faults are
planted in each rewrite, one at a time.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from corpus_assets_tests.rewriting.planted import FAITHFUL, pairs, spoilt, verdict


def main(path: Path) -> None:
    every, rejected, caught = pairs(path), 0, defaultdict(list)
    for pair in every:
        reason, detail = verdict(pair, pair["rewrite"])
        if reason:
            rejected += 1
            print(f"{pair['id']}: {reason}: {detail}")
        for fault, text in spoilt(pair, every) if not reason else []:
            caught[fault].append(verdict(pair, text)[0] is not None)
    print(f"faithful rewrites rejected: {rejected} of {len(every)}")
    for fault, results in caught.items():
        print(f"{fault} caught: {sum(results)} of {len(results)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", default=FAITHFUL)
    main(parser.parse_args().path)
