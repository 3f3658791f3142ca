"""Report: write the page and its tables."""
