"""FineWeb's filters and dedup in datatrove, from JSON Lines to JSON Lines. Takes a job's JSON file.

The filters use its own tokenizers, on which their bounds depend. MinHash gets a simple splitter,
which is several times faster.
"""

from build_datatrove import JOB, Splitter
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.text import TextNormConfig
from filters_datatrove import FILTERS


def main():
    def at(name):
        return f"{JOB['work']}/{name}"

    filters = FILTERS[JOB["language"]]
    names = ["gopher_repetition", "gopher_quality", "c4_fineweb", "fineweb"]
    plain = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    near = minhash.MinhashConfig(num_buckets=14, hashes_per_bucket=8, norm_config=plain)
    pipelines = [
        [
            JsonlReader(JOB["data"]),
            *(filters[name] for name in names if name in filters),  # C4 is for English alone
            PIIFormatter(),
            JsonlWriter(at("filtered"), compression=None),
            minhash.MinhashDedupSignature(at("signatures"), near, Splitter()),
        ],
        [minhash.MinhashDedupBuckets(at("signatures"), at("buckets"), config=near)],
        [minhash.MinhashDedupCluster(at("buckets"), at("near"), config=near)],
        [
            JsonlReader(at("filtered")),
            minhash.MinhashDedupFilter(at("near")),
            JsonlWriter(at("export"), compression=None),
        ],
    ]
    for number, steps in enumerate(pipelines):
        tasks = near.num_buckets if isinstance(steps[0], minhash.MinhashDedupBuckets) else 1
        LocalPipelineExecutor(steps, tasks, workers=1, logging_dir=at(f"logs/{number}")).run()


if __name__ == "__main__":
    main()
