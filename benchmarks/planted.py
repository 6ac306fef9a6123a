"""Plants made-up furniture and personal details in real text, and counts what a stage finds."""

import random
import textwrap

import polars as pl

DOCUMENTS, PAGE_LINES = 40, 30
TITLE = "THE NATURE OF THE QUARRY"
NOTICES = [
    *["ISBN 0-486-12345-6", "All rights reserved.", "Reprinted 1965", "www.reprints.example.com"],
    *["Copyright © 1987 by A. Publisher", "Digitized by the Internet Archive"],
    *["Printed in the United States of America", "http://archive.example.org/details/quarry00"],
]
DETAILS = [
    *["a.lee@mail.example.org", "13800138000", "138-0013-8000", "010-55550100", "(202) 555-0142"],
    *["+44 20 7946 0958", "电话：55550100", "123.45.67.89", "2a0f:1234:5678::9a", "202-555-0142"],
    *["119999190001010011", "tel 020 7946 0321", "+86 138 0013 8000", "400-555-0100"],
]


def _pages(text):
    paragraphs = (" ".join(each.split()) for each in text[:60_000].split("\n\n"))
    lines = "\n\n".join(textwrap.fill(each, 64) for each in paragraphs if each).split("\n")
    return ["\n".join(lines[at : at + PAGE_LINES]) for at in range(0, len(lines), PAGE_LINES)]


def _book(text, rng):
    head = rng.choice(["{n} " + TITLE, TITLE + " {n}", "{n}\n\n" + TITLE, "{n}"])
    stamp = rng.choice(["", "Digitized by Google\n\n"])
    tops = [stamp + head.format(n=n) for n in range(701, 701 + len(_pages(text)))]
    planted = [line for top in tops[1:] for line in top.split("\n\n")]
    pages = [f"{top}\n\n{page}" for top, page in zip(tops, _pages(text), strict=True)]
    return "\n\n".join([_pages(text)[0], *pages[1:]]), planted


def _markdown(text, rng):
    head = rng.choice(["Q/ZZ 9001—2020", "Quarry Service Manual"])
    foot = rng.choice(["{}", "— {} —", "第 {} 页"])
    feet = [foot.format(n) for n in range(701, 701 + len(_pages(text)))]
    pairs = enumerate(zip(_pages(text), feet, strict=True), 1)
    pages = [f"<!-- Page {n} -->\n\n{head}\n\n{page}\n\n{last}\n" for n, (page, last) in pairs]
    return "\n".join(pages), [head] * (len(pages) - 1) + feet


def _between_paragraphs(choices, form):
    def plant(text, rng):
        parts, planted = text[:60_000].split("\n\n"), rng.sample(choices, 4)
        for each in planted:
            parts.insert(rng.randrange(len(parts) + 1), form.format(each))
        return "\n\n".join(parts), planted

    return plant


PLANTERS = {
    "clean_book": _book,
    "clean_markdown": _markdown,
    "strip_footers": _between_paragraphs(NOTICES, "{}"),
    "anachronisms": _between_paragraphs([NOTICES[n] for n in (0, 3, 5, 7)], "{}"),
    "redact": _between_paragraphs(DETAILS, "Ask for Lee, {}, before noon."),
}


def recall(name, measure, texts):
    if name not in PLANTERS:
        return "nothing"
    rng = random.Random(0)
    # Nothing is planted in programs or in texts with listings, where it could land inside the code.
    has_code = texts.str.contains(r"(?m)```|^ *def \w+\(")
    long = texts.filter((texts.str.len_chars() > 15_000) & ~has_code).to_list()
    # From the middle, so that no header or licence is among it.
    chosen = (text[len(text) // 4 :] for text in rng.sample(long, min(DOCUMENTS, len(long))))
    planted = [PLANTERS[name](text, rng) for text in chosen]
    table = measure(pl.DataFrame({"text": [text for text, _ in planted]}), None)
    found = 0
    for (before, marks), after in zip(planted, table["text"], strict=True):
        for mark in set(marks):
            gone = before.count(mark) - (before if after is None else after).count(mark)
            found += min(gone, marks.count(mark))
    return f"{found:,} of {sum(len(marks) for _, marks in planted):,}"
