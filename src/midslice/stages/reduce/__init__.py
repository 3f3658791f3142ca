"""Reduce: choose or mix features, in each repeat."""
