"""Extra trees that learn grade probabilities, kept as plain arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.tree_walk import mean_of_leaves

N_TREES = 100
# A tree sees at most this many rows, and its leaves grow with them. Both keep the model small.
MAX_ROWS, ROWS_PER_LEAF_ROW = 5000, 1000
STEPS = 255


class Forest(NamedTuple):
    """The arrays are those of `mean_of_leaves`. A leaf holds P(grade <= k), from 0 to STEPS."""

    roots: Ints
    features: NDArray[np.int32]
    cuts: Floats
    children: NDArray[np.int32]
    leaves: NDArray[np.uint8]

    def cumulative(self, X: Floats) -> Floats:
        return mean_of_leaves(np.ascontiguousarray(X, np.float32), *self) / STEPS

    def check(self, n_features: int) -> None:
        """Raise a ValueError unless every walk ends at a leaf, as compiled code checks nothing."""
        n_nodes, nodes = len(self.cuts), np.append(self.roots, self.children).astype(np.int64)
        if not (
            self.features.shape == (n_nodes,)
            and self.children.shape == (n_nodes, 2)
            and ((self.features >= 0) & (self.features < n_features)).all()
            and ((nodes >= -len(self.leaves)) & (nodes < n_nodes)).all()
            and ((self.children < 0) | (self.children > np.arange(n_nodes)[:, None])).all()
        ):
            raise ValueError("its trees are damaged")


def fit_forest(X: Floats, cumulative: Floats, rng: np.random.Generator) -> tuple[Forest, Floats]:
    """The forest, and each row's prediction by the trees that did not see it."""
    from sklearn.ensemble import ExtraTreesRegressor  # Slow to import, and seldom needed.

    n_rows = min(len(X), MAX_ROWS)
    model = ExtraTreesRegressor(
        N_TREES,
        min_samples_leaf=1 + n_rows // ROWS_PER_LEAF_ROW,
        max_features=0.5,
        bootstrap=True,
        max_samples=n_rows,
        oob_score=True,
        random_state=int(rng.integers(2**31)),
    ).fit(X, cumulative if cumulative.shape[1] > 1 else cumulative[:, 0])
    roots, parts, n_nodes, n_leaves = [], [], 0, 0
    for tree in (each.tree_ for each in model.estimators_):
        splits = tree.children_left >= 0
        number = np.where(splits, n_nodes + splits.cumsum() - 1, -n_leaves - (~splits).cumsum())
        children = np.column_stack([tree.children_left, tree.children_right])[splits]
        leaves = np.round(STEPS * tree.value[~splits, :, 0].clip(0, 1))
        roots.append(number[0])
        parts.append((tree.feature[splits], tree.threshold[splits], number[children], leaves))
        n_nodes, n_leaves = n_nodes + splits.sum(), n_leaves + len(leaves)
    features, cuts, children, leaves = map(np.concatenate, zip(*parts, strict=True))
    forest = Forest(
        np.array(roots),
        features.astype(np.int32),
        cuts,
        children.astype(np.int32),
        leaves.astype(np.uint8),
    )
    return forest, model.oob_prediction_.reshape(cumulative.shape)
