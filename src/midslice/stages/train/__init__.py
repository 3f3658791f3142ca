"""Train: fit the methods that change a network's weights."""
