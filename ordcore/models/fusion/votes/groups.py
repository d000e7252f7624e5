"""Groups of items that never or hardly ever meet, such as two classes with a few linking votes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ordcore.core.arrays import Ints
from ordcore.data.names import numbered
from ordcore.solvers.paired.duels import Duels

# Each item starts with a random vector, which is averaged with its opponents' for STEPS steps. The
# vectors of one group then point the same way.
N_DIMENSIONS, STEPS = 16, 16
# A vote may link two groups if the cosine between its items' vectors is less than this.
MIN_COSINE = 0.75
# A part that such links cut off is a group if it has this size, and they are few of its votes.
MIN_SIZE, MAX_LINK_SHARE = 8, 0.08


def find_groups(duels: Duels, n_items: int, rng: np.random.Generator) -> Ints:
    """A number for each item, which the items of one group share."""
    first, second = duels.first.astype(np.intp), duels.second.astype(np.intp)
    shape = n_items, n_items
    met = coo_array((duels.weight, (first, second)), shape).tocsr()
    met += met.T
    n_votes, vectors = met.sum(axis=1), rng.normal(size=(n_items, N_DIMENSIONS))
    for _ in range(STEPS):
        vectors = 0.25 * vectors + 0.75 * (met @ vectors) / n_votes[:, None]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    alike = (
        sum(column.take(first) * column.take(second) for column in vectors.T.copy()) >= MIN_COSINE
    )
    inside = coo_array((duels.weight[alike], (first[alike], second[alike])), shape)
    n_parts, part = connected_components(inside, directed=False)
    leaving = duels.weight * (part[first] != part[second])
    links = sum(np.bincount(part[side], leaving, n_parts) for side in (first, second))
    is_group = (np.bincount(part) >= MIN_SIZE) & (
        links <= MAX_LINK_SHARE * np.bincount(part, n_votes)
    )
    # Every other item joins the group that it meets most, or else stays with all that it meets.
    group = np.where(is_group[part], part, n_parts + connected_components(met)[1])
    membership = coo_array((is_group[part] * 1.0, (np.arange(n_items), part))).tocsr()
    to_groups = (met @ membership).tocsr()
    others = np.flatnonzero(~is_group[part] & (to_groups.sum(axis=1) > 0))
    group[others] = to_groups[others].argmax(axis=1)
    return np.asarray(np.unique(group, return_inverse=True)[1])


def groupings(found: Ints, names: NDArray[Any] | None) -> list[Ints]:
    """The groups that the votes show, and then the stated ones if they differ.

    A stated group is known by its first item, so its name has no effect. Blanks form one group.
    """
    if names is None:
        return [found]
    stated = _first_members(numbered(names)[1])
    return [found] if np.array_equal(stated, _first_members(found)) else [found, stated]


def _first_members(group: Ints) -> Ints:
    return np.asarray(np.unique(group, return_index=True)[1][group])
