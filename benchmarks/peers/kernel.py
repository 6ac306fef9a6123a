"""Times one peer's kernel, start-up apart: kernel.py KIND TEXTS.parquet RESULT.npz"""

import re
import sys
import time

import numpy as np
import pyarrow.parquet as pq

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
RUN = rf"(?:[^\W_{HAN}]|[\u0300-\u036f\u3099\u309a])"
OPENS = r"(?=[a-z0-9(\[])"
TOKEN = re.compile(
    rf"(?=\w)[{HAN}]|{RUN}+|[+=%^&±×÷≤≥≠≈√]|(?<!{RUN}|-)-{OPENS}"
    rf"|(?<![^ ])[*/<>](?= )|(?<={RUN}|[)\]])[*/<>]{OPENS}"
)


def statistics(texts):
    from data_juicer.ops import filter as filters
    from data_juicer.utils.constant import Fields

    names = ["Alphanumeric", "SpecialCharacters", "CharacterRepetition", "WordRepetition"]
    operators = [getattr(filters, f"{name}Filter")() for name in names]
    samples = {"text": texts, Fields.stats: [{} for _ in texts]}
    start = time.process_time()
    for operator in operators:
        operator.compute_stats_batched(samples)
    seconds = time.process_time() - start
    rows = samples[Fields.stats]
    return seconds, {name: [row[name] for row in rows] for name in rows[0]}


def signatures(texts):
    """Only `bulk` is timed. Ours also folds, splits and shingles in its time."""
    import xxhash
    from datasketch import MinHash

    def shingles(text):
        tokens = TOKEN.findall(text)
        return [" ".join(tokens[i : i + 5]).encode() for i in range(len(tokens) - 4)]

    seconds, found = 0, []
    for first in range(0, len(texts), 500):
        batch = [shingles(text) for text in texts[first : first + 500]]
        start = time.process_time()
        found += MinHash.bulk(batch, num_perm=128, hashfunc=xxhash.xxh32_intdigest)
        seconds += time.process_time() - start
    return seconds, {"signatures": [each.hashvalues for each in found]}


def tokens(texts):
    from transformers import AutoTokenizer

    tokenizer, ids = AutoTokenizer.from_pretrained("openai-community/gpt2"), []
    settings = {"add_special_tokens": False, "return_attention_mask": False}
    start = time.process_time()
    for first in range(0, len(texts), 500):
        ids += tokenizer(
            texts[first : first + 500], split_special_tokens=True, **settings
        ).input_ids
    seconds = time.process_time() - start
    return seconds, {"ids": np.concatenate(ids), "lengths": list(map(len, ids))}


if __name__ == "__main__":
    kind, source, target = sys.argv[1:]
    kernel = {"statistics": statistics, "signatures": signatures, "tokens": tokens}[kind]
    column = "normal" if kind == "signatures" else "text"
    seconds, arrays = kernel(pq.read_table(source)[column].to_pylist())
    np.savez(target, seconds=seconds, **arrays)
