"""Counts pages that nearly repeat another. A page is what stands between two markers."""

from functools import partial

import numpy as np
import polars as pl

from corpus_assets.stages.dedup.groups import Members, members_of
from corpus_assets.stages.dedup.job import WAYS, Job, Share
from corpus_assets.stages.dedup.visit import visit
from corpus_assets.stages.fingerprints import WIDTH, bands, links, signatures_of
from corpus_assets.store.exchange import Mail, Parcel, Spread
from corpus_assets.text.hashes import as_binary, as_matrix
from corpus_assets.text.markers import MARKER


def signatures(texts: pl.Series) -> pl.Series:
    """The signatures of each document's pages, end to end."""
    pages = texts.str.split(MARKER).to_frame("page").with_row_index().explode("page")
    signed = pages.select("index", signatures_of(pages["page"])).drop_nulls()
    joined = [bytearray() for _ in range(len(texts))]
    for index, signature in signed.iter_rows():
        joined[index] += signature
    return pl.Series("page_signatures", [bytes(each) for each in joined], pl.Binary)


def count_similar(job: Job, shares: list[Share], spread: Spread) -> dict[str, int]:
    """Pages are grouped and visited as documents are, in their documents' order of priority."""
    sizes, threshold = list(spread(partial(_count, job), shares)), job.lowest(*WAYS)
    sources = [partial(_signed, job, share) for share in shares]
    members = members_of(sources, sizes, sum(sizes), threshold, job.exchange, spread)
    parcels = spread(partial(_send, job), list(zip(shares, members, strict=True)))
    groups = job.exchange.sort_out(parcels, members[0].groups, spread)
    similar = sum(spread(partial(_similar, threshold), list(filter(None, groups))))
    return {"pages": sum(sizes), "near_duplicate_pages": similar}


def _pages(job: Job, share: Share) -> pl.DataFrame:
    kept = job.documents(share, ["priority", "page_signatures"]).filter("kept")
    joined = kept["page_signatures"].fill_null(b"")
    matrix = np.frombuffer(b"".join(joined), np.uint8).reshape(-1, WIDTH)
    priorities = np.repeat(kept["priority"].to_numpy(), joined.bin.size().to_numpy() // WIDTH)
    return pl.DataFrame({"priority": priorities, "signature": as_binary(matrix)}).with_row_index()


def _count(job: Job, share: Share) -> int:
    return len(_pages(job, share))


def _signed(job: Job, share: Share) -> pl.DataFrame:
    return _pages(job, share).select("signature")


def _send(job: Job, task: tuple[Share, Members]) -> Parcel:
    pages = _pages(job, task[0])
    return task[1].send(pages, np.ones(len(pages), bool))


def _similar(threshold: float, mail: Mail) -> int:
    matrix = as_matrix(mail.read().sort("priority", "index")["signature"], WIDTH).copy()
    everyone = np.ones(len(matrix), bool)
    unused = (matrix[:, :1], ~everyone)
    earlier = links([unused, unused, *bands(matrix, everyone, threshold)])
    return int((visit(earlier, matrix, np.full(len(matrix), threshold))[0] >= 0).sum())
