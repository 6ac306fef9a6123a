"""Times datatrove's filters, start-up apart: filters_datatrove.py JOBS.json RESULTS.json

Each job names a filter and a language, and holds its texts.
"""

import json
import sys
import time
from pathlib import Path

from datatrove.data import Document
from datatrove.pipeline import filters

CHINESE = {"language": "cmn_Hani"}
FILTERS = {
    "english": {
        "gopher_repetition": filters.GopherRepetitionFilter(),
        "gopher_quality": filters.GopherQualityFilter(),
        "c4": filters.C4QualityFilter(),
        "c4_fineweb": filters.C4QualityFilter(filter_no_terminal_punct=False),
        "fineweb": filters.FineWebQualityFilter(),
    },
    # As in FineWeb-2's pipeline.
    "chinese": {
        "gopher_repetition": filters.GopherRepetitionFilter(
            dup_para_frac=0,
            dup_para_char_frac=0,
            dup_line_char_frac=0,
            dup_line_frac=0.287,
            top_n_grams=((2, 0.256), (3, 0.201), (4, 0.171)),
            dup_n_grams=((5, 0.198), (6, 0.182), (7, 0.167), (8, 0.154), (9, 0.14), (10, 0.127)),
            **CHINESE,
        ),
        "gopher_quality": filters.GopherQualityFilter(
            min_avg_word_length=1,
            max_avg_word_length=5,
            max_non_alpha_words_ratio=0.735,
            stop_words=list("的年在月是和日了於·為有被人中为他與後也而由"),
            **CHINESE,
        ),
        "fineweb": filters.FineWebQualityFilter(
            line_punct_thr=0.106,
            short_line_thr=999,
            char_duplicates_ratio=0.1,
            new_line_ratio=0.178,
            **CHINESE,
        ),
    },
}


def run(job):
    step = FILTERS[job["language"]][job["filter"]]
    step.filter(Document("This line is long enough to load the tokenizer. 也是中文的。", "first"))
    documents = [Document(text, str(row)) for row, text in enumerate(job["texts"])]
    start = time.process_time()
    verdicts = [step.filter(document) for document in documents]
    return {
        "seconds": time.process_time() - start,
        "reasons": [None if verdict is True else verdict[1] for verdict in verdicts],
        "texts": [document.text for document in documents],
    }


if __name__ == "__main__":
    jobs, results = map(Path, sys.argv[1:])
    results.write_text(json.dumps([run(job) for job in json.loads(jobs.read_text())]))
