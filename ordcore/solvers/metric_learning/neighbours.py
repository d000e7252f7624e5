"""Exact nearest neighbours among rows, and among couples of rows.

Distances are rounded to 1e-9, and a tie goes to the lower index.
"""

import numpy as np

from ordcore.core.arrays import Floats, Indices, Ints
from ordcore.solvers.jit import strict_kernel

# The most distances kept for reuse: 64 MiB.
CACHE_CELLS = 2**23
# Distances are worked out for this many points at once, and this many items at a time.
BATCH, BLOCK = 16, 512


def nearest_rows(points: Floats, table: Floats, k: int, skip_self: bool = False) -> Ints:
    """For each point, its k nearest rows. With `skip_self`, point i is row i and is left out."""
    found = np.empty((len(points), min(k, len(table) - skip_self)), np.int64)
    _nearest_rows(np.ascontiguousarray(points), table.T.copy(), skip_self, found)
    return found


def nearest_couples(
    points: Floats,
    left: Ints,
    right: Ints,
    items: Floats,
    above: Ints,
    below: Ints,
    k: int,
    skip_self: bool = False,
) -> Ints:
    """For each couple (points[left], points[right]), the k nearest stored couples.

    Of m votes, couple i is (above[i], below[i]) and couple m + i is its reverse. The distance
    between couples is the sum of those between their members.
    """
    first, second = np.concatenate([above, below]), np.concatenate([below, above])
    couples = np.argsort(first, kind="stable")
    starts = np.searchsorted(first[couples], np.arange(len(items) + 1)).astype(np.uint32)
    found = np.empty((len(left), min(k, len(first) - skip_self)), np.int64)
    _nearest_couples(
        np.ascontiguousarray(points),
        np.ascontiguousarray(left),
        np.ascontiguousarray(right),
        items.T.copy(),
        starts,
        couples,
        second[couples].astype(np.uint32),
        skip_self,
        found,
    )
    return found


@strict_kernel
def _distances(points: Floats, wanted: Ints, columns: Floats, out: Floats, rows: Ints) -> None:
    """Fill out[rows] for points[wanted]. Several points share each block of items in the cache."""
    width = len(columns)
    for start in range(0, columns.shape[1], BLOCK):
        stop = start + BLOCK
        for at in range(len(wanted)):
            point, out_row = points[wanted[at]], out[rows[at], start:stop]
            for i in range(len(out_row)):
                out_row[i] = 0.0
            for j in range(0, width - 2, 3):
                a, b, c = (
                    columns[j, start:stop],
                    columns[j + 1, start:stop],
                    columns[j + 2, start:stop],
                )
                x, y, z = point[j], point[j + 1], point[j + 2]
                for i in range(len(out_row)):
                    out_row[i] = out_row[i] + (a[i] - x) ** 2 + (b[i] - y) ** 2 + (c[i] - z) ** 2
            for j in range(width - width % 3, width):
                a, x = columns[j, start:stop], point[j]
                for i in range(len(out_row)):
                    out_row[i] += (a[i] - x) ** 2
            for i in range(len(out_row)):
                out_row[i] = np.sqrt(out_row[i])


@strict_kernel
def _offer(distance: float, index: int, keys: Floats, best: Ints) -> float:
    """Insert into the sorted list of the best so far. Return the distance now to be beaten."""
    key, at = np.rint(distance * 1e9), len(keys)
    while at > 0 and (key < keys[at - 1] or (key == keys[at - 1] and index < best[at - 1])):
        at -= 1
    if at < len(keys) and not (at > 0 and best[at - 1] == index):
        for later in range(len(keys) - 1, at, -1):
            keys[later], best[later] = keys[later - 1], best[later - 1]
        keys[at], best[at] = key, index
    return (keys[-1] + 1.0) * (1e-9 + 1e-24)


@strict_kernel
def _nearest_rows(points: Floats, columns: Floats, skip_self: bool, found: Ints) -> None:
    batch, keys = np.empty((BATCH, columns.shape[1])), np.empty(found.shape[1])
    for point in range(len(points)):
        if point % BATCH == 0:
            wanted = np.arange(point, min(point + BATCH, len(points)))
            _distances(points, wanted, columns, batch, np.arange(len(wanted)))
        distance = batch[point % BATCH]
        best, bound = found[point], np.inf
        for at in range(len(keys)):
            keys[at], best[at] = np.inf, -1
        for row in range(len(distance)):
            if distance[row] <= bound and not (skip_self and row == point):
                bound = _offer(distance[row], row, keys, best)


@strict_kernel
def _shortlist(distance: Floats, close: Indices) -> tuple[int, float]:
    """List the items within a radius, which is the eighth least in a sample of 256."""
    rank = 8
    nearest = np.full(rank, np.inf)
    for item in range(0, len(distance), len(distance) // 256 + 1):
        value, at = distance[item], rank - 1
        if value < nearest[at]:
            while at > 0 and value < nearest[at - 1]:
                nearest[at] = nearest[at - 1]
                at -= 1
            nearest[at] = value
    count, radius = 0, nearest[rank - 1]
    for item in range(len(distance)):
        close[np.uint64(count)] = item
        count += distance[item] <= radius
    return count, radius


@strict_kernel
def _nearest_couples(
    points: Floats,
    left: Ints,
    right: Ints,
    columns: Floats,
    starts: Indices,
    couples: Ints,
    partners: Indices,
    skip_self: bool,
    found: Ints,
) -> None:
    """A couple within `bound` has a member within half of it, so only those items are opened."""
    n_items, n_votes = columns.shape[1], len(couples) // 2
    n_slots = max(4 * BATCH, min(len(points), CACHE_CELLS // n_items))
    distance, close = np.empty((n_slots, n_items)), np.empty((n_slots, n_items + 1), np.uint32)
    n_close, radius = np.zeros(n_slots, np.int64), np.zeros(n_slots)
    slot_of, point_in, next_slot = np.full(len(points), -1), np.full(n_slots, -1), 0
    keys, further = np.empty(found.shape[1]), np.empty(n_items + 1, np.uint32)
    wanted, slots = np.empty(BATCH, np.int64), np.empty(BATCH, np.int64)
    for query in range(len(left)):
        while slot_of[left[query]] < 0 or slot_of[right[query]] < 0:
            count = 0  # Look ahead for more points that will be missed. The oldest make way.
            for end in range(2 * query, 2 * min(query + 8 * BATCH, len(left))):
                point = right[end // 2] if end % 2 else left[end // 2]
                if slot_of[point] < 0 and count < BATCH:
                    if point_in[next_slot] >= 0:
                        slot_of[point_in[next_slot]] = -1
                    slot_of[point], point_in[next_slot] = next_slot, point
                    wanted[count], slots[count] = point, next_slot
                    count, next_slot = count + 1, (next_slot + 1) % n_slots
            _distances(points, wanted[:count], columns, distance, slots)
            for slot in slots[:count]:
                n_close[slot], radius[slot] = _shortlist(distance[slot], close[slot])
        best, bound = found[query], np.inf
        for at in range(len(keys)):
            keys[at], best[at] = np.inf, -1
        for turn in range(4):  # Each member's shortlist; then, if need be, all its other items.
            opened, far = slot_of[left[query]], slot_of[right[query]]
            if turn % 2:
                opened, far = far, opened
            if turn > 1 and 0.5 * bound <= radius[opened]:
                continue
            near, other_side, listed = distance[opened], distance[far], close[opened]
            count = n_close[opened]
            if turn > 1:
                count, listed, inner, outer = 0, further, radius[opened], 0.5 * bound
                for other in range(n_items):
                    further[np.uint64(count)] = other
                    count += (near[other] > inner) & (near[other] <= outer)
            for item in listed[:count]:
                if near[item] > 0.5 * bound:
                    continue
                for link in range(starts[item], starts[item + 1]):
                    total = near[item] + other_side[partners[link]]
                    if total <= bound:
                        couple = (couples[link] + turn % 2 * n_votes) % (2 * n_votes)
                        if not (skip_self and couple == query):
                            bound = _offer(total, couple, keys, best)
