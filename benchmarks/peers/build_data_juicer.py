"""Rules, exact and near dedup and ms-swift rows, in Data-Juicer. Takes a job's JSON file."""

import json
import sys
from pathlib import Path

from data_juicer.config import init_configs
from data_juicer.core import DefaultExecutor

AS_ROW = "lambda s: {'text': '', 'messages': [{'role': 'assistant', 'content': s['text']}]}"


def main():
    job = json.loads(Path(sys.argv[1]).read_text())
    least, most = job["min"], job["max"]
    near = {
        "tokenization": "character" if job["language"] == "chinese" else "space",
        "num_permutations": 128,
        "jaccard_threshold": 0.8,
    }
    process = {
        "text_length_filter": {"min_len": least["chars"], "max_len": most.get("chars", 2**62)},
        "alphanumeric_filter": {"min_ratio": least["alnum_ratio"]},
        "special_characters_filter": {"max_ratio": most["special_char_ratio"]},
        "character_repetition_filter": {"max_ratio": most["char_rep_ratio"]},
        "word_repetition_filter": {"max_ratio": most["word_rep_ratio"]},
        "document_deduplicator": {"lowercase": True},
        "document_minhash_deduplicator": near,
        "python_lambda_mapper": {"lambda_str": AS_ROW},
    }
    settings = {
        "dataset_path": job["data"],
        "export_path": f"{job['work']}/export/rows.jsonl",
        "ds_cache_dir": f"{job['work']}/cache",
        "np": 1,
        "open_monitor": False,
        "process": [{name: each} for name, each in process.items()],
    }
    (path := Path(job["work"]) / "settings.json").write_text(json.dumps(settings))
    DefaultExecutor(init_configs(["--config", str(path)])).run()


if __name__ == "__main__":
    main()
