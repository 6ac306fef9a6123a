"""Runs this folder's scripts, each peer in an environment of its own under `build/peers/`."""

import os
import subprocess
import sys
from pathlib import Path

from measure import Cost, run

HERE = Path(__file__).parent
ENVIRONMENTS = Path(os.environ.get("PEERS_FOLDER") or HERE.parents[1] / "build" / "peers")
REQUIREMENTS = {
    # Data-Juicer would install the last three itself, in the middle of a run.
    "Data-Juicer": ["py-data-juicer==1.6.1", "torch==2.13.0", "aiohttp", "ray"],
    "datatrove": [
        *("datatrove[processing]==0.10.1", "tokenizers<1", "orjson", "pyarrow"),
        # Its filters' tokenizers, and then what it needs to read a crawl.
        *("spacy==3.8.21", "jieba==0.42.1"),
        *("warcio", "faust-cchardet", "python-magic", "trafilatura", "lxml_html_clean"),
        *("tldextract", "pyahocorasick", "fasteners"),
    ],
    "datasketch": ["datasketch>=2,<3", "xxhash", "pyarrow"],
    "transformers": ["transformers>=5.27,<6", "pyarrow"],
}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


def python_of(peer: str) -> Path:
    folder, wanted = ENVIRONMENTS / peer, "\n".join(REQUIREMENTS[peer])
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {peer} in {folder}", file=sys.stderr)
        run([sys.executable, "-m", "venv", str(folder)])
        subprocess.run([python, "-m", "pip", "install", "-q", *REQUIREMENTS[peer]], check=True)
        installed.write_text(wanted)
    return python


def run_peer(peer: str, script: str, *arguments: object, **environment: str) -> Cost:
    command = [python_of(peer), HERE / f"{script}.py", *arguments]
    return run(list(map(str, command)), env=os.environ | ONE_THREAD | environment)
