"""What the graph of who met whom shows: groups of items, and chains of close pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg

from ordcore.core.arrays import Floats, Ints
from ordcore.data.names import numbered
from ordcore.solvers.paired.duels import Duels

# Each item starts with a random vector, which is averaged with its opponents' for STEPS steps. The
# vectors of one group then point the same way.
N_DIMENSIONS, STEPS = 16, 16
# A vote may link two groups if the cosine between its items' vectors is less than this.
MIN_COSINE = 0.75
# A part that such links cut off is a group if it has this size, and they are few of its votes.
MIN_SIZE, MAX_LINK_SHARE = 8, 0.08
# The chained score's ridge, as a share of the typical item's votes. Small, so long chains add up.
RIDGE = 0.01
CHAIN_STEPS = 4
# Among random pairs, averaging over opponents leaves much less than this share of the spread.
MIN_SPREAD_LEFT = 0.55


def find_groups(duels: Duels, n_items: int, rng: np.random.Generator) -> Ints:
    """Number the groups that never or hardly meet, such as two classes with a few linking votes."""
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


def chained_score(duels: Duels, n_items: int) -> Floats | None:
    """Least-squares strengths, averaged with the opponents', with a standard deviation of 1.

    It is None unless each item seems to meet only others of about its own quality, as in adaptive
    judging or a ladder of levels. Nearly every item then wins half its votes, and strengths under
    the usual prior hardly differ. The signal lies in how the small leads add up along chains of
    votes, and where an item's opponents stand.
    """
    met = coo_array((duels.weight, (duels.first, duels.second)), (n_items, n_items)).tocsr()
    met += met.T
    n_votes, leads = met.sum(axis=1), duels.weight * (duels.won - 0.5 - duels.offset / 4)
    net = np.bincount(duels.first, leads, n_items) - np.bincount(duels.second, leads, n_items)
    diagonal = n_votes + RIDGE * n_votes.mean()
    score = strengths = cg(diags_array(diagonal) - met, net, M=diags_array(1 / diagonal))[0]
    for _ in range(CHAIN_STEPS):
        score = 0.5 * (score + met @ score / n_votes)
    if score.std() <= MIN_SPREAD_LEFT * strengths.std() + 1e-12:
        return None
    return np.asarray(score / score.std())
