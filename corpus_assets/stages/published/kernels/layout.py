"""The columns of `fineweb`."""

import numpy as np
from numba import njit

from corpus_assets.stages.published.kernels.repeats import pieces, repeated
from corpus_assets.text.words.characters import ENDER, SPACE


@njit(cache=True, nogil=True)
def layout(
    offsets: np.ndarray, points: np.ndarray, firsts: np.ndarray, table: np.ndarray, short_chars: int
) -> np.ndarray:
    out = np.zeros((len(offsets) - 1, 5))
    for row in range(len(out)):
        text = points[offsets[row] : offsets[row + 1]]
        starts, ends = pieces(text, 1)
        lines = closed = short = chars = 0
        for index in range(len(starts)):
            start = at = starts[index]
            end = ends[index]
            chars += end - start
            while at < end and table[text[at]] & SPACE:
                at += 1
            if at < end:
                starts[lines], ends[lines] = start, end
                lines += 1
                closed += table[text[end - 1]] & ENDER != 0
                short += end - start <= short_chars
        if lines:
            out[row, 0], out[row, 1], out[row, 2] = lines, closed / lines, short / lines
            out[row, 3] = repeated(text, starts[:lines], ends[:lines])[1] / chars
            out[row, 4] = (len(text) - chars) / (firsts[row + 1] - firsts[row])
    return out
