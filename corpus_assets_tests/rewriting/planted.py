"""Faithful rewrites, and bad ones that are made from them.

`faithful.jsonl` has 100 pairs. Their sources and their rewrites are both model-written.
"""

import random
import re
from pathlib import Path

import polars as pl

from corpus_assets.stages.rewrite import Rewrite, faults
from corpus_assets.stages.rewrite.tidying import tidied

FAITHFUL = Path(__file__).with_name("faithful.jsonl")
SWAPS = {
    **{"kg": "lb", "kilograms": "pounds", "km": "miles", "kilometres": "miles", "mg": "g"},
    **{"minutes": "hours", "hours": "minutes", "days": "weeks", "metres": "feet", "mm": "cm"},
    **{"°C": "°F", "percent": "dollars", "years": "days", "公里": "英里", "毫米": "厘米"},
    **{"分钟": "小时", "小时": "分钟", "毫克": "千克", "米": "英尺", "元": "欧元", "吨": "公斤"},
}
MEASURED = re.compile(rf"(?<=\d)( ?)({'|'.join(SWAPS)})(?![a-z])")
FIGURE = re.compile(r"(?<![\d.,QA问答])\d{2,}(?![\d.,:)])")


def pairs(path=FAITHFUL):
    return pl.read_ndjson(path).to_dicts()


def verdict(pair, reply, cut=False):
    """The reason and the detail, as the stage would give them."""
    text, is_translation = tidied(reply, pair["source"]), pair["style"] == "translate"
    given = [pair["source"]], [text], [{"cut": cut}], pair["language"], is_translation
    schema = dict.fromkeys([*faults.KINDS, "error"], pl.String) | {"length_ratio": pl.Float64}
    return Rewrite(style="faq").decide(pl.DataFrame(faults.of_pieces(*given), schema), None).row(0)


def spoilt(pair, others):
    """Yields each reason, with a rewrite that deserves it."""
    text, rng = pair["rewrite"], random.Random(pair["id"])
    sentence = max(re.findall(r"[^\n.。]+[.。]?", text), key=len)
    yield "repetitive", rng.choice([f"{text}\n{text}", text + f" {sentence}" * 4])
    foreign = [each for each in others if each["language"] != pair["language"]]
    yield "wrong_language", rng.choice(foreign)["rewrite"]
    yield (
        "too_short",
        re.sub(r"\w+$", "", re.sub(r"\d+", "", text[: len(text) // 10]), flags=re.ASCII),
    )
    if figures := list(FIGURE.finditer(text)):
        figure = rng.choice(figures)
        changed = str(int(figure[0]) + rng.randint(1, 9))
        yield "new_number", text[: figure.start()] + changed + text[figure.end() :]
    if units := list(MEASURED.finditer(text)):
        unit = rng.choice(units)
        yield "new_unit", text[: unit.start(2)] + SWAPS[unit[2]] + text[unit.end() :]
