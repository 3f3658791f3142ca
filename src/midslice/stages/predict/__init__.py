"""Predict: pick the slices of an archive, in batches of studies."""
