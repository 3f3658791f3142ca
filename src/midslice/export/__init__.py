"""The picks as files for other programs."""
