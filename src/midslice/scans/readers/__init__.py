"""One reader for each form that scans come in."""
