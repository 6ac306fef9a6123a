"""Visits documents in priority order, and drops one only if it matches one already kept."""

import numpy as np
from numba import njit

from corpus_assets.text.minhash import similarity

ID, TEXT, FIRST_BAND = 0, 1, 2
# Kept documents tried in one bucket. It bounds the work where boilerplate fills a bucket.
TRIES = 64


@njit(cache=True, nogil=True)
def visit(
    earlier: np.ndarray, signatures: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each document: its survivor or -1, the channel that matched, and their similarity."""
    channels, rows = earlier.shape
    survivor = np.full(rows, -1, np.int32)
    matched = np.zeros(rows, np.uint8)
    scores = np.zeros(rows, np.float32)
    for row in range(rows):
        for channel in range(channels):
            # Skip a dropped predecessor, so that every link from here on leads to a kept one.
            other = earlier[channel, row]
            if other >= 0 and survivor[other] >= 0:
                earlier[channel, row] = earlier[channel, other]
        for channel in range(FIRST_BAND):
            other = earlier[channel, row]
            if survivor[row] < 0 and other >= 0:
                survivor[row], matched[row] = other, channel
                scores[row] = similarity(signatures[row], signatures[other])
        if survivor[row] >= 0:
            continue
        best = 0.0
        for channel in range(FIRST_BAND, channels):
            other = earlier[channel, row]
            for _ in range(TRIES):
                if other < 0:
                    break
                score = similarity(signatures[row], signatures[other])
                if score >= thresholds[row] and score > best:
                    best, scores[row] = score, score
                    survivor[row], matched[row] = other, FIRST_BAND
                other = earlier[channel, other]
    return survivor, matched, scores
