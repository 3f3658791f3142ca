"""Evaluate: measure every method on the test patients."""
