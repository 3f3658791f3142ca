"""Tell images that are unlike the training data, by distance to the nearest training features."""

import numpy as np

from midslice.arrays import Array, Arrays

NEIGHBOURS = 5
MARGIN = 1.2
PERCENTILE = 99
MOST_REFERENCES = 2000


def reference_rows(images: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(images)[:MOST_REFERENCES])


def learn_references(embeddings: Array, groups: Array) -> Arrays:
    """The limit comes from each image's distance to the other patients' images."""
    references = embeddings.astype(np.float32)
    distances = _distances(references, references)
    distances[groups[:, None] == groups] = np.inf
    limit = MARGIN * np.percentile(_mean_of_nearest(distances), PERCENTILE)
    return {"references": references, "limit": np.array([limit])}


def out_of_distribution_scores(state: Arrays, embeddings: Array) -> Array:
    """Above 1 is unfamiliar."""
    distances = _distances(embeddings.astype(np.float32), state["references"])
    return np.asarray(_mean_of_nearest(distances) / max(state["limit"][0], np.finfo(float).tiny))


def is_unfamiliar_study(of_slices: Array) -> bool:
    """A study's median varies far less than one slice does, so it needs no margin."""
    return bool(np.median(of_slices) > 1 / MARGIN)


def _distances(rows: Array, references: Array) -> Array:
    squares = np.einsum("ij,ij->i", rows, rows)[:, None] - 2 * rows @ references.T
    return np.asarray(
        np.sqrt(np.maximum(squares + np.einsum("ij,ij->i", references, references), 0))
    )


def _mean_of_nearest(distances: Array) -> Array:
    nearest = np.sort(distances, axis=1)[:, :NEIGHBOURS]
    return np.asarray(np.mean(nearest, axis=1, where=np.isfinite(nearest)))
