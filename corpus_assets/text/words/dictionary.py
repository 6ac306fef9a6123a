"""jieba's dictionary and its model of unknown words, as arrays. Only its data files are used."""

import pickle
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import buffers, decode, item

FIRST_HAN, LAST_HAN = 0x4E00, 0x9FD5
# A character's place in a word: it begins it, ends it, is in its middle, or is the whole of it.
STATES = "BEMS"
IMPOSSIBLE = -3.14e100

# The dictionary is a trie in one hash table. A node is a slot, which holds from the top: the node
# before it, its character, whether any word goes on from it, and the index of its weight.
SLOT_BITS, WEIGHT_BITS = 20, 16
GOES_ON = 1 << WEIGHT_BITS
KEY_SHIFT = WEIGHT_BITS + 1
# The first slots are for the first characters of words, by code point.
ROOTS = 1 << 16


class Dictionary(NamedTuple):
    trie: np.ndarray
    # Log probabilities of words. Index 0 marks what is no word, and has a lone character's weight.
    weights: np.ndarray
    # Log probabilities of the first state, of one state after another, and of each Han character.
    opening: np.ndarray
    moves: np.ndarray
    emissions: np.ndarray


@cache
def dictionary() -> Dictionary:
    # Importing jieba would take longer than all of this.
    spec = find_spec("jieba")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("Chinese words need jieba's dictionary: pip install jieba")
    folder = Path(spec.origin).parent
    schema = {"word": pl.String, "count": pl.Int64, "tag": pl.String}
    words = pl.read_csv(
        folder / "dict.txt", has_header=False, separator=" ", quote_char=None, schema=schema
    )
    counts, indices = np.unique(words["count"].to_numpy(), return_inverse=True)
    weights = np.log(np.append(1, counts)) - np.log(words["count"].to_numpy().sum())
    opening, moves, emitted = (
        pickle.loads((folder / "finalseg" / f"prob_{name}.p").read_bytes())
        for name in ("start", "trans", "emit")
    )
    emissions = np.full((ROOTS, len(STATES)), IMPOSSIBLE)
    for place, state in enumerate(STATES):
        emissions[list(map(ord, emitted[state])), place] = list(emitted[state].values())
    return Dictionary(
        _trie(*buffers(words["word"]), indices + 1),
        weights,
        np.array([opening[state] for state in STATES]),
        np.array([[moves[old].get(new, IMPOSSIBLE) for new in STATES] for old in STATES]),
        emissions,
    )


@njit(cache=True, inline="always")
def child(trie: np.ndarray, node: Any, point: Any) -> Any:
    """The slot for this character after a node. It holds 0 if no word goes on that way."""
    key = node << 16 | point
    slot = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - SLOT_BITS))
    while item(trie, ROOTS + slot) and item(trie, ROOTS + slot) >> KEY_SHIFT != key:
        slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
    return ROOTS + slot


@njit(cache=True, nogil=True)
def _trie(offsets: np.ndarray, data: np.ndarray, indices: np.ndarray) -> np.ndarray:
    trie = np.zeros(ROOTS + (1 << SLOT_BITS), np.int64)
    for row in range(len(indices)):
        node, at = decode(data, offsets[row])
        while at < offsets[row + 1]:
            point, at = decode(data, at)
            trie[node] |= GOES_ON
            slot = child(trie, node, point)
            trie[slot] |= (node << 16 | point) << KEY_SHIFT
            node = slot
        trie[node] = trie[node] & -GOES_ON | indices[row]
    return trie
