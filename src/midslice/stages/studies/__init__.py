"""List a folder's studies for the jobs that pick their slices."""
