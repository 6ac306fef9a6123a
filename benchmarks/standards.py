"""One large file of standards, to `pretrain.bin`: by the whole template, and by the least recipe.

python benchmarks/standards.py PAGED_FILE [MEGABYTES] [template|least]

The file is made of the given standard's body lines, drawn at random, on pages with comments,
running headers, page numbers and markers.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

from measure import build, copying_seconds, init

LEAST = """\
name: least
languages: [chinese]
tokenizer: openai-community/gpt2
sources: [{path: standards.md, format: pages}]
stages: [clean_markdown]
exports: [bin]
"""


def write_standards(model: Path, path: Path, size: float) -> int:
    furniture = re.compile(r"<!--|<\|endoftext|^\W*(GB|\d+\W*$)")
    lines = [x for x in model.read_text("utf-8").splitlines() if x and not furniture.search(x)]
    rng, written, count, number = random.Random(0), 0, 0, 10_000
    with path.open("wb") as file:
        while written < size:
            number += 1
            for page in range(1, rng.randint(8, 60)):
                body = "".join(x + rng.choice(["\n", "\n\n"]) for x in rng.choices(lines, k=20))
                head = f"<!-- 第 {page} 页 -->\nGB/T {number}—2020\n\n"
                text = f"{head}{body}\n\n\n{page}\n<|endoftext|>\n"
                written += file.write(text.encode())
                count += text.count("\n")
    return count


def main(model: Path, megabytes: str = "220", *chosen: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "standards.md"
        lines = write_standards(model, path, int(megabytes) * 1e6)
        copying = copying_seconds([path])
        print(f"{path.stat().st_size / 1e6:.0f} MB, {lines:,} lines")
        recipes = {"least": Path(name) / "least.yaml"}
        recipes["least"].write_text(LEAST)
        recipes["template"] = init(Path(name) / "template", "standards", path)
        for each in chosen or recipes:
            cost = build(recipes[each])
            print(f"{each}: {cost}; {cost.cpu / copying:.0f} times copying")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
