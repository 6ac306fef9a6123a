"""Our kernels beside the peers', on one thread, and whether they give the same values.

python benchmarks/kernel_speeds.py FOLDER_OF_REAL_TEXT [MEGABYTES]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from peers import ONE_THREAD, run_peer
from texts import pools

from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.text.minhash import signatures
from corpus_assets.text.normalise import normal_forms, normalised
from corpus_assets.text.statistics import statistics


def same_statistics(ours: pl.DataFrame, theirs) -> bool:
    """The other two are defined otherwise here, so that they are right for Chinese."""
    return all(np.allclose(ours[name], theirs[name]) for name in ("alnum_ratio", "char_rep_ratio"))


def same_signatures(ours: tuple, theirs) -> bool:
    return np.array_equal(ours[0], theirs["signatures"])


def same_tokens(ours: list, theirs) -> bool:
    lengths = list(map(len, ours)) == theirs["lengths"].tolist()
    return lengths and np.array_equal(np.concatenate(ours), theirs["ids"])


def main(real: Path, megabytes: float = 25) -> None:
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tokenizer = TokenizerName("openai-community/gpt2", scratch, scratch).load()
        kernels = {
            "statistics": ("Data-Juicer", statistics, same_statistics),
            "signatures": (
                "datasketch",
                lambda each: signatures(normal_forms(each)),
                same_signatures,
            ),
            "tokens": ("transformers", lambda each: tokenizer.encode(each.to_list()), same_tokens),
        }
        source, result = scratch / "texts.parquet", scratch / "theirs.npz"
        for language, pool in pools(real, scratch).items():
            table = pl.concat(pool.batches(megabytes), rechunk=True)
            table.with_columns(normal=normalised(table["text"])).write_parquet(source)
            for kind, (peer, kernel, agree) in kernels.items():
                kernel(pl.Series(["This loads the compiled code."]))
                start = time.process_time()
                ours = kernel(table["text"])
                seconds = time.process_time() - start
                run_peer(peer, "kernel", kind, source, result)
                if not agree(ours, theirs := np.load(result)):
                    sys.exit(f"Our {kind} of {language} differ from those of {peer}.")
                print(
                    f"{language} {kind}: {megabytes / seconds:.0f} MB per CPU-s, {peer} "
                    f"{megabytes / theirs['seconds']:.1f}: {theirs['seconds'] / seconds:.1f} times"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
