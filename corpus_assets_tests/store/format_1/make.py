"""Made `project.tar.xz`, with commit ab852e8 on the path: `python make.py ARCHIVE`.

The archive stands for what users have stored, so it is never made again with later code.
"""

import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

from corpus_assets.cli import main
from corpus_assets_tests.fake_vllm import FakeVllm
from corpus_assets_tests.project import Project, english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer

MARKS = ["SALE buy now! " * 6, "plain words here. " * 5, "A fine account. " * 5]


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, FakeVllm() as server:
        project = Project(Path(folder))
        rows = [{"id": f"doc-{n}", "text": MARKS[n % 3] + english(n, 12)} for n in range(430)]
        project.write("many.jsonl", rows[:400])
        project.write("few.jsonl", [*rows[400:], rows[401] | {"id": "copy"}])
        judge = {"backend": "vllm", "url": server.url, "concurrency": 8}
        corpus = {"languages": ["english"], "exports": ["parquet", "raw_text"]}
        stages = ["rules", {"truncate": {"max_chars": 120}}, {"judge": judge}, "dedup"]
        distilled = [{"judge": judge | {"distill": {}}}]
        recipes = {
            "judged": corpus | {"sources": ["few.jsonl"], "stages": stages},
            "distilled": corpus | {"sources": ["many.jsonl"], "stages": distilled},
            "mixture": {
                "tokenizer": save_word_tokenizer(project.folder / "tokenizer"),
                "components": {
                    name: {"recipe": f"{name}.yaml"} for name in ("judged", "distilled")
                },
                "phases": {"main": {"tokens": 2000, "shares": {"judged": 0.1, "distilled": 0.9}}},
                "exports": ["parquet", "bin"],
            },
        }
        for name, recipe in recipes.items():
            content = yaml.safe_dump({"name": name, "output": f"out/{name}"} | recipe)
            assert main(["build", str(project.write(f"{name}.yaml", content))]) == 0
        with tarfile.open(sys.argv[1], "w:xz") as archive:
            for path in sorted(project.folder.glob("[!.]*")):
                archive.add(path, path.name, filter=anonymous)
