"""The `books` template's whole build, on copies of a folder of books and on one 50 MB book.

python benchmarks/books.py FOLDER [MEGABYTES]
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

import pyarrow as pa
from measure import build, copying_seconds, init


def main(folder: Path, megabytes: int = 200) -> None:
    paths = sorted(folder.glob("*.txt*"))
    books = [pa.input_stream(path).read().decode(errors="replace").encode() for path in paths]
    with tempfile.TemporaryDirectory() as name:
        work, size = Path(name), 0
        (work / "many").mkdir()
        for number, book in enumerate(cycle(books)):
            size += (work / "many" / f"{number:05}.txt").write_bytes(book)
            if size >= megabytes * 1e6:
                break
        cost = build(init(work / "a", "books", work / "many"))
        copying = copying_seconds((work / "many").iterdir())
        print(f"{size / 1e6:.0f} MB of books: {cost}")
        print(f"{size / 1e6 / cost.cpu:.1f} MB per CPU-s; {cost.cpu / copying:.0f} times copying")
        # Without Project Gutenberg's, whose end marker would make the rest an appendix.
        scans = b"\n\n".join(book for book in books if b"Gutenberg" not in book)
        large = (scans * (50_000_000 // len(scans) + 1))[:50_000_000].decode(errors="ignore")
        (work / "large.txt").write_text(large, encoding="utf-8")
        recipe = init(work / "b", "books", work / "large.txt")
        recipe.write_text(recipe.read_text().replace("cutoff: 1930", "cutoff: 2030"))
        print(f"One 50 MB book: {build(recipe)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
