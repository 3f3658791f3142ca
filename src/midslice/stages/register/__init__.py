"""Register: align each T2 slice with its T1."""
