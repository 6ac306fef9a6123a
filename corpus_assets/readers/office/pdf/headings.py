"""Tells headings from paragraphs by their type and their numbers."""

import re

from corpus_assets.readers.office.pdf.blocks import Block, Body
from corpus_assets.readers.office.pdf.overflow import CAPTION

_NUMBERED = re.compile(r"(\d{1,2}|[A-Z](?=[.．] ?\d))((?:[.．] ?\d{1,2})*)[.．]?\s*(?=[^\W\d])")
_CHAPTER = re.compile(r"第[\d一二三四五六七八九十百]+[章节]|[一二三四五六七八九十]+、")
_CHINESE_NAME = re.compile(r"[\u4e00-\u9fff][\u4e00-\u9fff、 ]{1,23}")
_NO_HEADING = re.compile(r"[.,;:。，；：、]$|[=@]|[.…·]{3}|^[•●■]")
_LONGEST = 150


def mark_headings(blocks: list[tuple[Block, bool]], body: Body) -> None:
    """Sets `level`. Each block comes with whether its page is from OCR."""
    found = [block for block, from_ocr in blocks if _is_heading(block, body, from_ocr)]
    depths = [_depth(block.lines[0].text) for block in found]
    sizes = [round(block.lines[0].size) for block in found]
    # A heading without a number has the level of the numbered ones that are as large.
    numbered = sorted(((d, size) for d, size in zip(depths, sizes, strict=True) if d), reverse=True)
    by_size = {size: depth + 1 for depth, size in numbered}
    ranked = sorted(set(sizes), reverse=True)
    for block, depth, size in zip(found, depths, sizes, strict=True):
        rank = ranked.index(size) + 1
        if by_size and size > max(by_size):
            rank = min(rank, 2)
        block.level = min(depth + 1 if depth else by_size.get(size, rank), 6)


def _depth(text: str) -> int:
    match = _NUMBERED.match(text)
    return 1 + len(re.findall("[.．]", match[2])) if match else 0


def _is_heading(block: Block, body: Body, from_ocr: bool) -> bool:
    line, text = block.lines[0], " ".join(line.text for line in block.lines)
    if block.kind != "text" or len(block.lines) > 3 or len(text) > _LONGEST:
        return False
    if _NO_HEADING.search(text) or CAPTION.match(text):
        return False
    if sum(map(str.isalpha, text)) < max(2, len(text) / 3):
        return False
    number = _NUMBERED.match(text) or _CHAPTER.match(text)
    if from_ocr:
        # OCR guesses the size of the type and knows nothing of its weight.
        named = number and _CHINESE_NAME.fullmatch(text, number.end())
        flush = line.left - block.margin < body.size
        return bool(named and flush) or (line.size > 1.45 * body.size and len(text) > 3)
    if line.size > 1.15 * body.size:
        return True
    if line.size < 0.95 * body.size or text[0].islower():
        return False
    if all(line.bold for line in block.lines) and not body.bold:
        return len(block.lines) == 1 or bool(number)
    # Chinese headings are often in another font of the same size.
    other_font = line.face.name != body.font and not text.isascii()
    return bool(number and other_font and len(text) < 40 and re.search("[\u4e00-\u9fff]", text))


def heading(text: str, level: int) -> str:
    if (number := _NUMBERED.match(text)) and not text[number.end()].isascii():
        text = f"{number[0].replace(' ', '')} {text[number.end() :]}"
    return f"{'#' * level} {text}"
