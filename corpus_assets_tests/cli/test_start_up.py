"""What a build leaves unimported, and that a user's code can import it all the same."""

import json
import subprocess
import sys

BUILD_THEN_USE_THEM = """
import sys
from corpus_assets.cli import main
from corpus_assets.text.loading import _load

assert main(["build", "recipe.yaml"]) == 0
print("imported:", sorted({"pandas", "datasketch"} & set(sys.modules)))

import numba
import numpy as np
import pandas as pd
import pandera
import pandera.pandas as pa
from pandera.typing import Series

class Positive(pa.DataFrameModel):
    a: Series[int] = pa.Field(gt=0)

assert pandera.DataFrameSchema and numba.core.caching.Cache.load_overload is _load
Positive.validate(pd.DataFrame({"a": [1]}))
try:
    Positive.validate(pd.DataFrame({"a": [-7]}))
except pa.errors.SchemaError as error:
    print("refused:", error.failure_cases["failure_case"].tolist())
print("compiled:", numba.njit(lambda values: values.sum())(np.arange(4)))
"""


def test_a_build_imports_no_pandas_and_leaves_it_usable(tmp_path):
    recipe = {
        "name": "it",
        "output": "out",
        "sources": [{"path": "a.jsonl", "language": "english"}],
        "stages": ["rules", "dedup"],
        "exports": ["ms_swift"],
    }
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    (tmp_path / "a.jsonl").write_text('{"text": "A brake turns motion into heat."}\n' * 2)
    done = subprocess.run(
        [sys.executable, "-c", BUILD_THEN_USE_THEM], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-3:] == ["imported: []", "refused: [-7]", "compiled: 6"]
