"""Joins patients who turn out to be one, so that no split can separate them."""

from collections.abc import Iterable

from scipy.cluster.hierarchy import DisjointSet


def join(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each name in a link, the least of all the names that it is connected to."""
    groups = DisjointSet()
    for first, second in links:
        groups.add(first)
        groups.add(second)
        groups.merge(first, second)
    return {name: least for group in groups.subsets() for least in [min(group)] for name in group}
