"""How to fit one reducer. Planning reads this, so it imports no numerical library."""

from midslice.entries import Entry
from midslice.schema import Schema


class ReductionRecipe(Schema):
    reducer: Entry
    options: dict[str, float] = {}
    supervised: bool
    lengths: list[int | float | None]
    """Counts, shares of the full length, or None for the reducer's own."""
