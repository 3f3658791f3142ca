"""Label tables, and matching their rows to slices."""
