"""Rules, exact and near dedup and ms-swift rows, in datatrove. Takes a job's JSON file.

It has no such statistics, so they are plain Python. Its spaCy and jieba tokenizers would be several
times slower than the splitting below, and would give other shingles than ours.
"""

import json
import math
import re
import sys
from collections import Counter
from pathlib import Path

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import exact_dedup as exact
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.filters import LambdaFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.text import TextNormConfig
from datatrove.utils.word_tokenizers import WordTokenizer

JOB = json.loads(Path(sys.argv[1]).read_text())
TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")
WORD = re.compile(
    r"[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff](?:[^\s\u4e00-\u9fff]*[^\W\d_\u4e00-\u9fff])?"
)


class Splitter(WordTokenizer):
    def word_tokenize(self, text):
        return TOKEN.findall(text) if JOB["language"] == "chinese" else text.split()

    sent_tokenize = span_tokenize = None


def char_repetition(text):
    grams = Counter([text[i : i + 10] for i in range(len(text) - 9)])
    repeated = sorted((count for count in grams.values() if count > 1), reverse=True)
    return sum(repeated[: math.isqrt(len(grams))]) / max(1, len(text) - 9)


def word_repetition(text):
    words = WORD.findall(text.lower())
    grams = Counter(zip(*(words[i:] for i in range(10)), strict=False))
    return sum(count for count in grams.values() if count > 1) / max(1, len(words) - 9)


def passes(document):
    text, least, most = document.text, JOB["min"], JOB["max"]
    return (
        least["chars"] <= len(text) <= most.get("chars", math.inf)
        and sum(map(str.isalnum, text)) / len(text) >= least["alnum_ratio"]
        and 1 - sum(map(str.isalpha, text)) / len(text) <= most["special_char_ratio"]
        and char_repetition(text) <= most["char_rep_ratio"]
        and word_repetition(text) <= most["word_rep_ratio"]
    )


def normalised(document: Document) -> str:
    return " ".join(document.text.split()).lower()


def as_row(_, document):
    return {"id": document.id, "messages": [{"role": "assistant", "content": document.text}]}


def main():
    def at(name):
        return f"{JOB['work']}/{name}"

    def writer(name, **settings):
        return JsonlWriter(at(name), compression=None, **settings)

    same = exact.ExactDedupConfig(normalised)
    plain = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    near = minhash.MinhashConfig(num_buckets=16, hashes_per_bucket=8, norm_config=plain)
    pipelines = [
        [
            JsonlReader(JOB["data"]),
            LambdaFilter(passes),
            writer("rules"),
            exact.ExactDedupSignature(at("digests"), same),
        ],
        [exact.ExactFindDedups(at("digests"), at("copies"), same)],
        [
            JsonlReader(at("rules")),
            exact.ExactDedupFilter(at("copies"), same),
            writer("distinct"),
            minhash.MinhashDedupSignature(at("signatures"), near, Splitter()),
        ],
        [minhash.MinhashDedupBuckets(at("signatures"), at("buckets"), config=near)],
        [minhash.MinhashDedupCluster(at("buckets"), at("near"), config=near)],
        [
            JsonlReader(at("distinct")),
            minhash.MinhashDedupFilter(at("near")),
            writer("export", adapter=as_row),
        ],
    ]
    for number, steps in enumerate(pipelines):
        tasks = near.num_buckets if isinstance(steps[0], minhash.MinhashDedupBuckets) else 1
        LocalPipelineExecutor(steps, tasks, workers=1, logging_dir=at(f"logs/{number}")).run()


if __name__ == "__main__":
    main()
