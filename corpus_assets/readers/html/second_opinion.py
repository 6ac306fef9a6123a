"""Asks trafilatura which paragraphs are main text.

Its answer weighs the paragraphs, and is not the output, because it loses formulas and short lines.
"""

import warnings

import numpy as np

from corpus_assets.readers.html.outline import Outline, places

with warnings.catch_warnings():
    # It imports urllib3's support for proxies, which warns about a package that we do not need.
    warnings.simplefilter("ignore")
    import trafilatura

# What a paragraph's prose still counts for if trafilatura leaves it out.
REJECTED_SHARE = 0.5
# A paragraph is looked for by this many characters from its start or its middle.
_PIECE = 24


def _text_by_trafilatura(page: Outline) -> str:
    source = page.html_of(0).decode(errors="ignore")
    try:
        # Its slower fallbacks did not raise the scores, because our own rules do their job.
        document = trafilatura.bare_extraction(source, fast=True, include_comments=False)
    except RecursionError:
        return ""
    if not isinstance(document, trafilatura.settings.Document):
        return ""
    return "".join("".join(document.body.itertext()).split())


def weigh_by_trafilatura(page: Outline) -> None:
    if not (chosen := _text_by_trafilatura(page)):
        return
    weight = np.ones(len(page.tag))
    for block in places(page.by_block(page.own_prose * page.kept) > 20).tolist():
        text = "".join(page.plain_text_of(block).split())
        pieces = text[:_PIECE], text[len(text) // 2 :][:_PIECE]
        if not any(piece in chosen for piece in pieces):
            weight[block] = REJECTED_SHARE
    page.own_prose = page.own_prose * weight[page.block]
    page.add_up()
