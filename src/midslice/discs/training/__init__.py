"""Training and measuring the finder. Nothing here is imported to run it."""
