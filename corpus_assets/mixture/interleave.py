"""Orders documents so that each component has its share at every point in the order.

This is worst-case fair queueing (WF²Q). Among the components that are not ahead of their share, the
one whose next document falls due first goes next. With two components, that is the one further
behind. However many there are, none ever misses its share by more than the longest document.
"""

import numpy as np
from numba import njit


@njit(cache=True)
def interleave(
    tokens: np.ndarray,
    queue: np.ndarray,
    heads: np.ndarray,
    ends: np.ndarray,
    epochs: np.ndarray,
    shares: np.ndarray,
    budget: int,
) -> tuple[np.ndarray, int]:
    """Takes documents from the queues until the budget is met. Returns them in order, with the
    number of the component that ran out, or -1 if none did.

    Component c's queue is queue[heads[c]:ends[c]]. It consists of epochs of epochs[c] documents
    each, the last of which ends at ends[c]. `heads` is advanced in place, so that the next phase
    continues where this one stops.
    """
    order = np.empty((ends - heads).sum(), queue.dtype)
    got = np.zeros(len(shares), np.int64)
    count = total = 0
    for c in range(len(shares)):
        _fit_last(tokens, queue, heads[c], ends[c], epochs[c], shares[c] * budget)
    while total < budget:
        chosen, soonest = -1, np.inf
        for c in range(len(shares)):
            if shares[c] > 0 and got[c] <= shares[c] * total * (1 + 1e-12):
                if heads[c] == ends[c]:
                    return order[:count], c
                due = (got[c] + tokens[queue[heads[c]]]) / shares[c]
                if due < soonest:
                    chosen, soonest = c, due
        order[count] = queue[heads[chosen]]
        got[chosen] += tokens[order[count]]
        total += tokens[order[count]]
        count += 1
        heads[chosen] += 1
        owed = shares[chosen] * budget - got[chosen]
        _fit_last(tokens, queue, heads[chosen], ends[chosen], epochs[chosen], owed)
    return order[:count], -1


@njit(cache=True)
def _fit_last(
    tokens: np.ndarray, queue: np.ndarray, head: int, end: int, epoch: int, owed: float
) -> None:
    """If the next document would complete its component's share, swaps in the shortest one left in
    the epoch that also would. Otherwise one long book could put the share out by several points."""
    if head == end or owed <= 0 or tokens[queue[head]] < owed:
        return
    best = head
    for place in range(head, head + (end - head - 1) % epoch + 1):
        if owed <= tokens[queue[place]] < tokens[queue[best]]:
            best = place
    queue[head], queue[best] = queue[best], queue[head]
