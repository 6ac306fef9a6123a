"""How long a million stored verdicts take to open, beside just reading their files.

python benchmarks/verdicts.py disk
python corpus_assets_tests/services/loopback_only.py python benchmarks/verdicts.py s3

The second needs `weed` on the PATH, as `faults.py` does.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from corpus_assets.llm.cache import VerdictCache, key_of
from corpus_assets.store.paths import AnyPath, files_below, read_whole
from corpus_assets.store.s3 import S3Path
from corpus_assets_tests.services import seaweedfs

VERDICTS, EACH_FLUSH = 1_000_000, 500
VERDICT = {"keep": True, "quality": "high", "content_type": "explanation", "issue_tags": []}
VERDICT |= {"prompt_tokens": 812, "reply_tokens": 44}


def main(where: str) -> None:
    with ExitStack() as stack:
        folder: AnyPath = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if where == "s3":
            os.environ.update(seaweedfs.ENVIRONMENT)
            stack.enter_context(seaweedfs.running(folder))
            folder = S3Path(seaweedfs.new_bucket(), "verdicts")
        cache = VerdictCache(folder)
        for n in range(VERDICTS):
            reason = f"A clear account of part {n}, with figures and no advertising."
            cache.put(key_of(str(n)), VERDICT | {"reason": reason})
            if n % EACH_FLUSH == EACH_FLUSH - 1:
                cache.flush()
        del cache
        start = time.monotonic()
        names = files_below(folder)
        size = sum(len(read_whole(folder / name)) for name in names)
        read = time.monotonic()
        cache = VerdictCache(folder)
        opened = time.monotonic() - read
        assert all(cache.get(key_of(str(n))) for n in range(0, VERDICTS, 97))
        print(
            f"{where}: {VERDICTS // EACH_FLUSH:,} flushes left {len(names)} files of "
            f"{size / 1e6:.0f} MB in all. They open in {opened:.1f} s, and are read in "
            f"{read - start:.1f} s."
        )


if __name__ == "__main__":
    main(sys.argv[1])
