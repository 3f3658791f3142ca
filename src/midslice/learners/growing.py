"""Growing a Gini tree from histograms of binned features.

Most splits of a deep tree take a few images from many. So a node's larger child inherits its
histograms, less those few images, and only the smaller child is counted afresh.

Compiled functions that call each other must share this file: numba's cache watches only one.
"""

import numpy as np
from numba import njit

from midslice.arrays import Array, Arrays
from midslice.learners.workspace import Workspace

SMALLEST_PARENT = 10
BINS = 64
# A class's histograms of so many features fit the processor's first cache.
BLOCK = 64
CELLS = BINS * BLOCK
# Histograms hold whole numbers, which subtract exactly. A node's weight is cut into so many parts,
# and its descendants are counted afresh once they hold too few of them.
PARTS = 2**30
FEWEST_PARTS = 2**24
# As a share of the node's weight. A smaller fall in impurity is float32 rounding.
SMALLEST_GAIN = 1e-6

Classes = tuple[int, ...]
"""The class numbers. The compiler knows a tuple's length, and unrolls the loop over them."""


def grow_tree(
    data: Workspace,
    rows: Array,
    labels: Array,
    weights: Array,
    classes: int,
    tried: int | None = None,
    rng: np.random.Generator | None = None,
) -> Arrays:
    """The full tree of these rows, whose labels and weights are given in the same order.

    Each node tries `tried` features drawn at random, or all.
    """

    def bin_in_blocks() -> tuple[Array, Array]:
        codes, edges = bin_features(data.features)
        padded = np.pad(codes, ((0, 0), (0, -len(edges) % BLOCK)))
        return padded.reshape(len(codes), -1, BLOCK).swapaxes(0, 1).copy(), edges

    codes, edges = data.shared("bins", bin_in_blocks)
    tried, rng = tried or len(edges), rng or np.random.default_rng(0)
    by_class = np.argsort(labels, kind="stable")
    images = rows[by_class], labels[by_class], weights[by_class]
    return _by_layers(*_grow(codes, edges, *images, tuple(range(classes)), tried, rng))


def bin_features(features: Array) -> tuple[Array, Array]:
    """Each value's bin, and each feature's upper bin edges, which lie between its values.

    Bins hold equal counts. A feature with few distinct values has a bin for each.
    """
    edges = np.full((features.shape[1], BINS - 1), np.inf, dtype=np.float32)
    codes = np.empty(features.shape[::-1], dtype=np.uint8)
    quantiles = np.arange(1, BINS) * len(features) // BINS
    for number, column in enumerate(np.ascontiguousarray(features.T)):
        ordered = np.sort(column)
        below = np.flatnonzero(ordered[1:] > ordered[:-1])
        if len(below) >= BINS:
            below = np.unique(below[np.searchsorted(below, quantiles).clip(max=len(below) - 1)])
        edges[number, : len(below)] = ordered[below] / 2 + ordered[below + 1] / 2
        codes[number] = _count_below(edges[number], column)
    return np.ascontiguousarray(codes.T), edges


def _by_layers(
    feature: Array, threshold: Array, child: Array, class_weights: Array, depth: Array, gain: Array
) -> Arrays:
    """Number the splits layer by layer, best first, so that a limit keeps a layer's best."""
    splits = np.flatnonzero(child)
    splits = splits[np.lexsort((-gain[splits], depth[splits]))]
    order = np.append(0, child[splits, None] + [0, 1])
    child[splits] = 2 * np.arange(len(splits)) + 1
    return {
        "feature": feature[order],
        "threshold": threshold[order],
        "child": child[order],
        "class_weights": class_weights[order],
    }


@njit(cache=True)
def _count_below(edges: Array, values: Array) -> Array:
    """`searchsorted`, but with so few edges it is several times quicker to try them all."""
    counts = np.zeros(len(values), dtype=np.int32)
    for edge in edges:
        for i in range(len(values)):
            counts[i] += values[i] > edge
    return counts


@njit(cache=True)
def _grow(
    codes: Array,
    edges: Array,
    rows: Array,
    labels: Array,
    weights: Array,
    classes: Classes,
    tried: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The nodes, depth first. `codes` holds the bins by block of features, row and feature."""
    most = 2 * len(rows)
    feature, child = np.zeros(most, np.int32), np.zeros(most, np.int32)
    threshold, depth = np.zeros(most, np.float32), np.zeros(most, np.int32)
    class_weights, gain = np.zeros((most, len(classes))), np.zeros(most)
    histograms = np.empty((-(-tried // BLOCK), len(classes), CELLS), np.int32)
    parts, pool = np.zeros(len(rows), np.int32), np.arange(len(edges))
    everyone = np.arange(len(rows))
    # A node, its images, and those that the histograms hold besides: positions in `rows`.
    waiting, nodes = [(0, everyone, everyone[:0])], 1
    while waiting:
        node, held, gone = waiting.pop()
        totals = np.zeros(len(classes), np.int32)
        for i in held:
            class_weights[node, labels[i]] += weights[i]
            totals[labels[i]] += parts[i]
        if len(held) < SMALLEST_PARENT or np.count_nonzero(class_weights[node]) < 2:
            continue

        weight = class_weights[node].sum()
        afresh = tried < len(pool) or len(gone) == 0 or totals.sum() < FEWEST_PARTS
        if afresh:
            totals[:] = 0
            for i in held:
                parts[i] = round(weights[i] / weight * PARTS)
                totals[labels[i]] += parts[i]
        moved = held if afresh else gone
        table, lines = codes, rows[moved]
        if tried < len(pool):
            table, lines = _draw_features(codes, lines, pool, tried, rng), np.arange(len(lines))
        fall, place, last_bin = _best_split(
            histograms, afresh, table, lines, labels[moved], parts[moved], totals, classes
        )
        if fall <= SMALLEST_GAIN:
            continue

        best = pool[place]
        left, right, middle = _part(codes[best // BLOCK, :, best % BLOCK], rows, held, last_bin)
        feature[node], threshold[node], gain[node] = best, edges[best, middle], fall * weight
        child[node], depth[nodes : nodes + 2] = nodes, depth[node] + 1
        # The larger child comes next, while the histograms are still its parent's.
        if len(left) < len(right):
            waiting.extend([(nodes, left, left[:0]), (nodes + 1, right, left)])
        else:
            waiting.extend([(nodes + 1, right, right[:0]), (nodes, left, right)])
        nodes += 2
    return feature, threshold, child, class_weights, depth, gain


@njit(cache=True)
def _draw_features(
    codes: Array, rows: Array, pool: Array, count: int, rng: np.random.Generator
) -> Array:
    """Shuffle a sample to the start of the pool, and give those features' codes for the rows."""
    drawn = np.zeros((-(-count // BLOCK), len(rows), BLOCK), np.uint8)
    for place in range(count):
        other = place + int(rng.random() * (len(pool) - place))
        pool[place], pool[other] = pool[other], pool[place]
        column = codes[pool[place] // BLOCK, :, pool[place] % BLOCK]
        for i, row in enumerate(rows):
            drawn[place // BLOCK, i, place % BLOCK] = column[row]
    return drawn


@njit(cache=True)
def _part(bins: Array, rows: Array, held: Array, last_bin: int) -> tuple[Array, Array, int]:
    """The images up to a bin, the others, and the bin in the middle of the gap between them."""
    left, right = np.empty_like(held), np.empty_like(held)
    lefts, rights, highest_left, lowest_right = 0, 0, 0, BINS
    for i in held:
        own = int(bins[rows[i]])
        if own <= last_bin:
            left[lefts], lefts, highest_left = i, lefts + 1, max(highest_left, own)
        else:
            right[rights], rights, lowest_right = i, rights + 1, min(lowest_right, own)
    return left[:lefts], right[:rights], (highest_left + lowest_right - 1) // 2


@njit(cache=True, fastmath=True, error_model="numpy")
def _best_split(
    histograms: Array,
    afresh: bool,
    codes: Array,
    rows: Array,
    labels: Array,
    parts: Array,
    totals: Array,
    classes: Classes,
) -> tuple[float, int, int]:
    """Count these rows afresh, or take them from the histograms, and find the best split.

    Gives the fall in impurity, the feature, and its last left bin. Each block is scanned as soon
    as it is counted, while it is still in the processor's cache.
    """
    weight, sign = totals.sum(), 1 if afresh else -1
    unsplit = (totals.astype(np.float64) ** 2).sum() / weight
    best, best_feature, best_bin = np.float32(unsplit), 0, 0
    for block in range(len(histograms)):
        own = histograms[block]
        if afresh:
            own[:] = 0
        for i in range(len(rows)):
            histogram, bins, part = own[labels[i]], codes[block, rows[i]], sign * parts[i]
            for j in range(BLOCK):
                histogram[np.uint64(bins[j] * BLOCK + j)] += part
        purities, last_bins = _scan(own.ravel(), totals, classes)
        for j in range(BLOCK):
            if purities[j] > best:
                best, best_feature, best_bin = purities[j], block * BLOCK + j, last_bins[j]
    return (best - unsplit) / weight, best_feature, best_bin


@njit(cache=True, fastmath=True, error_model="numpy")
def _scan(histograms: Array, totals: Array, classes: Classes) -> tuple[Array, Array]:
    """Each feature's highest purity, and the last left bin that gives it.

    Purity is the node's weight less its children's weighted Gini impurity. The casts keep the
    arithmetic in 32 bits, so that the processor takes more features at once.
    """
    below = np.zeros(len(classes) * BLOCK, np.int32)
    purities, last_bins = np.zeros(BLOCK, np.float32), np.zeros(BLOCK, np.int32)
    weight, one = np.int32(totals.sum()), np.float32(1)
    for last_bin in range(BINS - 1):
        for j in range(BLOCK):
            left, left_squares, right_squares = np.int32(0), np.float32(0), np.float32(0)
            for k in range(len(classes)):
                own = np.int32(below[k * BLOCK + j] + histograms[k * CELLS + last_bin * BLOCK + j])
                below[k * BLOCK + j], left = own, np.int32(left + own)
                left_squares += np.float32(own) ** 2
                right_squares += np.float32(np.int32(totals[k] - own)) ** 2
            on_left = max(np.float32(left), one)
            on_right = max(np.float32(np.int32(weight - left)), one)
            purity = (left_squares * on_right + right_squares * on_left) / (on_left * on_right)
            # Rounding must never pass off an empty side as a gain.
            if (purity > purities[j]) & (left > 0) & (left < weight):
                purities[j], last_bins[j] = purity, last_bin
    return purities, last_bins
