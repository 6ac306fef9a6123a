"""Counts pages that nearly repeat another. A page is what stands between two markers."""

import numpy as np
import polars as pl

from corpus_assets.stages.fingerprints import WIDTH, Gathered, bands, links, on_disk, signatures_of
from corpus_assets.text.markers import MARKER


def signatures(texts: pl.Series) -> pl.Series:
    """The signatures of each document's pages, end to end."""
    pages = texts.str.split(MARKER).to_frame("page").with_row_index().explode("page")
    signed = pages.select("index", signatures_of(pages["page"])).drop_nulls()
    joined = [bytearray() for _ in range(len(texts))]
    for index, signature in signed.iter_rows():
        joined[index] += signature
    return pl.Series("page_signatures", [bytes(each) for each in joined], pl.Binary)


def count_similar(prints: Gathered, kept: np.ndarray, thresholds: np.ndarray) -> dict[str, int]:
    from corpus_assets.stages.dedup.visit import visit

    measurements, sizes = prints.measurements, np.zeros(len(kept), np.int64)
    for at, _, part in prints.scan(["page_signatures"]):
        sizes[at] = part["page_signatures"].bin.size().fill_null(0).to_numpy() // WIDTH * kept[at]
    if not (count := int(sizes.sum())):
        return {"pages": 0, "near_duplicate_pages": 0}
    # In their documents' order of priority, so that the count does not depend on the shards.
    matrix, ends = on_disk(measurements, "pages", np.uint8, count, WIDTH), np.cumsum(sizes)
    for at, _, part in prints.scan(["page_signatures"]):
        for row, joined in zip(at, part["page_signatures"], strict=True):
            if sizes[row]:
                pages = np.frombuffer(joined, np.uint8).reshape(-1, WIDTH)
                matrix[ends[row] - sizes[row] : ends[row]] = pages
    limits = on_disk(measurements, "page_thresholds", np.float64, count)
    limits[:] = thresholds.min()
    unused = (matrix[:, :1], np.zeros(count, bool))
    channels = [unused, unused, *bands(matrix, np.ones(count, bool), limits[0])]
    survivor, _, _ = visit(links(measurements, "earlier_pages", channels), matrix, limits)
    return {"pages": count, "near_duplicate_pages": int((survivor >= 0).sum())}
