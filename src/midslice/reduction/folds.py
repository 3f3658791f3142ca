"""A reducer fitted for one split: on its training images, and again in each fold.

Even a reducer that sees no label is fitted without the validation rows. Rows that a projection was
fitted on come out with another spread than new rows do, so they would mislead the search.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from midslice.arrays import Array, Arrays
from midslice.evaluation.splits import Split
from midslice.records import prefixed, under
from midslice.reduction.fit import fit_reducer
from midslice.reduction.recipe import ReductionRecipe
from midslice.reduction.stored import reduce, reduced_length, truncate


@dataclass(frozen=True)
class Reduction:
    """The default keeps every feature."""

    lengths: list[int]
    capped: bool = False
    """Whether the data allowed less than a length that was asked for."""
    supervised: bool = False
    """Whether each fit is a ranking, whose start serves every shorter length."""
    arrays: Arrays | None = None

    def state(self, fold: int | None, length: int) -> Arrays:
        fitted = under(fold, self.arrays or {})
        return truncate(fitted, length) if self.supervised else under(length, fitted)

    def view(self, features: Array) -> Callable[[int | None, int], Array]:
        """All images' features, as reduced for a fold (None: the whole training set)."""
        return cache(lambda fold, length: reduce(self.state(fold, length), features))


def fit_reduction(
    recipe: ReductionRecipe, features: Array, labels: Array, split: Split, seed: int
) -> Reduction:
    full = features.shape[1]
    asked = [max(1, round(n * full)) if isinstance(n, float) else n for n in recipe.lengths]

    def fit(rows: Array, length: int | None) -> Arrays:
        X, y = features[rows], labels[rows]
        return fit_reducer(recipe.reducer, X, y, length, seed, **recipe.options)

    arrays: Arrays = {}
    folds: dict[int | None, Array] = {number: fold.fit for number, fold in enumerate(split.folds)}
    if recipe.supervised:
        for fold, rows in {None: split.train, **folds}.items():
            arrays |= prefixed(fold, fit(rows, max(length or full for length in asked)))
        longest = reduced_length(under(None, arrays), full)
        lengths = [min(length or full, longest) for length in asked]
    else:
        states = [fit(split.train, length) for length in asked]
        lengths = [reduced_length(state, full) for state in states]
        # A fold has fewer rows and may give fewer features, but goes by the whole fit's length.
        for wanted, length, state in zip(asked, lengths, states, strict=True):
            arrays |= prefixed(f"None/{length}", state)
            for fold, rows in folds.items():
                arrays |= prefixed(f"{fold}/{length}", fit(rows, wanted))
    capped = any(wanted and got < wanted for wanted, got in zip(asked, lengths, strict=True))
    return Reduction(sorted(set(lengths)), capped, recipe.supervised, arrays)
