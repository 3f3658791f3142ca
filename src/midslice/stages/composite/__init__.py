"""Composite: make the images that every method reads."""
