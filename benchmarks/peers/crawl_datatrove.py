"""FineWeb's pipeline in datatrove, from WARC files to tokens. Takes a job's JSON file.

Its language model cannot always be downloaded, so that step is left out, on our side too.
"""

import json
import sys
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import filters
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader, WarcReader
from datatrove.pipeline.tokens import DocumentTokenizer
from datatrove.pipeline.writers import JsonlWriter

JOB = json.loads(Path(sys.argv[1]).read_text())


def main():
    def at(name):
        return f"{JOB['work']}/{name}"

    near = minhash.MinhashConfig(num_buckets=14, hashes_per_bucket=8)
    pipelines = [
        [
            WarcReader(JOB["data"]),
            # Its limit is on wall time, so a busy machine would have it skip pages.
            Trafilatura(favour_precision=True, timeout=20),
            filters.GopherRepetitionFilter(),
            filters.GopherQualityFilter(),
            filters.C4QualityFilter(filter_no_terminal_punct=False),
            filters.FineWebQualityFilter(),
            PIIFormatter(),
            JsonlWriter(at("filtered"), compression=None),
            minhash.MinhashDedupSignature(at("signatures"), near),
        ],
        [minhash.MinhashDedupBuckets(at("signatures"), at("buckets"), config=near)],
        [minhash.MinhashDedupCluster(at("buckets"), at("near"), config=near)],
        [
            JsonlReader(at("filtered")),
            minhash.MinhashDedupFilter(at("near")),
            JsonlWriter(at("export"), compression=None),
            DocumentTokenizer(at("tokens"), JOB["tokenizer"], eos_token="<|endoftext|>"),
        ],
    ]
    for number, steps in enumerate(pipelines):
        tasks = near.num_buckets if isinstance(steps[0], minhash.MinhashDedupBuckets) else 1
        LocalPipelineExecutor(steps, tasks, workers=1, logging_dir=at(f"logs/{number}")).run()


if __name__ == "__main__":
    main()
