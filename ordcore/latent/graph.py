"""How the votes connect the items."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core.arrays import Ints
from ordcore.core.distinct import occurring
from ordcore.data.votes import Comparisons


def connected_sets(n_items: int, first: Ints, second: Ints, anchors: Ints | None = None) -> Ints:
    """For each item, the number of its set of items that meet, from 0 for the largest.

    Any `anchors` count as having met, and their set is number 0.
    """
    anchors = np.empty(0, np.int64) if anchors is None else anchors
    if n_items**2 < len(first):  # Sorting so many links would take far longer.
        first, second = np.divmod(occurring(n_items**2, first * n_items + second), n_items)
    first, second = np.append(first, anchors[1:]), np.append(second, anchors[:-1])
    links = coo_array((np.ones(len(first)), (first, second)), (n_items, n_items))
    component = connected_components(links, directed=False)[1]
    sizes = np.bincount(component)
    sizes[component[anchors]] = n_items
    return np.asarray(np.argsort(np.argsort(-sizes, kind="stable"))[component])


def count_connected_sets(votes: Comparisons) -> int:
    """Among the items that have a vote."""
    sets = connected_sets(len(votes.items), votes.first, votes.second)
    return len(np.unique(sets[votes.compared()]))


def count_items_in_cycles(votes: Comparisons) -> int:
    """A pair's majority says which of the two is above."""
    size, pairs = (len(votes.items),) * 2, (votes.first, votes.second)
    wins = coo_array((votes.weight * votes.outcome, pairs), size).tocsr()
    cycle = connected_components(wins - wins.T > 1e-9, connection="strong")[1]
    return int((np.bincount(cycle)[cycle] > 1).sum())
