"""The cohort that ingest lists, the image set that methods read, and their sources."""
