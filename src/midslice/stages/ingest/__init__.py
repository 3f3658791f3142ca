"""Ingest: list the labelled studies or pictures."""
